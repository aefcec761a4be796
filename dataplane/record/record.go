// Package record is DeltaFi's record of a file, with its flows and actions: the
// form in which files are exported, imported and pointed into.
package record

import (
	"encoding/json"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// These types have exactly the keys that DeltaFi 2.45 accepts, since its import
// fails on any other. A value that we only carry is opaque, and is written back
// as it came.
type opaque = json.RawMessage

// Record is one file's history.
type Record struct {
	DID              uuid.UUID         `json:"did"`
	Name             string            `json:"name"`
	DataSource       string            `json:"dataSource"`
	Stage            deltafile.Stage   `json:"stage"`
	Created          api.Time          `json:"created"`
	Modified         api.Time          `json:"modified"`
	Flows            []Flow            `json:"flows"`
	ContentObjectIDs []uuid.UUID       `json:"contentObjectIds"`
	IngressBytes     int64             `json:"ingressBytes"`
	ReferencedBytes  int64             `json:"referencedBytes"`
	TotalBytes       int64             `json:"totalBytes"`
	Terminal         bool              `json:"terminal"`
	Annotations      map[string]string `json:"annotations,omitzero"`
	Egressed         bool              `json:"egressed"`
	DataSinks        []string          `json:"dataSinks,omitzero"`
	ParentDIDs       []uuid.UUID       `json:"parentDids"`
	ChildDIDs        []uuid.UUID       `json:"childDids"`
	ContentDeleted   api.Time          `json:"contentDeleted,omitzero"`

	RequeueCount         opaque `json:"requeueCount,omitempty"`
	Filtered             opaque `json:"filtered,omitempty"`
	Pinned               opaque `json:"pinned,omitempty"`
	Paused               opaque `json:"paused,omitempty"`
	Warnings             opaque `json:"warnings,omitempty"`
	UserNotes            opaque `json:"userNotes,omitempty"`
	ContentDeletable     opaque `json:"contentDeletable,omitempty"`
	WaitingForChildren   opaque `json:"waitingForChildren,omitempty"`
	Topics               opaque `json:"topics,omitempty"`
	Transforms           opaque `json:"transforms,omitempty"`
	Messages             opaque `json:"messages,omitempty"`
	JoinID               opaque `json:"joinId,omitempty"`
	Replayed             opaque `json:"replayed,omitempty"`
	ReplayDID            opaque `json:"replayDid,omitempty"`
	ContentDeletedReason opaque `json:"contentDeletedReason,omitempty"`
}

// Flow is the file's passage through a data source, a transform or a sink.
type Flow struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name"`
	Type string    `json:"type"`
	// Number is 0 for the ingress. The order of Record.Flows means nothing.
	Number                  int      `json:"number"`
	State                   string   `json:"state"`
	Created                 api.Time `json:"created"`
	Modified                api.Time `json:"modified"`
	Input                   Input    `json:"input"`
	Actions                 []Action `json:"actions"`
	Depth                   int      `json:"depth"`
	ErrorOrFilterCause      string   `json:"errorOrFilterCause,omitempty"`
	ErrorAcknowledged       api.Time `json:"errorAcknowledged,omitzero"`
	ErrorAcknowledgedReason string   `json:"errorAcknowledgedReason,omitempty"`

	TestMode           opaque `json:"testMode,omitempty"`
	ColdQueued         opaque `json:"coldQueued,omitempty"`
	PublishTopics      opaque `json:"publishTopics,omitempty"`
	PendingAnnotations opaque `json:"pendingAnnotations,omitempty"`
	PendingActions     opaque `json:"pendingActions,omitempty"`
	NextAutoResume     opaque `json:"nextAutoResume,omitempty"`
	TestModeReason     opaque `json:"testModeReason,omitempty"`
	ColdQueuedAction   opaque `json:"coldQueuedAction,omitempty"`
	JoinID             opaque `json:"joinId,omitempty"`
}

// Input says where a flow's content came from.
type Input struct {
	// Ancestors holds flow numbers, the parent's first.
	Ancestors []int  `json:"a,omitzero"`
	Topics    opaque `json:"t,omitempty"`
}

// Action is one step of a flow.
type Action struct {
	Name       string            `json:"n"`
	Type       string            `json:"t"`
	State      string            `json:"s"`
	Created    api.Time          `json:"c"`
	Modified   api.Time          `json:"m"`
	Content    []Content         `json:"ct,omitzero"`
	Metadata   map[string]string `json:"md,omitzero"`
	Attempt    int               `json:"a,omitempty"`
	ErrorCause string            `json:"ec,omitempty"`

	Queued               opaque `json:"q,omitempty"`
	Start                opaque `json:"st,omitempty"`
	Stop                 opaque `json:"sp,omitempty"`
	ActionClass          opaque `json:"ac,omitempty"`
	ErrorContext         opaque `json:"ex,omitempty"`
	FilteredCause        opaque `json:"fc,omitempty"`
	FilteredContext      opaque `json:"fx,omitempty"`
	NextAutoResume       opaque `json:"nr,omitempty"`
	NextAutoResumeReason opaque `json:"nrr,omitempty"`
	DeleteMetadataKeys   opaque `json:"dk,omitempty"`
	ReplayStart          opaque `json:"rs,omitempty"`
}

// Content is its segments' bytes, joined in order.
type Content struct {
	Name      string    `json:"name"`
	MediaType string    `json:"mediaType"`
	Segments  []Segment `json:"segments"`
	Tags      opaque    `json:"tags,omitempty"`
	Size      opaque    `json:"size,omitempty"`
}

// Segment is a range of an object.
type Segment struct {
	UUID   uuid.UUID `json:"uuid"`
	Offset int64     `json:"offset"`
	Size   int64     `json:"size"`
	DID    uuid.UUID `json:"did"`
}

// Within reports whether the segment lies inside an object of the given size.
func (s Segment) Within(size int64) bool {
	return s.Offset >= 0 && s.Size >= 0 && s.Offset <= size && s.Size <= size-s.Offset
}

// Len returns the number of bytes.
func (c *Content) Len() (size int64) {
	for _, segment := range c.Segments {
		size += segment.Size
	}
	return size
}

// Segments yields every segment of every action, for reading or changing.
func (r *Record) Segments(yield func(*Segment) bool) {
	for _, flow := range r.Flows {
		for _, action := range flow.Actions {
			for _, content := range action.Content {
				for i := range content.Segments {
					if !yield(&content.Segments[i]) {
						return
					}
				}
			}
		}
	}
}
