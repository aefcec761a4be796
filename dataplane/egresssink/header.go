package egresssink

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// headerKey is a key of the metadata header. All that the sink does not read
// become one, so that a header of many keys takes no more memory than another.
type headerKey string

func (k *headerKey) UnmarshalText(text []byte) error {
	if key := string(text); key == "filename" || key == "flow" {
		*k = headerKey(key)
	}
	return nil
}

func parseHeader(header string) (file File, err error) {
	if header == "" {
		return File{}, errors.New(`the ` + metadataHeader + ` header is missing; send one like {"flow":"orders","filename":"a.txt"}`)
	}
	file.Metadata = []byte(header)
	// A struct would also take "Filename", which is another key of the sender's.
	var values map[headerKey]json.RawMessage
	if err := json.Unmarshal(file.Metadata, &values); err != nil {
		return File{}, fmt.Errorf("the %s header is not a JSON object: %w", metadataHeader, err)
	}
	if file.Name, err = headerString(values, "filename"); err == nil {
		file.Flow, err = headerString(values, "flow")
	}
	return file, err
}

func headerString(values map[headerKey]json.RawMessage, key headerKey) (text string, err error) {
	if json.Unmarshal(values[key], &text) != nil || text == "" {
		return "", fmt.Errorf("the %s header needs %q, a string that is not empty", metadataHeader, key)
	}
	// Each lone surrogate decodes to U+FFFD, which would give distinct files one name.
	if n := strings.Count(text, "\uFFFD"); n > 0 {
		raw := strings.ToLower(strings.ReplaceAll(string(values[key]), `\\`, "_"))
		if n > strings.Count(raw, "\uFFFD")+strings.Count(raw, `\ufffd`) {
			return "", fmt.Errorf("%q in the %s header holds half of a surrogate pair, which is not text", key, metadataHeader)
		}
	}
	return text, nil
}
