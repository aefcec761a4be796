package ui

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/text/argument"
)

// selection is the files that an address names.
type selection struct{ api.Filter }

// parseSelection reads parameters that are named as the filter's keys. Apart
// from others, an unknown one is an error: ignored, it would widen an action.
func parseSelection(query url.Values, others ...string) (s selection, err error) {
	for _, key := range slices.Sorted(maps.Keys(query)) {
		for _, value := range query[key] {
			if strings.TrimSpace(value) == "" || slices.Contains(others, key) {
				continue
			}
			if err := s.set(key, value); err != nil {
				return s, refuse(http.StatusBadRequest, "cannot read the filter's %.40s: %v", key, err)
			}
		}
	}
	// Checked rows stand in for the filter's own list.
	if picked := query["pick"]; picked != nil {
		if s.DIDs, err = argument.DIDs(picked...); err != nil {
			return s, refuse(http.StatusBadRequest, "%v", err)
		}
	}
	return s, nil
}

func (s *selection) set(key, value string) (err error) {
	// Names, causes and pairs may really have spaces around them.
	switch trimmed := strings.TrimSpace(value); key {
	case "dids":
		var dids []string
		dids, err = argument.DIDs(strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
		s.DIDs = append(append([]string{}, s.DIDs...), dids...)
	case "dataSources":
		s.DataSources = append(s.DataSources, trimmed)
	case "createdAfter":
		s.CreatedAfter, err = argument.Time(value, time.Now().UTC())
	case "createdBefore":
		if s.CreatedBefore, err = argument.Time(value, time.Now().UTC()); s.CreatedBefore.IsZero() {
			s.CreatedBefore = time.Unix(0, 0).UTC() // the zero time would mean no bound
		}
	case "name":
		s.Name = value
	case "stage":
		s.Stage = strings.ToUpper(trimmed)
	case "sink":
		s.Sink = trimmed
	case "errorCause":
		s.ErrorCause = value
	case "exactCause":
		if unquoted, err := strconv.Unquote(trimmed); err == nil {
			value = unquoted
		}
		s.ExactCause = &value
	case "acknowledged":
		s.Acknowledged, err = argument.Bool(value)
	case "imported":
		s.Imported, err = argument.Bool(value)
	case "metadata":
		err = addPair(&s.Metadata, value)
	case "annotations":
		err = addPair(&s.Annotations, value)
	default:
		err = errors.New("there is no such condition")
	}
	return err
}

func addPair(pairs *map[string]string, text string) error {
	if *pairs == nil {
		*pairs = map[string]string{}
	}
	return argument.AddPair(*pairs, text)
}

// query is the reverse of parseSelection. Ages have become instants, so it means the same later.
func (s selection) query() url.Values {
	query := url.Values{"dataSources": s.DataSources}
	for key, value := range map[string]string{
		"dids": strings.Join(s.DIDs, ","), "name": s.Name, "stage": s.Stage, "sink": s.Sink, "errorCause": s.ErrorCause,
	} {
		query.Set(key, value)
	}
	if s.DIDs != nil && len(s.DIDs) == 0 {
		query.Set("dids", ",") // a list of none matches nothing, whereas no list matches all
	}
	for key, instant := range map[string]time.Time{"createdAfter": s.CreatedAfter, "createdBefore": s.CreatedBefore} {
		if !instant.IsZero() {
			query.Set(key, instant.UTC().Format(time.RFC3339Nano))
		}
	}
	for name, pairs := range map[string]map[string]string{"metadata": s.Metadata, "annotations": s.Annotations} {
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			query.Add(name, key+"="+pairs[key])
		}
	}
	for key, value := range map[string]*bool{"acknowledged": s.Acknowledged, "imported": s.Imported} {
		if value != nil {
			query.Set(key, strconv.FormatBool(*value))
		}
	}
	if s.ExactCause != nil {
		// Quoted, a cause that is blank or ends in a carriage return survives a form.
		query.Set("exactCause", strconv.Quote(*s.ExactCause))
	}
	return filled(query)
}

// filled returns query without its blank fields.
func filled(query url.Values) url.Values {
	kept := url.Values{}
	for key, values := range query {
		for _, value := range values {
			if strings.TrimSpace(value) != "" {
				kept.Add(key, value)
			}
		}
	}
	return kept
}
