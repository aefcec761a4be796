package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// maxSourceBytes fits into an entry of a PostgreSQL index.
const maxSourceBytes = 1 << 10

const (
	// textWeight is the memory that reading or writing a record takes for each of its bytes.
	textWeight = 4
	// objectWeight is about the size of an Action or a Flow.
	objectWeight = 512
)

// Weight returns about how much memory Parse and an export take for data.
func Weight(data []byte) int {
	objects, entries := budget.CountJSON(data)
	return textWeight*len(data) + objects*objectWeight + entries*budget.EntryWeight
}

// Parse reads a record from an archive.
func Parse(data []byte) (*Record, error) {
	r := &Record{}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), r); err != nil {
		return nil, err
	}
	switch {
	case r.DID == uuid.Nil:
		return nil, errors.New("it has no did")
	case r.DataSource == "" || len(r.DataSource) > maxSourceBytes:
		return nil, errors.New("its dataSource is missing, or longer than 1 KiB")
	case !slices.Contains(deltafile.Stages, r.Stage):
		return nil, fmt.Errorf("its stage %.40q is none of %v", r.Stage, deltafile.Stages)
	case r.Created.Year() < 1970 || r.Created.Year() > 2200:
		return nil, errors.New("its created time is missing, or not between 1970 and 2200")
	case r.flow(0) == nil:
		return nil, errors.New("it has no flow with the number 0")
	}
	return r, nil
}

// longAction and longInput are the other spellings that DeltaFi reads. Each
// has the fields of its twin, so that the compiler keeps them in step.
type longAction struct {
	Name       string            `json:"name"`
	Type       string            `json:"type"`
	State      string            `json:"state"`
	Created    api.Time          `json:"created"`
	Modified   api.Time          `json:"modified"`
	Content    []Content         `json:"content"`
	Metadata   map[string]string `json:"metadata"`
	Attempt    int               `json:"attempt"`
	ErrorCause string            `json:"errorCause"`

	Queued               opaque `json:"queued"`
	Start                opaque `json:"start"`
	Stop                 opaque `json:"stop"`
	ActionClass          opaque `json:"actionClass"`
	ErrorContext         opaque `json:"errorContext"`
	FilteredCause        opaque `json:"filteredCause"`
	FilteredContext      opaque `json:"filteredContext"`
	NextAutoResume       opaque `json:"nextAutoResume"`
	NextAutoResumeReason opaque `json:"nextAutoResumeReason"`
	DeleteMetadataKeys   opaque `json:"deleteMetadataKeys"`
	ReplayStart          opaque `json:"replayStart"`
}

type longInput struct {
	Ancestors []int  `json:"ancestorIds"`
	Topics    opaque `json:"topics"`
}

// UnmarshalJSON reads both spellings of every key.
func (a *Action) UnmarshalJSON(data []byte) error {
	type short Action
	return json.Unmarshal(data, &struct {
		*short
		*longAction
	}{(*short)(a), (*longAction)(a)})
}

// UnmarshalJSON reads both spellings of every key.
func (i *Input) UnmarshalJSON(data []byte) error {
	type short Input
	return json.Unmarshal(data, &struct {
		*short
		*longInput
	}{(*short)(i), (*longInput)(i)})
}

// Summary returns what the catalog keeps of an imported record, or the reason
// why it cannot be kept.
func (r *Record) Summary() (deltafile.DeltaFile, error) {
	file := deltafile.DeltaFile{
		Seq: deltafile.SeqAt(r.Created.Time), DID: r.DID, Name: r.Name, DataSource: r.DataSource, Stage: r.Stage,
		Annotations: deltafile.NewPairs(r.Annotations), ContentDeleted: r.ContentDeleted.Time,
	}
	ingress := r.ingress()
	file.Metadata = deltafile.NewPairs(ingress.Metadata)
	if len(ingress.Content) > 0 {
		file.MediaType, file.Content.Size = ingress.Content[0].MediaType, ingress.Content[0].Len()
	}
	if r.Stage == deltafile.Error {
		file.Acknowledged, file.AcknowledgedReason = r.acknowledgement()
	}
	return file, cmp.Or(
		deltafile.CheckName("name", file.Name), deltafile.CheckName("dataSource", file.DataSource),
		deltafile.CheckName("mediaType", file.MediaType), deltafile.CheckAnnotations(r.Annotations),
		deltafile.CheckMetadata(deltafile.TextBytes(ingress.Metadata)))
}

// acknowledgement returns the last one, if every error has one.
func (r *Record) acknowledgement() (at time.Time, reason string) {
	for flow := range r.failedFlows {
		if flow.ErrorAcknowledged.IsZero() {
			return time.Time{}, ""
		}
		if flow.ErrorAcknowledged.After(at) {
			at, reason = flow.ErrorAcknowledged.Time, flow.ErrorAcknowledgedReason
		}
	}
	return at, reason
}

func (r *Record) failedFlows(yield func(*Flow) bool) {
	for i := range r.Flows {
		if r.Flows[i].State == string(deltafile.Error) && !yield(&r.Flows[i]) {
			return
		}
	}
}

// ErrorCause returns the causes of the flows that failed, one to a line.
func (r *Record) ErrorCause() string {
	var causes []string
	for flow := range r.failedFlows {
		cause := flow.ErrorOrFilterCause
		if cause == "" && len(flow.Actions) > 0 {
			cause = flow.Actions[len(flow.Actions)-1].ErrorCause
		}
		causes = append(causes, cause)
	}
	return strings.Join(causes, "\n")
}
