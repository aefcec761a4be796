package delivery

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/egresssink"
)

// EgressSink takes batches of files, under the contract of egresssink.Sink.Deliver.
type EgressSink interface {
	Deliver(ctx context.Context, files []egresssink.File) (results []error, err error)
}

// ToEgressSink returns how to deliver to sink, which the caller closes.
func ToEgressSink(sink EgressSink) Sink {
	return Sink{
		Destination: egress{sink}, Concurrency: 4, GiveUpAfter: 24 * time.Hour,
		Batching: &Batching{Files: maxClaim, Bytes: 8 << 20, Gather: 5 * time.Second},
	}
}

type egress struct{ EgressSink }

func (egress) Close() {}

func (e egress) Send(ctx context.Context, files []File) ([]error, error) {
	batch := make([]egresssink.File, len(files))
	for i, f := range files {
		batch[i] = egresssink.File{
			Flow: f.Delivery.Flow, Name: f.File.Name, Metadata: deltafile.NewPairs(f.StandardMetadata()).JSON(),
			Accepted: f.File.Seq.Time(), Size: f.File.Content.Size, Content: f.Content,
		}
	}
	results, err := e.Deliver(ctx, batch)
	for i, result := range results {
		if errors.Is(result, egresssink.ErrRejected) {
			results[i] = Rejected.Mark(fmt.Errorf("the sink rejected the file\n%w", result))
		} else if result != nil {
			results[i] = Failed.Mark(fmt.Errorf("the sink could not write the file\n%w", result))
		}
	}
	// The sink's own messages name a file, or the space that is left.
	if _, named := errors.AsType[*fs.PathError](err); disk.IsFull(err) {
		err = fmt.Errorf("the sink is out of disk space\n%w", err)
	} else if named {
		err = fmt.Errorf("the sink cannot use its volume\n%w", err)
	}
	return results, err
}
