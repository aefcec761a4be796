package rest

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/record"
	"github.com/deltagate/deltagate/dataplane/replay"
)

const (
	defaultSearchLimit = 100
	// maxPageWeight ends a page early, so that records of many keys cannot make it too large to send.
	maxPageWeight = 16 << 20
)

func (a *API) show(c *call) error {
	file, err := a.fileInPath(c)
	if err != nil {
		return err
	}
	view, err := a.view(c, file)
	if err != nil {
		return err
	}
	return sendJSON(c, view)
}

func (a *API) history(c *call) error {
	stored, err := a.fileInPath(c)
	if err != nil {
		return err
	}
	file, err := record.Load(c.request.Context(), a.Store.Catalog, stored, &c.memory)
	if err != nil {
		return err
	}
	c.Header().Set("Content-Type", "application/json")
	c.Header().Set("X-Content-Type-Options", "nosniff")
	return file.Encode(c)
}

func (a *API) search(c *call) error {
	request, err := readJSON[api.SearchRequest](c)
	if err != nil {
		return err
	}
	query := catalog.Query{Limit: cmp.Or(request.Limit, defaultSearchLimit)}
	if query.Limit < 1 || query.Limit > api.MaxSearchLimit {
		return deltafile.Invalid.Errorf("the limit must be from 1 to 1,000")
	}
	if query.Filter, err = parseFilter(request.Filter, c.caller.Scope); err != nil {
		return err
	}
	if query.After, err = parseCursor(request.Cursor); err != nil {
		return err
	}
	files, more, err := a.Store.Catalog.Search(c.request.Context(), query)
	if err != nil {
		return err
	}
	result, weight := api.SearchResult{DeltaFiles: make([]api.DeltaFile, 0, len(files))}, 0
	for i, file := range files {
		if weight += record.DecodedWeight(file); weight > maxPageWeight && i > 0 {
			files, more = files[:i], true
			break
		}
		view, err := a.view(c, file)
		if errors.Is(err, deltafile.NotFound) {
			continue // it has just been deleted
		}
		if err != nil {
			return err
		}
		result.DeltaFiles = append(result.DeltaFiles, view)
	}
	if more {
		result.Cursor = base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, uint64(files[len(files)-1].Seq)))
	}
	return sendJSON(c, result)
}

func parseCursor(cursor string) (*deltafile.Seq, error) {
	if cursor == "" {
		return nil, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(raw) != 8 {
		return nil, deltafile.Invalid.Errorf("the cursor is not one that a search returned")
	}
	return new(deltafile.Seq(binary.BigEndian.Uint64(raw))), nil
}

func (a *API) view(c *call, file *deltafile.DeltaFile) (api.DeltaFile, error) {
	if err := c.memory.Grow(record.DecodedWeight(file)); err != nil {
		return api.DeltaFile{}, err
	}
	history, err := record.Load(c.request.Context(), a.Store.Catalog, file, &c.memory)
	if err != nil {
		return api.DeltaFile{}, err
	}
	view := api.DeltaFile{
		DID: file.DID.String(), Name: file.Name, DataSource: file.DataSource, MediaType: file.MediaType,
		Size: file.Content.Size, Created: api.Time{Time: file.Seq.Time()}, Stage: string(file.Stage), Account: file.Account,
		Unrouted: len(file.Deliveries) == 0 && file.Imported.IsZero(), Imported: api.Time{Time: file.Imported},
		ErrorCause: history.ErrorCause(), Acknowledged: api.Time{Time: file.Acknowledged}, AcknowledgedReason: file.AcknowledgedReason,
		Metadata: file.Metadata.Map(), Annotations: history.Annotations,
		Content: []api.Content{}, Deliveries: []api.Delivery{}, ContentDeleted: history.ContentDeleted,
	}
	if original, err := uuid.Parse(history.Annotations[replay.Annotation]); err == nil {
		view.ReplayOf = original.String()
	}
	for _, content := range history.Ingested() {
		segments := []api.Segment{}
		for _, s := range content.Segments {
			segments = append(segments, api.Segment{UUID: s.UUID.String(), Offset: s.Offset, Size: s.Size, DID: view.DID})
		}
		view.Content = append(view.Content, api.Content{Name: content.Name, MediaType: content.MediaType, Segments: segments})
	}
	for _, d := range file.Deliveries {
		view.Deliveries = append(view.Deliveries, a.viewDelivery(d, c.caller.Scope))
	}
	return view, nil
}

func (a *API) viewDelivery(d deltafile.Delivery, scope deltafile.Scope) api.Delivery {
	sink := bundle.ParseSinkRef(d.Sink)
	view := api.Delivery{Route: d.Route, Sink: sink.Name, SinkKind: sink.Kind, State: string(d.State), Attempts: d.Attempts, LastError: d.LastError}
	if view.LastAttempt.Time = d.Modified; d.State != deltafile.InFlight {
		return view
	}
	view.NextAttempt.Time = d.Due.Time()
	// While a sink is down only one file probes it, but all of them wait for that reason.
	if trouble := a.Delivery.Trouble(d.Sink); trouble != nil {
		view.LastError = scope.Trouble(trouble.Cause)
		if trouble.NextAttempt.IsZero() || trouble.NextAttempt.After(view.NextAttempt.Time) {
			view.NextAttempt.Time = trouble.NextAttempt
		}
	}
	return view
}
