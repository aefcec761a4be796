package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Filter selects the files that meet all of its conditions. An absent one does
// not filter; a list that is present but empty matches nothing.
type Filter struct {
	DIDs        []string `json:"dids,omitzero"`
	DataSources []string `json:"dataSources,omitzero"`
	// CreatedAfter and CreatedBefore exclude the instants themselves.
	CreatedAfter  time.Time `json:"createdAfter,omitzero"`
	CreatedBefore time.Time `json:"createdBefore,omitzero"`
	// Name is the whole name, or a glob with *, ? and [...].
	Name  string `json:"name,omitempty"`
	Stage string `json:"stage,omitempty"`
	// Sink is a sink's name, with or without its kind.
	Sink string `json:"sink,omitempty"`
	// ErrorCause is any part of an error's message.
	ErrorCause string `json:"errorCause,omitempty"`
	// ExactCause is the whole first line of one, as an ErrorGroup has it. It may be empty.
	ExactCause   *string           `json:"exactCause,omitempty"`
	Acknowledged *bool             `json:"acknowledged,omitempty"`
	Imported     *bool             `json:"imported,omitempty"`
	Metadata     map[string]string `json:"metadata,omitempty"`
	Annotations  map[string]string `json:"annotations,omitempty"`
}

var filterKeys = []string{
	"dids", "dataSources", "createdAfter", "createdBefore", "name", "stage",
	"sink", "errorCause", "exactCause", "acknowledged", "imported", "metadata", "annotations",
}

// UnmarshalJSON refuses an unknown key or an empty text, which would otherwise select every file.
func (f *Filter) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return errors.New("the filter must be a JSON object")
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(filterKeys, key) {
			return fmt.Errorf("the filter has the unknown key %.100q; the keys are %s", key, strings.Join(filterKeys, ", "))
		}
		if string(fields[key]) == `""` && key != "exactCause" {
			return fmt.Errorf("the filter's %s is empty; leave it out to match any", key)
		}
	}
	type plain Filter
	err := json.Unmarshal(data, (*plain)(f))
	if parse, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("the filter's time %.100q is not RFC 3339, such as 2026-01-31T23:59:59Z", parse.Value)
	}
	if before := fields["createdBefore"]; before != nil && string(before) != "null" && f.CreatedBefore.IsZero() {
		f.CreatedBefore = f.CreatedBefore.Add(1) // the zero time would mean no bound, and nothing lies before either
	}
	return err
}
