// Package api holds the JSON types of deltagate's REST API and its OpenAPI
// description. The client is in api/client.
package api

import (
	"time"
)

// Time is written as DeltaFi writes it, in UTC with milliseconds, and read as RFC 3339.
type Time struct{ time.Time }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	return t.UTC().AppendFormat(nil, `"2006-01-02T15:04:05.000Z"`), nil
}

// DeltaFile is the record of one stored file.
type DeltaFile struct {
	DID        string `json:"did"`
	Name       string `json:"name"`
	DataSource string `json:"dataSource"`
	MediaType  string `json:"mediaType"`
	Size       int64  `json:"size"`
	Created    Time   `json:"created"`
	// Stage is IN_FLIGHT, COMPLETE, ERROR or CANCELLED.
	Stage string `json:"stage"`
	// Account sent or imported the file. It is empty if nobody had to sign in.
	Account string `json:"account,omitempty"`
	// Unrouted marks a file that was stored but took no route.
	Unrouted           bool   `json:"unrouted,omitempty"`
	Imported           Time   `json:"imported,omitzero"`
	ErrorCause         string `json:"errorCause,omitempty"`
	Acknowledged       Time   `json:"acknowledged,omitzero"`
	AcknowledgedReason string `json:"acknowledgedReason,omitempty"`
	// ContentDeleted is when retention removed the content and left the record.
	ContentDeleted Time `json:"contentDeleted,omitzero"`
	// ReplayOf is the DID of the file that this one is a replay of.
	ReplayOf    string            `json:"replayOf,omitempty"`
	Metadata    map[string]string `json:"metadata"`
	Annotations map[string]string `json:"annotations"`
	Content     []Content         `json:"content"`
	Deliveries  []Delivery        `json:"deliveries"`
}

// Content is its segments' bytes, joined in order.
type Content struct {
	Name      string    `json:"name"`
	MediaType string    `json:"mediaType"`
	Segments  []Segment `json:"segments"`
}

// Segment is a range of one of a DeltaFile's objects.
type Segment struct {
	UUID   string `json:"uuid"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	DID    string `json:"did"`
}

// Delivery is the passage of a file along one route.
type Delivery struct {
	Route    string `json:"route"`
	Sink     string `json:"sink"`
	SinkKind string `json:"sinkKind"`
	// State takes the values of DeltaFile.Stage.
	State       string `json:"state"`
	Attempts    int    `json:"attempts"`
	LastAttempt Time   `json:"lastAttempt,omitzero"`
	NextAttempt Time   `json:"nextAttempt,omitzero"`
	// LastError has the cause on its first line; details, such as an excerpt of the reply, follow.
	LastError string `json:"lastError,omitempty"`
}

// SearchRequest asks for one page of files, newest first.
type SearchRequest struct {
	Filter Filter `json:"filter"`
	// Limit is at most MaxSearchLimit; zero means 100.
	Limit  int    `json:"limit,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// MaxSearchLimit is the most files that a page can hold.
const MaxSearchLimit = 1000

// SearchResult is one page. It may be short; only an empty Cursor marks the last.
type SearchResult struct {
	DeltaFiles []DeltaFile `json:"deltaFiles"`
	Cursor     string      `json:"cursor,omitempty"`
}

// ExportRequest selects the files of an archive.
type ExportRequest struct {
	Filter Filter `json:"filter"`
}

// ExportErrorsRequest selects unacknowledged errors, oldest first.
type ExportErrorsRequest struct {
	// MaxCount defaults to 100.
	MaxCount *int `json:"maxCount,omitempty"`
	// Limit is the name that DeltaFi's command line uses for MaxCount.
	Limit       *int   `json:"limit,omitempty"`
	Acknowledge bool   `json:"acknowledge"`
	Reason      string `json:"reason,omitempty"`
}

// ActionRequest selects the files to resume, cancel, acknowledge, replay or delete. Its filter must not be empty.
type ActionRequest struct {
	Filter Filter `json:"filter"`
	DryRun bool   `json:"dryRun,omitempty"`
	// Reason is stored with an acknowledgement.
	Reason string `json:"reason,omitempty"`
	// To limits a replay to one sink.
	To SinkName `json:"to,omitempty"`
}

// SinkName is a sink's name, with or without its kind: "archive" or "DataSink/archive".
type SinkName string

// ActionResult counts the files that an action changed, or would change.
type ActionResult struct {
	Count int `json:"count"`
	// Undelivered counts those of a delete's files that still waited, or had an unacknowledged error.
	Undelivered int `json:"undelivered,omitempty"`
	// Skipped counts the files that a replay left out, since they have no content or no route.
	Skipped int `json:"skipped,omitempty"`
}

// ImportResult tells what came of an archive.
type ImportResult struct {
	ImportedDIDs []string `json:"importedDids"`
	// Errors has one message for each record that was refused.
	Errors []string `json:"errors"`
	Count  int      `json:"count"`
	Bytes  int64    `json:"bytes"`
}

// ContentRequest names bytes of a DeltaFile: by Segment if that is set, and
// otherwise by a place in the file's history.
type ContentRequest struct {
	DID string `json:"did"`

	Segment   *Segment `json:"segment,omitempty"`
	Name      string   `json:"name,omitempty"`
	MediaType string   `json:"mediaType,omitempty"`

	FlowNumber int `json:"flowNumber,omitempty"`
	// ActionIndex is nil for the flow's input.
	ActionIndex  *int  `json:"actionIndex,omitempty"`
	ContentIndex int   `json:"contentIndex,omitempty"`
	Offset       int64 `json:"offset,omitempty"`
	// Size is nil for all that follows Offset.
	Size *int64 `json:"size,omitempty"`
}

// Failure is the body of an error from any endpoint but ingress and annotate,
// which answer in plain text.
type Failure struct {
	Error     string `json:"error"`
	Timestamp Time   `json:"timestamp"`
}
