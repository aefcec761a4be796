package s3

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"hash/crc32"
	"io"

	"github.com/minio/minio-go/v7"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// S3 takes 10,000 parts of up to 5 GiB. Doubling them every 1,250 reaches 10 TiB.
const (
	firstPartSize = 32 << 20
	doubleEvery   = 1250
	maxParts      = 10_000
)

// writer sends a small object with one PUT, and a large one in parts, each
// while the next is being filled.
type writer struct {
	store *Store
	ctx   context.Context
	id    deltafile.ObjectID

	filling  *spool
	checksum uint32 // of all that was written

	uploadID string
	parts    []minio.CompletePart
	started  int
	sending  chan error
}

// Create implements content.Store.
func (s *Store) Create(ctx context.Context, id deltafile.ObjectID) (content.Writer, error) {
	return &writer{store: s, ctx: ctx, id: id, filling: &spool{pool: &s.spools}}, nil
}

// CreateCopy implements content.Store.
func (s *Store) CreateCopy(ctx context.Context, id deltafile.ObjectID) (content.Writer, error) {
	return s.Create(ctx, id)
}

func (w *writer) Write(p []byte) (int, error) {
	w.checksum = crc32.Update(w.checksum, crc32.IEEETable, p)
	for rest := p; len(rest) > 0; {
		room := int64(firstPartSize)<<(w.started/doubleEvery) - w.filling.size
		if room == 0 {
			if err := w.startPart(); err != nil {
				return 0, err
			}
			continue
		}
		n := min(room, int64(len(rest)))
		if err := w.filling.write(rest[:n]); err != nil {
			return 0, err
		}
		rest = rest[n:]
	}
	return len(p), nil
}

func (w *writer) startPart() (err error) {
	if err := w.awaitPart(); err != nil {
		return err
	}
	if w.started == maxParts {
		return deltafile.TooLarge.Errorf("the file is larger than one object in S3 can be")
	}
	if w.uploadID == "" {
		ctx, cancel := context.WithTimeout(w.ctx, patience)
		defer cancel()
		if w.uploadID, err = w.store.client.NewMultipartUpload(ctx, w.store.bucket, w.store.key(w.id), minio.PutObjectOptions{}); err != nil {
			return w.store.classify(err)
		}
	}
	part, done := w.filling, make(chan error, 1)
	w.filling, w.sending, w.started = &spool{pool: &w.store.spools}, done, w.started+1
	go func() { done <- part.release(w.sendPart(part)) }()
	return nil
}

// sendPart uses MD5, the one check of a part that every S3 server makes.
func (w *writer) sendPart(part *spool) error {
	digest := md5.New()
	if _, err := io.Copy(digest, part.reader()); err != nil {
		return err
	}
	ctx, cancel := uploadContext(w.ctx, part.size)
	defer cancel()
	number := len(w.parts) + 1
	sent, err := w.store.client.PutObjectPart(ctx, w.store.bucket, w.store.key(w.id), w.uploadID, number, part.reader(), part.size,
		minio.PutObjectPartOptions{Md5Base64: base64.StdEncoding.EncodeToString(digest.Sum(nil)), DisableContentSha256: true})
	w.parts = append(w.parts, minio.CompletePart{PartNumber: number, ETag: sent.ETag})
	return w.store.classify(err)
}

func (w *writer) awaitPart() (err error) {
	if w.sending != nil {
		err, w.sending = <-w.sending, nil
	}
	return err
}

func (w *writer) Commit() error {
	if w.uploadID == "" {
		return w.filling.release(w.store.put(w.ctx, w.store.key(w.id), w.filling.reader(), w.filling.size, w.checksum))
	}
	err := w.startPart()
	if err == nil {
		err = w.awaitPart()
	}
	if err == nil {
		// Joining the parts can take a server minutes.
		ctx, cancel := context.WithTimeout(w.ctx, 60*patience)
		defer cancel()
		_, err = w.store.client.CompleteMultipartUpload(ctx, w.store.bucket, w.store.key(w.id), w.uploadID, w.parts, minio.PutObjectOptions{})
		err = w.store.classify(err)
	}
	if err != nil {
		return errors.Join(err, w.Abort())
	}
	return nil
}

func (w *writer) Abort() error {
	_ = w.awaitPart() // it no longer matters how that went
	err := w.filling.release(nil)
	if w.uploadID == "" {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), patience)
	defer cancel()
	return errors.Join(err, w.store.classify(w.store.client.AbortMultipartUpload(ctx, w.store.bucket, w.store.key(w.id), w.uploadID)))
}
