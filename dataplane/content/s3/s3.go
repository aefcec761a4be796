// Package s3 is the shared content store: an object in a bucket for each of ours.
package s3

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	identityKey = "identity"
	// patience bounds a small request, retries included. It is shorter than
	// the catalog's, whose transaction waits for the pack.
	patience = 10 * time.Second
	// slowest is the rate, in bytes a second, below which an upload has stalled.
	slowest = 256 << 10
	// staleAfter is the age at which an unfinished upload has no writer any more.
	staleAfter = 7 * 24 * time.Hour
)

// Store implements content.Store.
type Store struct {
	client         *minio.Core
	bucket, prefix string
	transport      *transport
	spools         spools
	recent         recentPacks
}

// Close drops the idle connections.
func (s *Store) Close() error {
	s.transport.CloseIdleConnections()
	return nil
}

// Requests counts the requests so far, retries included.
func (s *Store) Requests() int64 { return s.transport.requests.Load() }

func (s *Store) key(id deltafile.ObjectID) string { return s.prefix + content.Name(id) }

// Identity implements content.Store.
func (s *Store) Identity(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	body, _, _, err := s.client.GetObject(ctx, s.bucket, s.prefix+identityKey, minio.GetObjectOptions{})
	if code(err) == minio.NoSuchKey {
		return "", nil
	}
	if err != nil {
		return "", s.classify(err)
	}
	defer body.Close()
	identity, err := io.ReadAll(io.LimitReader(body, 1024))
	return strings.TrimSpace(string(identity)), s.classify(err)
}

// SetIdentity implements content.Store.
func (s *Store) SetIdentity(ctx context.Context, identity string) error {
	return s.putBytes(ctx, s.prefix+identityKey, []byte(identity+"\n"))
}

// Need never fails: a bucket tells that it is full only when written to.
func (s *Store) Need(context.Context, int64) error { return nil }

func uploadContext(ctx context.Context, size int64) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, patience+time.Duration(size/slowest)*time.Second)
}

func (s *Store) putBytes(ctx context.Context, key string, data []byte) error {
	return s.put(ctx, key, bytes.NewReader(data), int64(len(data)), crc32.ChecksumIEEE(data))
}

// put needs a body that can seek, or minio-go does not retry. The server checks
// the CRC, which costs far less than the SHA-256 that it stands in for.
func (s *Store) put(ctx context.Context, key string, body io.ReadSeeker, size int64, checksum uint32) error {
	ctx, cancel := uploadContext(ctx, size)
	defer cancel()
	_, err := s.client.PutObject(ctx, s.bucket, key, body, size, "", "", minio.PutObjectOptions{
		DisableContentSha256: true,
		UserMetadata:         map[string]string{"X-Amz-Checksum-Crc32": base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, checksum))},
	})
	return s.classify(err)
}

// Open implements content.Store.
func (s *Store) Open(ctx context.Context, id deltafile.ObjectID, offset, size int64) (io.ReadCloser, error) {
	if data, fresh := s.recent.get(id); fresh {
		return io.NopCloser(io.NewSectionReader(bytes.NewReader(data), offset, size)), nil
	}
	d := &download{store: s, ctx: ctx, id: id, offset: offset, end: offset + size}
	if err := d.open(); err != nil {
		return nil, err
	}
	return d, nil
}

// Size implements content.Store.
func (s *Store) Size(ctx context.Context, id deltafile.ObjectID) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	info, err := s.client.StatObject(ctx, s.bucket, s.key(id), minio.StatObjectOptions{})
	if code(err) == minio.NoSuchKey {
		return 0, content.Missing(id)
	}
	return info.Size, s.classify(err)
}

// Visited is never so: objects outlive their records by a day.
func (s *Store) Visited() bool { return false }

// Remove implements content.Store.
func (s *Store) Remove(ctx context.Context, id deltafile.ObjectID) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s.recent.drop(id)
	return s.classify(s.client.RemoveObject(ctx, s.bucket, s.key(id), minio.RemoveObjectOptions{}))
}

// List implements content.Store.
func (s *Store) List(ctx context.Context, visit func(content.Object) error) error {
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: s.prefix, Recursive: true}) {
		if object.Err != nil {
			return s.classify(object.Err)
		}
		if id, ours := content.ParseName(strings.TrimPrefix(object.Key, s.prefix)); ours {
			if err := visit(content.Object{ID: id, Size: object.Size, Modified: object.LastModified}); err != nil {
				return err
			}
		}
	}
	return ctx.Err() // a cancelled listing just ends
}

// Tidy implements content.Store.
func (s *Store) Tidy(ctx context.Context) error {
	return s.abortUploads(ctx, time.Now().Add(-staleAfter))
}

func (s *Store) abortUploads(ctx context.Context, begunBefore time.Time) error {
	ctx, cancel := context.WithCancel(ctx)
	uploads := s.client.ListIncompleteUploads(ctx, s.bucket, s.prefix, true)
	defer func() {
		cancel()
		for range uploads { //nolint:revive // the lister ends only once its last message is taken
		}
	}()
	for upload := range uploads {
		err := upload.Err
		if _, ours := content.ParseName(strings.TrimPrefix(upload.Key, s.prefix)); err == nil && ours && upload.Initiated.Before(begunBefore) {
			err = s.client.AbortMultipartUpload(ctx, s.bucket, upload.Key, upload.UploadID)
		}
		if err != nil {
			return s.classify(err)
		}
	}
	return nil
}

func code(err error) string {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return response.Code
}

// classify takes every failure for the store's, wrong credentials too: it is
// nothing that a sender or one file could change, and it passes once it is mended.
func (s *Store) classify(err error) error {
	if err == nil {
		return nil
	}
	if response, _ := errors.AsType[minio.ErrorResponse](err); response.StatusCode == http.StatusInsufficientStorage || strings.Contains(response.Code, "QuotaExceeded") {
		return deltafile.Full.Errorf("the object store is out of space: %w", err)
	}
	// Only the text is kept, lest an io.EOF pass for the end of some content.
	return &deltafile.Outage{What: "the object store", Cause: fmt.Errorf("bucket %s: %s", s.bucket, err.Error())}
}
