package datasink

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf16"

	"golang.org/x/net/http/httpguts"

	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

func beyondASCII(r rune) bool { return r < ' ' || r > '~' }

// headerJSON is a JSON object in printable ASCII, which is all that every server reads alike.
func headerJSON(metadata map[string]string) string {
	text := string(deltafile.NewPairs(metadata).JSON())
	if !strings.ContainsFunc(text, beyondASCII) {
		return text
	}
	var out []byte
	for _, r := range text {
		if !beyondASCII(r) {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(make([]uint16, 0, 2), r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}

func mediaTypeOf(file delivery.File) string {
	if mediaType := strings.TrimSpace(file.File.MediaType); mediaType != "" && httpguts.ValidHeaderFieldValue(mediaType) {
		return mediaType
	}
	return deltafile.OctetStream
}

// loan is a request's body that can be taken back, since a transport may go on
// reading one after it has returned.
type loan struct {
	mu     sync.Mutex
	source io.Reader
	read   int64
}

func (l *loan) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.source == nil {
		return 0, io.ErrClosedPipe
	}
	n, err := l.source.Read(p)
	l.read += int64(n)
	return n, err
}

// end returns how much was read.
func (l *loan) end() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.source = nil
	return l.read
}
