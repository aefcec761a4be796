package pull

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/minio/minio-go/v7"

	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/httpserve"
	"github.com/deltagate/deltagate/dataplane/outbound"
)

// bucketRequests is how many objects are fetched or deleted at once.
const bucketRequests = 16

// bucket is the collection of the objects under a prefix.
type bucket struct {
	*outbound.Bucket
	perPage int
	rest    time.Duration
}

func (r *run) fetchBucket(ctx context.Context) error {
	spec := r.spec.S3
	opened, err := outbound.OpenBucket(spec.Bucket)
	if err != nil {
		return err
	}
	defer opened.Close()
	return (&harvester{run: r, from: &bucket{opened, r.objectsPerPage, r.objectRest}, deleteAfter: spec.DeleteAfter, readers: bucketRequests}).harvest(ctx)
}

func (b *bucket) address(name string) string { return "s3://" + b.Name + "/" + b.Prefix + name }

// objectStamp counts whole seconds, on which all listings agree.
func objectStamp(object minio.ObjectInfo) int64 {
	return hashOf(object.Size, object.LastModified.Unix(), int64(xxhash.Sum64String(object.ETag)))
}

func (b *bucket) list(ctx context.Context, take func([]*original) error, _ func(string, error)) error {
	var page []*original
	for object := range b.Reader.ListObjectsIter(ctx, b.Name, minio.ListObjectsOptions{Prefix: b.Prefix, Recursive: true, MaxKeys: b.perPage, FetchOwner: new(false)}) {
		if object.Err != nil {
			return errors.Join(fmt.Errorf("list %s: %w", b.address(""), b.Explain(object.Err)), take(page))
		}
		path, within := strings.CutPrefix(object.Key, b.Prefix)
		// Consoles make an empty object to stand for a folder.
		if !within || path == "" || strings.HasSuffix(path, "/") && object.Size == 0 {
			continue
		}
		page = append(page, &original{path: path, size: max(object.Size, 0), modified: object.LastModified.Unix(), stamp: objectStamp(object), etag: object.ETag})
		if len(page) == b.perPage {
			if err := take(page); err != nil {
				return err
			}
			page = nil
		}
	}
	return take(page)
}

func (b *bucket) open(ctx context.Context, o *original) (io.ReadCloser, error) {
	var options minio.GetObjectOptions
	_ = options.SetMatchETag(o.etag) // it fails only if there is none
	body, object, header, err := minio.Core{Client: b.Reader}.GetObject(ctx, b.Name, b.Prefix+o.path, options)
	if err != nil {
		return nil, b.classify(err)
	}
	if object.ETag != o.etag || object.Size >= 0 && object.Size != o.size {
		_ = body.Close() // it was not read
		return nil, errChanged
	}
	// These two are what a store says of an object that was given no type.
	if mediaType := httpserve.HeaderText(header, "Content-Type"); mediaType != deltafile.OctetStream && mediaType != "binary/octet-stream" {
		o.mediaType = mediaType
	}
	return body, nil
}

func (b *bucket) classify(err error) error {
	err = b.Explain(err)
	switch reply, answered := errors.AsType[*outbound.ReplyError](err); {
	case err == nil, errors.Is(err, errChanged):
	case !answered:
		return unanswered{err}
	case reply.Status == http.StatusPreconditionFailed, reply.Status == http.StatusNotFound:
		return errChanged
	}
	return err
}
