// Package argument reads values as people type them in a command or a form, or save them in a file.
package argument

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deltagate/deltagate/api/duration"
)

// Time reads RFC 3339, a date or time in now's zone, or an age before now such as 90m, 3d or 1d12h.
func Time(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1), now.Location()); err == nil {
			return t, nil
		}
	}
	if age, err := duration.Parse(text); err == nil && age < duration.Longest {
		return now.Add(-age), nil
	}
	return time.Time{}, errors.New("use a time such as 2026-01-31T23:59:00Z, a date such as 2026-01-31, or an age such as 2h or 3d")
}

// Bool reads a condition that may also be left out, which is then nil.
func Bool(text string) (*bool, error) {
	value, err := strconv.ParseBool(strings.TrimSpace(text))
	if err != nil {
		return nil, errors.New("use true or false")
	}
	return &value, nil
}

// AddPair adds KEY=VALUE to pairs. The value may be empty, and hold = and commas.
func AddPair(pairs map[string]string, text string) error {
	key, value, found := strings.Cut(text, "=")
	switch earlier, repeated := pairs[key]; {
	case !found || key == "":
		return fmt.Errorf("%.100q is not KEY=VALUE", text)
	case !utf8.ValidString(text):
		return fmt.Errorf("%.100q is not valid UTF-8", text)
	case repeated && earlier != value:
		return fmt.Errorf("the key %.100q is given two values", key)
	}
	pairs[key] = value
	return nil
}

// DIDs checks each text and returns them as the server spells them.
func DIDs(texts ...string) ([]string, error) {
	dids := make([]string, len(texts))
	for i, text := range texts {
		did, err := uuid.Parse(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("%.100q is not a DID; `deltagate list --name NAME` finds a file's DID", text)
		}
		dids[i] = did.String()
	}
	return dids, nil
}

// TextFile reads a file without its byte order mark and the space around its text.
func TextFile(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err == nil && !utf8.Valid(data) {
		err = fmt.Errorf("%s is not valid UTF-8", path)
	}
	return strings.TrimSpace(string(data)), err
}
