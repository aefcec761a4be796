package datasink

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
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
	// replica is set if other processes write the same keys, which turns cannot know of.
	replica bool
	// unconditional is set once the store has shown that it takes no conditions.
	unconditional atomic.Bool
	// replacing is set if the last key that was looked at had an object, and so the next may.
	replacing atomic.Bool
}

func openS3(spec bundle.Bucket, replica bool) (delivery.Destination, error) {
	bucket, err := outbound.OpenBucket(spec)
	if err != nil {
		return nil, err
	}
	return &s3Sink{bucket: bucket, core: minio.Core{Client: bucket.Client}, partSize: partSize, opened: time.Now(), replica: replica}, nil
}

func (s *s3Sink) Close() { s.bucket.Close() }

func (s *s3Sink) Send(ctx context.Context, files []delivery.File) ([]error, error) {
	key := s.bucket.Prefix + egresssink.Key(files[0].Delivery.Flow, files[0].File.Name)
	err := s.bucket.Explain(s.storeInOrder(ctx, key, files[0]))
	if reply, ok := errors.AsType[*outbound.ReplyError](err); ok && isNotTheFiles(reply.Code) {
		return nil, err
	}
	return nil, blame(err)
}

func isNotTheFiles(code string) bool {
	return slices.Contains(notTheFiles, code) || strings.Contains(code, "QuotaExceeded") || strings.HasPrefix(code, "KMS.")
}

func (s *s3Sink) upload(ctx context.Context, key string, file delivery.File, expect condition) error {
	accepted := file.File.Seq.Time()
	options := minio.PutObjectOptions{ContentType: mediaTypeOf(file), UserMetadata: map[string]string{acceptedHeader: accepted.Format(time.RFC3339Nano)}}
	if metadata := verbatim.Replace(headerJSON(file.StandardMetadata())); len(metadata) <= maxInline {
		options.UserMetadata[metadataHeader] = metadata
	} else {
		// No flow starts with a dot, and no other file has this key: an object never has another's metadata.
		name := ".metadata/" + file.File.DID.String() + "." + file.Delivery.Route + ".json"
		options.UserMetadata[metadataKeyHeader] = name
		side := minio.PutObjectOptions{ContentType: "application/json", UserMetadata: map[string]string{}}
		if err := s.put(ctx, s.bucket.Prefix+name, strings.NewReader(metadata), int64(len(metadata)), side); err != nil {
			return err
		}
	}
	if size := file.Content.Size(); size > s.partSize {
		return s.putParts(ctx, key, file.Content, size, options, expect)
	}
	return s.put(ctx, key, file.Content, file.Content.Size(), expect.apply(options))
}
