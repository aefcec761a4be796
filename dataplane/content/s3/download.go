package s3

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// download reads a range. It picks up where a connection broke, as one may
// when a slow reader leaves it idle.
type download struct {
	store       *Store
	ctx         context.Context
	id          deltafile.ObjectID
	offset, end int64

	body     io.ReadCloser
	cancel   context.CancelFunc
	watchdog *time.Timer
	openedAt int64
}

func (d *download) open() error {
	var options minio.GetObjectOptions
	if err := options.SetRange(d.offset, d.end-1); err != nil {
		return err
	}
	var ctx context.Context
	ctx, d.cancel = context.WithCancel(d.ctx)
	d.body, d.openedAt, d.watchdog = http.NoBody, d.offset, time.AfterFunc(patience, d.cancel)
	defer d.watchdog.Stop()
	// Core's GetObject, unlike Client's, makes its one request at once.
	body, _, _, err := d.store.client.GetObject(ctx, d.store.bucket, d.store.key(d.id), options)
	if err == nil {
		d.body = body
		return nil
	}
	d.cancel()
	switch code(err) {
	case minio.InvalidRange:
		return nil // the object ends before the range
	case minio.NoSuchKey:
		return content.Missing(d.id)
	}
	return d.store.classify(err)
}

func (d *download) Read(p []byte) (int, error) {
	d.watchdog.Reset(patience)
	n, err := d.body.Read(p)
	d.watchdog.Stop()
	d.offset += int64(n)
	if err == nil || err == io.EOF {
		return n, err
	}
	if d.offset == d.openedAt || d.offset == d.end || d.ctx.Err() != nil {
		return n, d.store.classify(err)
	}
	_ = d.Close() // it is broken already
	return n, d.open()
}

func (d *download) Close() error {
	defer d.cancel()
	return d.body.Close()
}
