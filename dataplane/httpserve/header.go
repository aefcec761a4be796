package httpserve

import (
	"net/http"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// HeaderText returns a header's value as text.
func HeaderText(header http.Header, name string) string { return Text(header.Get(name)) }

// Text decodes a value from a request. Go clients and curl send UTF-8; browsers
// and Python send Latin-1.
func Text(value string) string {
	if !utf8.ValidString(value) {
		value, _ = charmap.ISO8859_1.NewDecoder().String(value) // every byte is valid Latin-1
	}
	return value
}
