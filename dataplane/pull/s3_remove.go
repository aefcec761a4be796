package pull

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/deltagate/deltagate/dataplane/outbound"
)

// remove first lets fresh objects rest. MinIO and Garage ignore If-Match on a
// DELETE, and a key is most likely to be written again just after it was.
func (b *bucket) remove(ctx context.Context, originals []*original, done func(*original, error)) {
	newest := slices.MaxFunc(originals, func(a, b *original) int { return cmp.Compare(a.modified, b.modified) })
	if sleep(ctx, min(time.Until(time.Unix(newest.modified, 0).Add(b.rest)), b.rest)) != nil {
		return
	}
	var group errgroup.Group
	var silent atomic.Int64
	group.SetLimit(bucketRequests)
	for _, o := range originals {
		if silent.Load() >= maxUnanswered {
			break // the next run deletes the rest
		}
		group.Go(func() error {
			err := b.classify(b.removeUnchanged(ctx, o))
			if isUnanswered(err) {
				silent.Add(1)
			}
			done(o, err)
			return nil
		})
	}
	_ = group.Wait() // done has every error
}

// removeUnchanged looks just before it deletes. It repeats neither request, which would widen the gap.
func (b *bucket) removeUnchanged(ctx context.Context, o *original) error {
	key := b.Prefix + o.path
	object, err := b.Client.StatObject(ctx, b.Name, key, minio.StatObjectOptions{})
	if err != nil {
		return err
	}
	if object.ETag != o.etag || object.Size != o.size {
		return errChanged
	}
	err = b.Client.RemoveObject(outbound.IfMatch(ctx, o.etag), b.Name, key, minio.RemoveObjectOptions{})
	switch minio.ToErrorResponse(err).StatusCode {
	case http.StatusNotImplemented:
		err = b.Client.RemoveObject(ctx, b.Name, key, minio.RemoveObjectOptions{})
	case http.StatusConflict: // with a write that is under way
		return errChanged
	}
	if err != nil || object.VersionID == "" {
		return err
	}
	return b.uncover(ctx, key, object.VersionID)
}

// uncover takes back a delete that has hidden a later version than the one that was stored.
func (b *bucket) uncover(ctx context.Context, key, stored string) error {
	// Newest first, these are our marker, then what it hides.
	var later []minio.ObjectInfo
	const few = 16
	for version := range b.Reader.ListObjectsIter(ctx, b.Name, minio.ListObjectsOptions{Prefix: key, Recursive: true, WithVersions: true, MaxKeys: few}) {
		switch {
		case minio.ToErrorResponse(version.Err).StatusCode == http.StatusForbidden:
			return nil // keys for a server that heeds the condition need not list versions
		case version.Err != nil:
			return version.Err
		case version.Key != key || len(later) == few:
			return nil
		case version.VersionID != stored:
			later = append(later, version)
		case len(later) < 2 || !later[0].IsDeleteMarker || later[1].IsDeleteMarker:
			return nil
		default:
			return cmp.Or(b.Client.RemoveObject(ctx, b.Name, key, minio.RemoveObjectOptions{VersionID: later[0].VersionID}), errChanged)
		}
	}
	return nil
}
