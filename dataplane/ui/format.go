package ui

import (
	"encoding/json"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/text/display"
)

const (
	// maxShownLine and maxShownText cut what users wrote, in bytes, so that a page stays small.
	maxShownLine = 300
	maxShownText = 4 << 10
)

func functions() template.FuncMap {
	return template.FuncMap{
		"asset": assetURL, "address": address, "sinkAddress": sinkAddress, "escape": url.PathEscape,
		// All text from users passes one of these two. What could reorder or hide
		// text in a terminal could do so in a page.
		"line":  func(text string) string { return display.Line(clip(text, maxShownLine)) },
		"lines": func(text string) string { return display.Lines(clip(text, maxShownText)) },

		// flat puts a cause and its details on one line.
		"flat":      strings.NewReplacer("\r\n", " · ", "\n", " · ").Replace,
		"firstLine": firstLine, "jsonText": jsonText, "flowCells": newFlowCells,
		"sinkName": func(ref string) string { return bundle.ParseSinkRef(ref).Name },
		"sentence": sentence, "word": word, "lower": strings.ToLower, "trim": strings.TrimSpace,
		"size": display.Size, "files": display.Files, "number": humanize.Comma, "count": display.Count[int64], "rate": rate,
		"byteRate": func(bytes float64) string { return display.Size(int64(bytes)) + "/s" },
		"age":      func(t api.Time) string { return span(time.Since(t.Time)) },
		"relative": relative,
		"stamp":    func(t api.Time) string { return t.UTC().Format(time.DateTime) },
		"instant":  func(t api.Time) string { return t.UTC().Format(time.RFC3339Nano) },
		"spark":    func(samples []float64) plot { return newPlot(samples, peak(samples)) },
	}
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// jsonText returns the string that a record carries as raw JSON.
func jsonText(raw json.RawMessage) (text string) {
	_ = json.Unmarshal(raw, &text) // what is no string is not shown
	return text
}

// sentence makes an error's message fit to stand alone.
func sentence(message string) string {
	first, size := utf8.DecodeRuneInString(message)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(message[size:], ".") + "."
}

// word spells a constant such as IN_FLIGHT for people.
func word(constant string) string {
	if constant == "" || constant == string(api.StateOK) {
		return constant
	}
	return strings.TrimSuffix(sentence(strings.ToLower(strings.ReplaceAll(constant, "_", " "))), ".")
}

// rate keeps a trickle from reading as nothing.
func rate(perSecond float64) string {
	switch {
	case perSecond == 0:
		return "0"
	case perSecond < 0.01:
		return "<0.01"
	case perSecond < 1:
		return fmt.Sprintf("%.2f", perSecond)
	case perSecond < 10:
		return fmt.Sprintf("%.1f", perSecond)
	}
	return humanize.Comma(int64(perSecond + 0.5))
}

func span(d time.Duration) string {
	minutes, hours := int(d.Minutes()), int(d.Hours())
	switch {
	case minutes < 1:
		return fmt.Sprintf("%d\u00a0s", max(0, int(d.Seconds())))
	case hours < 1:
		return fmt.Sprintf("%d\u00a0min", minutes)
	case hours < 24:
		return fmt.Sprintf("%d\u00a0h %d\u00a0min", hours, minutes%60)
	case hours < 10*24:
		return fmt.Sprintf("%d\u00a0d %d\u00a0h", hours/24, hours%24)
	}
	return fmt.Sprintf("%d\u00a0d", hours/24)
}

func relative(t api.Time) string {
	switch since := time.Since(t.Time); {
	case since.Abs() < time.Second:
		return "now"
	case since < 0:
		return "in " + span(-since)
	default:
		return span(since) + " ago"
	}
}

// address adds parameters, given as names and values in turn, to an address. An empty value removes one.
func address(base string, parameters ...string) string {
	path, query, _ := strings.Cut(base, "?")
	values, _ := url.ParseQuery(query) // what cannot be read is left out
	for i := 0; i+1 < len(parameters); i += 2 {
		if values.Set(parameters[i], parameters[i+1]); parameters[i+1] == "" {
			values.Del(parameters[i])
		}
	}
	return withQuery(path, values)
}

func withQuery(path string, query url.Values) string {
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
