package datasink

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/deltagate/deltagate/dataplane/delivery"
)

const (
	// maxOffered is the largest file that costs less to offer than to ask about, while keys are new.
	maxOffered = 256 << 10
	// maxRaces is how often one attempt may lose its key to another writer.
	maxRaces = 8
)

var errContended = errors.New("other writers kept replacing the object")

// condition is what an upload expects to find at its key: the object with this ETag, or one of the constants.
type condition string

const (
	anything condition = ""
	nothing  condition = "*"
)

func (c condition) apply(options minio.PutObjectOptions) minio.PutObjectOptions {
	switch c {
	case anything:
	case nothing:
		options.SetMatchETagExcept("*")
	default:
		options.SetMatchETag(string(c))
	}
	return options
}

// storeInOrder uploads a file, unless one that was accepted later has its key.
func (s *s3Sink) storeInOrder(ctx context.Context, key string, file delivery.File) error {
	accepted := file.File.Seq.Time()
	overtaken, done := s.turns.take(key, accepted)
	defer done()
	late := overtaken || file.Delivery.Attempts > 0
	if !late && !s.replica && !accepted.Before(s.opened) {
		return s.upload(ctx, key, file, anything)
	}

	look, refused := late || s.replacing.Load() || file.Content.Size() > maxOffered, anything
	for range maxRaces {
		expect := nothing
		if look || s.unconditional.Load() {
			var newer bool
			var err error
			if expect, newer, err = s.look(ctx, key, accepted); newer || err != nil {
				return err
			}
		}
		// A condition that failed although it seems to hold cannot be met: the keys may only write, or the store is at fault.
		if expect == refused || s.unconditional.Load() {
			return s.upload(ctx, key, file, anything)
		}
		err := s.upload(ctx, key, file, expect)
		if _, failed := file.Content.Seek(0, io.SeekStart); failed != nil {
			return failed
		}
		switch reply := minio.ToErrorResponse(err); {
		case isNotTheFiles(reply.Code):
			return err
		case reply.StatusCode == http.StatusPreconditionFailed, reply.Code == minio.PreconditionFailed:
			refused = expect
		case reply.StatusCode == http.StatusConflict, reply.Code == minio.NoSuchKey:
		case reply.StatusCode == http.StatusNotImplemented, reply.StatusCode == http.StatusBadRequest:
			return s.storeWithoutCondition(ctx, key, file)
		default:
			return err
		}
		look = true
	}
	return errContended
}

// storeWithoutCondition finds out whether it was the condition that the store did not understand.
func (s *s3Sink) storeWithoutCondition(ctx context.Context, key string, file delivery.File) error {
	if _, newer, err := s.look(ctx, key, file.File.Seq.Time()); newer || err != nil {
		return err
	}
	err := s.upload(ctx, key, file, anything)
	if err == nil {
		s.unconditional.Store(true)
	}
	return err
}

// look says what is at key, and whether that was accepted later. Keys that may only write find nothing.
func (s *s3Sink) look(ctx context.Context, key string, accepted time.Time) (found condition, newer bool, err error) {
	object, err := s.core.StatObject(ctx, s.bucket.Name, key, minio.StatObjectOptions{})
	if err != nil {
		// The reply to a HEAD has no body to say why, so the PUT that follows is left to judge a refusal.
		if status := minio.ToErrorResponse(err).StatusCode; status/100 == 4 && status != http.StatusTooManyRequests {
			err = nil
		}
		s.replacing.Store(false)
		return nothing, false, err
	}
	s.replacing.Store(true)
	present, _ := time.Parse(time.RFC3339Nano, object.Metadata.Get(acceptedHeader)) // a stranger's object is older
	return condition(object.ETag), present.After(accepted), nil
}
