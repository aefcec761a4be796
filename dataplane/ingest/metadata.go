package ingest

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// ParseMetadata reads the text of a Metadata header, which errors call what. A
// value that is not a string is kept as its compact JSON text.
func ParseMetadata(what, header string) (map[string]string, error) {
	// A header filled from a file may start with that file's byte order mark.
	header = strings.TrimSpace(strings.TrimPrefix(header, "\ufeff"))
	if header == "" {
		return nil, nil
	}
	if header[0] != '{' {
		return nil, deltafile.Invalid.Errorf(`%s must be a JSON object, such as {"key":"value"}`, what)
	}
	var values map[string]metadataValue
	if err := json.Unmarshal([]byte(header), &values); err != nil {
		return nil, deltafile.Invalid.Errorf("%s is not a valid JSON object: %w", what, err)
	}
	metadata := make(map[string]string, len(values))
	for key, value := range values {
		metadata[key] = string(value)
	}
	return metadata, deltafile.CheckMetadata(deltafile.TextBytes(metadata))
}

type metadataValue string

func (v *metadataValue) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		return json.Unmarshal(raw, (*string)(v))
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, raw)
	*v = metadataValue(compact.String())
	return err
}
