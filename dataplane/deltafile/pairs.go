package deltafile

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Pairs is metadata or annotations in their stored form: a JSON object with
// sorted keys, fixed escaping and a newline before each entry, or "" for none.
// A newline can stand nowhere else, so a plain substring search finds exactly
// the files that have an entry. Stored files depend on this form: keep it.
type Pairs string

// NewPairs encodes entries, which must be valid UTF-8.
func NewPairs(entries map[string]string) Pairs {
	if len(entries) == 0 {
		return ""
	}
	keys := slices.AppendSeq(make([]string, 0, len(entries)), maps.Keys(entries))
	slices.Sort(keys)
	var out strings.Builder
	out.Grow(TextBytes(entries) + len(entries)*len("\n\"\":\"\",") + 1)
	separator := byte('{')
	for _, key := range keys {
		out.WriteByte(separator)
		writeEntry(&out, key, entries[key])
		separator = ','
	}
	out.WriteByte('}')
	return Pairs(out.String())
}

// PairsEntry returns the text that a Pairs contains if and only if it maps key to value.
func PairsEntry(key, value string) string {
	var out strings.Builder
	writeEntry(&out, key, value)
	return out.String()
}

// Map decodes the entries into a new map. Only NewPairs makes a Pairs, so there
// is no error to report; a line that a damaged catalog has garbled is kept as a key.
func (p Pairs) Map() map[string]string {
	entries := map[string]string{}
	for line := range strings.SplitSeq(string(p), "\n") {
		if len(line) <= len("{") {
			continue
		}
		key, rest := unquotePrefix(line)
		entries[key], _ = unquotePrefix(strings.TrimPrefix(rest, ":"))
	}
	return entries
}

// unquotePrefix relies on writeQuoted's escapes being valid in Go as in JSON.
func unquotePrefix(text string) (value, rest string) {
	quoted, err := strconv.QuotedPrefix(text)
	if err != nil {
		return text, ""
	}
	value, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
	return value, text[len(quoted):]
}

// JSON returns the entries as a JSON object on one line.
func (p Pairs) JSON() []byte {
	if p == "" {
		return []byte("{}")
	}
	return []byte(strings.ReplaceAll(string(p), "\n", ""))
}

func writeEntry(out *strings.Builder, key, value string) {
	out.WriteByte('\n')
	writeQuoted(out, key)
	out.WriteByte(':')
	writeQuoted(out, value)
}

// writeQuoted does not use encoding/json, whose choice of escapes has changed
// between Go releases; a search must escape as the stored rows did.
func writeQuoted(out *strings.Builder, text string) {
	out.WriteByte('"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out.WriteString(text[start:i])
		start = i + 1
		if c < ' ' {
			const hex = "0123456789abcdef"
			out.Write([]byte{'\\', 'u', '0', '0', hex[c>>4], hex[c&15]})
		} else {
			out.Write([]byte{'\\', c})
		}
	}
	out.WriteString(text[start:])
	out.WriteByte('"')
}
