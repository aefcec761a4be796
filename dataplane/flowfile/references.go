package flowfile

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// NiFi writes control characters as numeric references, which encoding/xml
// refuses, and Java can write a surrogate pair as two, which it turns into
// U+FFFD. So numeric references pass through the decoder behind a mark:
//
//	document         hidden         decoded
//	`                ``             ``
//	&#27;            `&amp;#27;     `&#27;
//	&#27; in CDATA   `&amp;#27;     `&amp;#27;
const (
	mark   = "`"
	hidden = mark + "&amp;#"
)

var errReference = errors.New("a character reference names no Unicode character")

func hideReferences(document string) string {
	return strings.ReplaceAll(strings.ReplaceAll(document, mark, mark+mark), "&#", hidden)
}

// resolveReferences undoes hideReferences in text that encoding/xml has decoded.
func resolveReferences(s string) (string, error) {
	var out strings.Builder
	for {
		i := strings.Index(s, mark)
		if i < 0 {
			return out.String() + s, nil
		}
		out.WriteString(s[:i])
		s = s[i:]
		if rest, ok := strings.CutPrefix(s, mark+mark); ok {
			out.WriteString(mark)
			s = rest
			continue
		}
		if rest, ok := strings.CutPrefix(s, hidden); ok {
			out.WriteString("&#")
			s = rest
			continue
		}
		var r rune
		if r, s = cutReference(s); utf16.IsSurrogate(r) {
			var low rune
			low, s = cutReference(s)
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				return "", errReference
			}
		}
		if !utf8.ValidRune(r) {
			return "", errReference
		}
		out.WriteRune(r)
	}
}

// cutReference returns the number of the reference that starts s, or -1 if
// none does, and what follows it.
func cutReference(s string) (rune, string) {
	s, started := strings.CutPrefix(s, mark+"&#")
	digits, rest, ended := strings.Cut(s, ";")
	base := 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 31)
	if !started || !ended || err != nil {
		return -1, ""
	}
	return rune(n), rest
}
