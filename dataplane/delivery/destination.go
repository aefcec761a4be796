package delivery

import (
	"context"
	"errors"
	"time"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Sink says where a courier delivers, and how.
type Sink struct {
	Destination Destination
	// Broken stands in for a Destination that could not be made.
	Broken error
	// Address tells whether a new Destination leads elsewhere than the one before.
	Address string
	Paused  bool
	// Concurrency is the most calls of Send at once.
	Concurrency int
	// GiveUpAfter is how long one file may keep failing, not counting outages.
	GiveUpAfter time.Duration
	// Batching is nil if each call takes one file.
	Batching *Batching
}

// Batching bounds the files of one call.
type Batching struct {
	Files int
	// Bytes counts content and records. A larger file goes alone.
	Bytes int64
	// Gather is how long a call that is far from full holds back the next, which
	// then takes all that has arrived meanwhile.
	Gather time.Duration
}

// Destination takes files, and is safe for concurrent use.
type Destination interface {
	// Send reads from one goroutine at a time, and not after it returns. Without
	// an error the files have arrived, but for any with an error in results,
	// which may be nil. With one, none has, and unless it is marked with a Fault
	// it is the destination's trouble.
	Send(ctx context.Context, files []File) (results []error, err error)
	// Close is called once, when no Send is running.
	Close()
}

// File is a task on its way.
type File struct {
	*deltafile.Task
	Content *content.Watched
	// Data is the content, if that is in memory already.
	Data []byte
}

// StandardMetadata is what DeltaFi's egress sends along with a file.
func (f File) StandardMetadata() map[string]string {
	metadata := f.File.Metadata.Map()
	metadata["did"] = f.File.DID.String()
	metadata["dataSource"] = f.File.DataSource
	metadata["flow"] = f.Delivery.Flow
	metadata["filename"] = f.File.Name
	metadata["originalFilename"] = f.File.Name
	return metadata
}

// Fault blames an error of Send on a file. A call of several is then split.
type Fault string

// The faults.
const (
	// Rejected is the destination's last word on the file.
	Rejected Fault = "rejected"
	// Unsendable is like Rejected, but the destination was not asked.
	Unsendable Fault = "unsendable"
	// Failed is worth retries, for Sink.GiveUpAfter.
	Failed Fault = "failed"
)

func (f Fault) Error() string { return string(f) }

// Mark returns err, with the same message, as this fault.
func (f Fault) Mark(err error) error { return marked{err, f} }

type marked struct {
	error
	fault Fault
}

func (m marked) Unwrap() []error { return []error{m.fault, m.error} }

func faultOf(err error) Fault {
	fault, _ := errors.AsType[Fault](err)
	return fault
}
