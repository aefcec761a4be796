// Package display makes text for people, which can neither steer their terminal nor reorder a line.
package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// steers reports whether r can move the cursor, start an escape or reorder a line.
func steers(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Line makes text safe to show on one line, by spelling out what is not as Go would.
func Line(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, steers) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if steers(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Lines is Line for text whose line breaks and tabs are meant.
func Lines(text string) string {
	safe, _, _ := transform.String(harmless(), text) // mapping runes cannot fail
	return safe
}

// Harmless is Lines for a stream.
func Harmless(content io.Reader) io.Reader { return transform.NewReader(content, harmless()) }

func harmless() transform.Transformer {
	return transform.Chain(runes.Remove(runes.Predicate(func(r rune) bool { return r == '\r' })), runes.Map(func(r rune) rune {
		if steers(r) && r != '\n' && r != '\t' {
			return utf8.RuneError
		}
		return r
	}))
}

// WriteJSON writes value as one line. It also escapes the controls that JSON allows raw.
func WriteJSON[T any](out io.Writer, value T) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if bytes.ContainsFunc(line, steers) {
		var safe []byte
		for _, r := range string(line) {
			if steers(r) {
				safe = fmt.Appendf(safe, `\u%04x`, r)
			} else {
				safe = utf8.AppendRune(safe, r)
			}
		}
		line = safe
	}
	_, err = out.Write(append(line, '\n'))
	return err
}

// Size is a number of bytes, such as "1.5 KiB".
func Size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// Count is a number of things, such as "1 error" or "1,200 errors".
func Count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(int64(n)) + " " + many
}

// Files is a Count of files.
func Files(count int) string { return Count(count, "file", "files") }
