package datasink

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/egresssink"
	"github.com/deltagate/deltagate/dataplane/outbound"
)

// An object's user metadata.
const (
	acceptedHeader    = "X-Amz-Meta-Deltagate-Accepted"
	metadataHeader    = "X-Amz-Meta-Deltafi-Metadata"
	metadataKeyHeader = "X-Amz-Meta-Deltafi-Metadata-Key"
	// maxInline leaves the other headers their part of the 2 KiB that S3 allows.
	maxInline = 1900
)

// verbatim keeps S3 from folding spaces and from decoding what looks like a MIME word.
var verbatim = strings.NewReplacer("  ", `\u0020\u0020`, "=?", `=\u003f`)

// notTheFiles are 4xx replies that any file would draw until the bucket or its keys are mended.
var notTheFiles = []string{
	"ExpiredToken", "InvalidToken", "TokenRefreshRequired", "InvalidTokenId", "AuthorizationHeaderMalformed", "InvalidRegion",
	"IllegalLocationConstraintException", "InvalidBucketName", "RequestTimeout", "IncompleteBody", "BadDigest", "OperationAborted",
}

type s3Sink struct {
	bucket   *outbound.Bucket
	core     minio.Core
	partSize int64
	turns    turns
	// opened is when turns began to keep track.
	opened time.Time
}

func openS3(spec bundle.Bucket) (delivery.Destination, error) {
	bucket, err := outbound.OpenBucket(spec)
	if err != nil {
		return nil, err
	}
	return &s3Sink{bucket: bucket, core: minio.Core{Client: bucket.Client}, partSize: partSize, opened: time.Now()}, nil
}

func (s *s3Sink) Close() { s.bucket.Close() }

func (s *s3Sink) Send(ctx context.Context, files []delivery.File) ([]error, error) {
	err := s.bucket.Explain(s.store(ctx, files[0]))
	if reply, ok := errors.AsType[*outbound.ReplyError](err); ok &&
		(slices.Contains(notTheFiles, reply.Code) || strings.Contains(reply.Code, "QuotaExceeded") || strings.HasPrefix(reply.Code, "KMS.")) {
		return nil, err
	}
	return nil, blame(err)
}

func (s *s3Sink) store(ctx context.Context, file delivery.File) error {
	key, accepted := s.bucket.Prefix+egresssink.Key(file.Delivery.Flow, file.File.Name), file.File.Seq.Time()
	overtaken, done := s.turns.take(key, accepted)
	defer done()
	// Of a backlog from before turns kept track, hardly any file is late and most
	// keys are new. A small one costs less to offer than to ask about.
	late, unknown := overtaken || file.Delivery.Attempts > 0, accepted.Before(s.opened)
	if !late && unknown && file.Data != nil {
		err := s.upload(ctx, key, file, true)
		if status := minio.ToErrorResponse(err).StatusCode; status != http.StatusPreconditionFailed && status != http.StatusConflict && status != http.StatusNotImplemented {
			return err
		}
		if _, err := file.Content.Seek(0, io.SeekStart); err != nil {
			return err
		}
	}
	if late || unknown {
		if newer, err := s.holdsNewer(ctx, key, accepted); newer || err != nil {
			return err
		}
	}
	return s.upload(ctx, key, file, false)
}

func (s *s3Sink) upload(ctx context.Context, key string, file delivery.File, onlyIfNew bool) error {
	accepted := file.File.Seq.Time()
	options := minio.PutObjectOptions{ContentType: mediaTypeOf(file), UserMetadata: map[string]string{acceptedHeader: accepted.Format(time.RFC3339Nano)}}
	if onlyIfNew {
		options.SetMatchETagExcept("*")
	}
	if metadata := verbatim.Replace(headerJSON(file.StandardMetadata())); len(metadata) <= maxInline {
		options.UserMetadata[metadataHeader] = metadata
	} else {
		// No flow starts with a dot, and no other file has this key: an object never has another's metadata.
		name := ".metadata/" + file.File.DID.String() + "." + file.Delivery.Route + ".json"
		options.UserMetadata[metadataKeyHeader] = name
		side := minio.PutObjectOptions{ContentType: "application/json", UserMetadata: map[string]string{}}
		if err := s.put(ctx, s.bucket.Prefix+name, bytes.NewReader([]byte(metadata)), int64(len(metadata)), side); err != nil {
			return err
		}
	}
	if size := file.Content.Size(); size > s.partSize {
		return s.putParts(ctx, key, file.Content, size, options)
	}
	return s.put(ctx, key, file.Content, file.Content.Size(), options)
}

// holdsNewer answers no where the keys may only write.
func (s *s3Sink) holdsNewer(ctx context.Context, key string, accepted time.Time) (bool, error) {
	object, err := s.core.StatObject(ctx, s.bucket.Name, key, minio.StatObjectOptions{})
	if err != nil {
		// The reply to a HEAD has no body to say why, so the PUT that follows is left to judge a refusal.
		if status := minio.ToErrorResponse(err).StatusCode; status/100 == 4 && status != http.StatusTooManyRequests {
			err = nil
		}
		return false, err
	}
	present, _ := time.Parse(time.RFC3339Nano, object.Metadata.Get(acceptedHeader)) // a stranger's object is older
	return present.After(accepted), nil
}
