// Package deltafile is the domain: a stored file, its deliveries, and the ways
// in which a request can be refused. It knows no SQL, S3 or HTTP.
package deltafile

import (
	"slices"
	"time"

	"github.com/google/uuid"
)

// Stage is how far a file, or one of its deliveries, has come.
type Stage string

// The stages, spelt as DeltaFi spells them.
const (
	InFlight  Stage = "IN_FLIGHT"
	Complete  Stage = "COMPLETE"
	Error     Stage = "ERROR"
	Cancelled Stage = "CANCELLED"
)

// Stages lists every Stage.
var Stages = []Stage{InFlight, Complete, Error, Cancelled}

// OctetStream is the media type of content that has no other.
const OctetStream = "application/octet-stream"

// DeltaFile is one stored file with its record.
type DeltaFile struct {
	// Seq is given when the file is committed.
	Seq         Seq
	DID         uuid.UUID
	Name        string
	DataSource  string
	MediaType   string
	Stage       Stage
	Metadata    Pairs
	Annotations Pairs
	// Content has only its Size in an imported file, whose bytes lie in Import.Objects.
	Content    Extent
	Deliveries []Delivery
	// Account sent or imported the file.
	Account string
	// Imported is zero for a file that came through ingress.
	Imported time.Time
	// ContentDeleted is zero while the file has its content. Afterwards Content has only its Size.
	ContentDeleted time.Time
	// Acknowledged is zero unless someone has dealt with the file's errors.
	Acknowledged       time.Time
	AcknowledgedReason string
}

// Import is what an imported file has beyond its DeltaFile.
type Import struct {
	// Record is the JSON from the archive, byte for byte.
	Record     []byte
	ErrorCause string
	// Objects holds the content that the record's segments name.
	Objects map[uuid.UUID]Extent
}

// Delivery is the passage of one file along one route. It keeps its own copy
// of the route, so that a change of configuration leaves queued files as they are.
type Delivery struct {
	Route string
	Sink  string
	Flow  string
	State Stage
	// Due is the earliest time of the next attempt, and the order of the outbox.
	Due      Seq
	Attempts int
	// FailingSince is when the file itself first failed here. Trouble of the
	// sink as a whole does not set it, so such waiting never expires.
	FailingSince time.Time
	LastError    string
	// Modified is the time of the last attempt, if there was one.
	Modified time.Time
}

// Task is a delivery together with its file, whose Deliveries are not loaded.
type Task struct {
	File     DeltaFile
	Delivery Delivery
}

// ObjectID names an object in the content store.
type ObjectID int64

// Extent says where a run of content lies. It is private to the store: no
// reply shows one and no request supplies one.
type Extent struct {
	Object ObjectID
	// Offset is the position of the first block within the object.
	Offset int64
	// Size counts content, without checksums. Empty content lies nowhere.
	Size int64
	// File, and Part in an imported one, are set in an extent that was read from a
	// record. They find the content again after compaction has moved it.
	File Seq
	Part uuid.UUID
}

// Weight is about the number of bytes that the record takes, in memory or stored.
func (f *DeltaFile) Weight() int {
	const record, delivery = 256, 160
	return record + len(f.Name) + len(f.MediaType) + len(f.Metadata) + len(f.Annotations) + delivery*len(f.Deliveries)
}

// StageOf returns the stage of a file with these deliveries. An error shows at
// once, even while other routes still wait.
func StageOf(deliveries []Delivery) Stage {
	for _, stage := range []Stage{Error, InFlight, Cancelled} {
		if slices.ContainsFunc(deliveries, func(d Delivery) bool { return d.State == stage }) {
			return stage
		}
	}
	return Complete
}
