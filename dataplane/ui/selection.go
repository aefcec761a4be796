package ui

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/cli/argument"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// selection is the files that an address names.
type selection struct {
	api.Filter
	// Group narrows the filter to one group of errors. The filter alone would
	// also take a cause that merely contains the group's, or is another sink's.
	Group bool
}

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
	case "acknowledged":
		s.Acknowledged = new(bool)
		*s.Acknowledged, err = strconv.ParseBool(trimmed)
	case "metadata":
		err = addPair(&s.Metadata, value)
	case "annotations":
		err = addPair(&s.Annotations, value)
	case "group":
		s.Group, err = strconv.ParseBool(trimmed)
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
	if s.Acknowledged != nil {
		query.Set("acknowledged", strconv.FormatBool(*s.Acknowledged))
	}
	if s.Group {
		query.Set("group", "true")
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

func (s selection) isEmpty() bool {
	s.Group = false
	return len(s.query()) == 0
}

func groupSelection(group api.ErrorGroup) selection {
	s := selection{Group: true, Filter: api.Filter{Stage: string(deltafile.Error), Acknowledged: new(false), ErrorCause: group.Cause}}
	if group.Sink != "" {
		s.Sink = group.SinkKind + "/" + group.Sink
	}
	return s
}

// excludes reports whether a file that the filter found lies outside the group.
func (s selection) excludes(file api.DeltaFile) bool {
	if !s.Group {
		return false
	}
	if s.Sink == "" {
		// The status groups imported errors by their first 1,024 characters.
		return file.Imported.IsZero() || fmt.Sprintf("%.1024s", firstLine(file.ErrorCause)) != s.ErrorCause
	}
	return !slices.ContainsFunc(file.Deliveries, func(d api.Delivery) bool {
		return d.State == string(deltafile.Error) && d.SinkKind+"/"+d.Sink == s.Sink && firstLine(d.LastError) == s.ErrorCause
	})
}

// search returns the next page that is not empty, or the last.
func (s selection) search(v *visit, limit int, cursor string) (*api.SearchResult, error) {
	for {
		page, err := v.api.Search(v.ctx, api.SearchRequest{Filter: s.Filter, Limit: limit, Cursor: cursor})
		if err != nil {
			return nil, err
		}
		page.DeltaFiles = slices.DeleteFunc(page.DeltaFiles, s.excludes)
		if cursor = page.Cursor; cursor == "" || len(page.DeltaFiles) > 0 {
			return page, nil
		}
	}
}

// filters yields filters that between them match just the selection. An error is the last thing it yields.
func (s selection) filters(v *visit) iter.Seq2[api.Filter, error] {
	return func(yield func(api.Filter, error) bool) {
		if !s.Group {
			yield(s.Filter, nil)
			return
		}
		for cursor := ""; ; {
			page, err := s.search(v, api.MaxSearchLimit, cursor)
			part := s.Filter
			part.DIDs = didsOf(cmp.Or(page, &api.SearchResult{}).DeltaFiles)
			if !yield(part, err) || err != nil || page.Cursor == "" {
				return
			}
			cursor = page.Cursor
		}
	}
}

// didsOf never returns nil, which in a filter would match every file.
func didsOf(files []api.DeltaFile) []string {
	dids := make([]string, len(files))
	for i, file := range files {
		dids[i] = file.DID
	}
	return dids
}
