package ui

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/text/display"
)

const (
	textWindow = 64 << 10
	hexWindow  = 2 << 10
	// JSON and images are shown only whole.
	maxJSONBytes  = 256 << 10
	maxImageBytes = 32 << 20
)

// viewer shows a window of some content.
type viewer struct {
	Size     int64
	Download string
	// open returns a range of the content.
	open func(byteRange string) (*client.Content, error)
	// here is the address of the page that holds the viewer.
	here string

	Mode          string
	Modes         []link
	Text          string
	Note, Problem string
	// The window holds the bytes from Start up to End.
	Start, End int64
	Steps      []link
}

// load fills the viewer as the address asks. Trouble is shown in the content's place, and spares the rest of the page.
func (w *viewer) load(v *visit) *viewer {
	if w.Size > 0 {
		if err := w.fill(v.request.Form.Get("view"), strings.TrimSpace(v.request.Form.Get("offset"))); err != nil {
			_, w.Problem = v.explain(err)
		}
	}
	return w
}

func (w *viewer) read(start, length int64) ([]byte, error) {
	content, err := w.open(fmt.Sprintf("%d-%d", start, min(start+length, w.Size)-1))
	if err != nil {
		return nil, err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	if err != nil {
		return nil, refuse(http.StatusInternalServerError, "the content could not be read; the server's log has the cause")
	}
	return data, nil
}

func (w *viewer) fill(mode, offset string) error {
	// The start decides how content is shown, since senders' media types are often wrong.
	length := int64(textWindow + utf8.UTFMax)
	if w.Size <= maxJSONBytes {
		length = w.Size
	}
	data, err := w.read(0, length)
	if err != nil {
		return err
	}
	mediaType, charset := sniff(data)
	pretty := ""
	if int64(len(data)) == w.Size {
		pretty = indent(decode(data, charset))
	}
	modes := []string{"hex", "text"}
	switch {
	case pretty != "":
		modes = []string{"json", "text", "hex"}
	case strings.HasPrefix(mediaType, "text/"):
		modes = []string{"text", "hex"}
	case strings.HasPrefix(mediaType, "image/") && w.Size <= maxImageBytes: // never SVG, which is detected as text
		modes = []string{"image", "hex"}
	}
	if w.Mode = mode; !slices.Contains(modes, mode) {
		w.Mode = modes[0]
	}
	for _, mode := range modes {
		label := map[string]string{"json": "JSON", "text": "Text", "hex": "Hex", "image": "Image"}[mode]
		w.Modes = append(w.Modes, link{Text: label, URL: address(w.here, "view", mode, "offset", offset) + "#content", Current: mode == w.Mode})
	}
	if w.Mode == "json" || w.Mode == "image" {
		w.Text = display.Lines(pretty)
		return nil
	}
	return w.showWindow(data, offset, charset)
}

func (w *viewer) showWindow(head []byte, offset, charset string) error {
	window := int64(textWindow)
	if w.Mode == "hex" {
		window = hexWindow
	}
	start, err := parseOffset(offset)
	if err != nil {
		w.Note = "An offset is a number of bytes, such as 4096, 0x1000 or 2 GiB."
	}
	last := (w.Size - 1) / window * window
	if w.Start = int64(min(start, uint64(w.Size))); w.Start == w.Size {
		w.Start = last
	}
	if strings.HasPrefix(charset, "utf-16") && w.Mode == "text" {
		w.Start &^= 1
	}
	w.End = min(w.Start+window, w.Size)
	data := head
	if w.Start > 0 {
		if data, err = w.read(w.Start, window+utf8.UTFMax); err != nil {
			return err
		}
	}
	length := min(int(w.End-w.Start), len(data))
	if w.Mode == "hex" {
		w.Text = hexDump(data[:length], w.Start)
	} else {
		w.Text = display.Lines(decode(wholeCharacters(data, length, w.Start > 0, charset), charset))
	}

	step := func(text string, to int64, possible bool) {
		step := link{Text: text}
		if possible {
			step.URL = address(w.here, "view", w.Mode, "offset", strconv.FormatInt(to, 10)) + "#content"
		}
		w.Steps = append(w.Steps, step)
	}
	if w.End-w.Start < w.Size {
		step("Start", 0, w.Start > 0)
		step("Previous", max(0, w.Start-window), w.Start > 0)
		step("Next", w.End, w.End < w.Size)
		step("End", last, w.End < w.Size)
	}
	return nil
}

func parseOffset(text string) (uint64, error) {
	if digits, isHex := strings.CutPrefix(strings.ToLower(text), "0x"); isHex {
		return strconv.ParseUint(digits, 16, 64)
	}
	return humanize.ParseBytes(cmp.Or(text, "0"))
}

// Place returns the parameters that say which content is shown, for a form to pass on.
func (w *viewer) Place() url.Values {
	_, query, _ := strings.Cut(address(w.here, "view", w.Mode), "?")
	values, _ := url.ParseQuery(query) // address wrote it
	return values
}
