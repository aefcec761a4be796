package ui

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/deltagate/deltagate/dataplane/httpserve"
)

// maxJSONDepth keeps indentation from growing with the square of the size.
const maxJSONDepth = 32

func sniff(data []byte) (mediaType, charset string) {
	mediaType, parameters, _ := mime.ParseMediaType(http.DetectContentType(data)) // it returns only valid types
	// A bitmap's signature is only "BM", with which a text may begin too. Its header has zeros.
	if mediaType == "image/bmp" && bytes.IndexByte(data, 0) < 0 {
		return "text/plain", "utf-8"
	}
	return mediaType, parameters["charset"]
}

// wholeCharacters returns data[:length], with a UTF-8 character that straddles an edge given to the window where it starts.
func wholeCharacters(data []byte, length int, midway bool, charset string) []byte {
	boundary := func(at int) int {
		for limit := min(at+utf8.UTFMax-1, len(data)); charset == "utf-8" && at < limit && !utf8.RuneStart(data[at]); {
			at++
		}
		return at
	}
	if midway {
		return data[boundary(0):boundary(length)]
	}
	return data[:boundary(length)]
}

func decode(data []byte, charset string) string {
	if encoding, err := htmlindex.Get(charset); err == nil && charset != "utf-8" {
		data, _ = encoding.NewDecoder().Bytes(data) // it replaces what it cannot read
	}
	return strings.TrimPrefix(httpserve.Text(string(data)), "\ufeff")
}

// indent returns a JSON object or array laid out, and "" for anything else.
func indent(text string) string {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return ""
	}
	tokens := json.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	for depth := 0; ; {
		token, err := tokens.Token()
		if err != nil {
			break
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			if depth++; depth > maxJSONDepth {
				return ""
			}
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
	}
	var pretty bytes.Buffer
	if json.Indent(&pretty, []byte(text), "", "  ") != nil {
		return ""
	}
	return pretty.String()
}

// hexDump is as encoding/hex's, but counts from start.
func hexDump(data []byte, start int64) string {
	var dump strings.Builder
	for row := range slices.Chunk(data, 16) {
		printable := bytes.Clone(row)
		for i, b := range row {
			if b < ' ' || b > '~' {
				printable[i] = '.'
			}
		}
		fmt.Fprintf(&dump, "%08x  %-47s  %s\n", start, fmt.Sprintf("% x", row), printable)
		start += int64(len(row))
	}
	return dump.String()
}
