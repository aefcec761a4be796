package record

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// File is a stored file as DeltaFi would have it, however it came in.
type File struct {
	*Record
	// Objects holds all the bytes that the file may reach.
	Objects map[uuid.UUID]deltafile.Extent
}

// Load returns the record of stored as it stands now, free of references to
// other files and fit for export. memory is charged for one record at a time.
func Load(ctx context.Context, records *catalog.Catalog, stored *deltafile.DeltaFile, memory *budget.Share) (*File, error) {
	err := memory.Reuse(DecodedWeight(stored))
	var file *File
	switch {
	case err != nil:
	case stored.Imported.IsZero():
		file = native(stored)
	default:
		file, err = imported(ctx, records, stored, memory)
	}
	if err != nil {
		return nil, err
	}
	if file.ContentDeleted.IsZero() && !stored.ContentDeleted.IsZero() {
		file.ContentDeleted.Time, file.ContentDeletedReason, file.Objects = stored.ContentDeleted, opaque(`"Retention"`), nil
	}
	file.Annotations = stored.Annotations.Map()
	file.ParentDIDs, file.ChildDIDs = []uuid.UUID{}, []uuid.UUID{}
	for segment := range file.Segments {
		segment.DID = stored.DID
	}
	for flow := range file.failedFlows {
		if flow.ErrorAcknowledged.IsZero() {
			flow.ErrorAcknowledged, flow.ErrorAcknowledgedReason = api.Time{Time: stored.Acknowledged}, stored.AcknowledgedReason
		}
	}
	return file, nil
}

// Encode writes the record as JSON.
func (f *File) Encode(out io.Writer) error {
	encoder := json.NewEncoder(out)
	// Escaped, markup takes six times the room, and an import could refuse the record.
	encoder.SetEscapeHTML(false)
	return encoder.Encode(f.Record)
}

// readCopies is how often a record is held on its way out of the database,
// counting SQLite's own copies, which lie outside Go's heap and its limit.
const readCopies = 6

func imported(ctx context.Context, records *catalog.Catalog, stored *deltafile.DeltaFile, memory *budget.Share) (*File, error) {
	size, err := records.ImportSize(ctx, stored)
	if err == nil {
		err = memory.Reuse(readCopies * size)
	}
	if err != nil {
		return nil, err
	}
	rest, err := records.Import(ctx, stored)
	if err == nil {
		err = memory.Reuse(Weight(rest.Record))
	}
	if err != nil {
		return nil, err
	}
	r, err := Parse(rest.Record)
	if err != nil {
		return nil, fmt.Errorf("read the imported record of %s: %w", stored.DID, err)
	}
	return &File{Record: r, Objects: rest.Objects}, nil
}

// DecodedWeight returns about how much memory stored takes while it is held as
// stored, as decoded and as a reply.
func DecodedWeight(stored *deltafile.DeltaFile) int {
	entries := strings.Count(string(stored.Metadata), "\n") + strings.Count(string(stored.Annotations), "\n")
	return 3*stored.Weight() + entries*budget.EntryWeight
}

// native describes a file that came through ingress: flow 0, and a flow for each delivery.
func native(stored *deltafile.DeltaFile) *File {
	created, size := api.Time{Time: stored.Seq.Time()}, stored.Content.Size
	file := &File{Objects: map[uuid.UUID]deltafile.Extent{}, Record: &Record{
		DID: stored.DID, Name: stored.Name, DataSource: stored.DataSource, Stage: stored.Stage,
		Created: created, Modified: created, ContentObjectIDs: []uuid.UUID{},
		IngressBytes: size, ReferencedBytes: size, TotalBytes: size,
		Terminal: stored.Stage != deltafile.InFlight && (stored.Stage != deltafile.Error || !stored.Acknowledged.IsZero()),
	}}
	content := Content{Name: stored.Name, MediaType: stored.MediaType, Segments: []Segment{}}
	if size > 0 {
		id := derivedID(stored, "content")
		content.Segments = append(content.Segments, Segment{UUID: id, Size: size})
		file.ContentObjectIDs, file.Objects[id] = append(file.ContentObjectIDs, id), stored.Content
	}
	file.Flows = append(file.Flows, Flow{
		ID: derivedID(stored, "ingress"), Name: stored.DataSource, Type: "REST_DATA_SOURCE",
		State: complete, Created: created, Modified: created,
		Actions: []Action{{
			Name: "IngressAction", Type: "INGRESS", State: complete, Created: created, Modified: created,
			Content: []Content{content}, Metadata: stored.Metadata.Map(), Attempt: 1, ReplayStart: opaque("true"),
		}},
	})
	for _, delivery := range stored.Deliveries {
		flow := sinkFlow(stored, &delivery)
		flow.Number = len(file.Flows)
		file.Flows, file.DataSinks = append(file.Flows, flow), append(file.DataSinks, flow.Name)
		file.Egressed = file.Egressed || delivery.State == deltafile.Complete
		if flow.Modified.After(file.Modified.Time) {
			file.Modified = flow.Modified
		}
	}
	return file
}

func sinkFlow(stored *deltafile.DeltaFile, delivery *deltafile.Delivery) Flow {
	created := api.Time{Time: stored.Seq.Time()}
	action := Action{
		Name: delivery.Route, Type: "EGRESS", State: string(delivery.State),
		Created: created, Modified: created, Attempt: max(delivery.Attempts, 1),
	}
	if delivery.Modified.After(created.Time) {
		action.Modified.Time = delivery.Modified
	}
	if delivery.State == deltafile.InFlight {
		action.State = "QUEUED"
	}
	if delivery.State == deltafile.Error {
		action.ErrorCause = delivery.LastError
	}
	return Flow{
		ID: derivedID(stored, "route/"+delivery.Route), Name: bundle.ParseSinkRef(delivery.Sink).Name, Type: "DATA_SINK", State: string(delivery.State),
		Created: created, Modified: action.Modified, Input: Input{Ancestors: []int{0}}, Depth: 1,
		Actions: []Action{action}, ErrorOrFilterCause: action.ErrorCause,
	}
}

// derivedID names a part of a file without storing the name. Clients keep
// these, so the derivation must not change.
func derivedID(stored *deltafile.DeltaFile, part string) uuid.UUID {
	return uuid.NewSHA1(stored.DID, []byte(part))
}
