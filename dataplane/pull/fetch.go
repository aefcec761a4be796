package pull

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/httpserve"
	"github.com/deltagate/deltagate/dataplane/ingest"
)

// The memory into which small originals are read ahead: that of all runs, and of one.
const (
	allReadAhead               = 32 << 20
	minReadAhead, maxReadAhead = 128 << 10, 4 << 20
	// maxUnanswered spares a run from waiting out a dead server for each object in turn.
	maxUnanswered = 64
)

// unanswered marks the failure of a server, and not of one original.
type unanswered struct{ error }

func isUnanswered(err error) bool {
	_, is := errors.AsType[unanswered](err)
	return is
}

// fetchAll takes originals in their order. A small one is read whole first, so
// that its failure leaves the shipment intact; a large one ships alone.
func (p *pass) fetchAll(ctx context.Context, originals []*original, memory *budget.Share) error {
	for len(originals) > 0 {
		allowed := p.ingest.Allowance(p.source, originals[0].size)
		if allowed.Wait > 0 {
			if err := errors.Join(p.ship(ctx), p.awaitRate(ctx, originals[0].size)); err != nil {
				return err
			}
		}
		room := min(max(allReadAhead/p.active.Load(), minReadAhead), maxReadAhead)
		count, size := 0, int64(0)
		for _, o := range originals {
			if o.size > room/4 || size+o.size > room || count > 0 && (float64(count+1) > allowed.Files || float64(size+o.size) > allowed.Bytes) {
				break
			}
			count, size = count+1, size+o.size
		}
		err := memory.Reuse(int(size))
		if err == nil && count > 0 {
			err = p.fetchSmall(ctx, originals[:count], size)
		} else if err == nil {
			err = p.fetchLarge(ctx, originals[0])
		}
		if err != nil {
			return err
		}
		originals = originals[max(count, 1):]
	}
	return ctx.Err()
}

func (p *pass) fetchSmall(ctx context.Context, originals []*original, size int64) error {
	if int64(len(p.buffer)) < size {
		p.buffer = make([]byte, size)
	}
	contents, failures, free := make([][]byte, len(originals)), make([]error, len(originals)), p.buffer
	for i, o := range originals {
		contents[i], free = free[:o.size], free[o.size:]
	}
	var next, silent atomic.Int64
	var readers sync.WaitGroup
	for range min(p.readers, len(originals)) {
		readers.Go(func() {
			for ctx.Err() == nil && silent.Load() < maxUnanswered {
				i := int(next.Add(1)) - 1
				if i >= len(originals) {
					return
				}
				failures[i] = p.readWhole(ctx, originals[i], contents[i])
				if isUnanswered(failures[i]) {
					silent.Add(1)
				}
			}
		})
	}
	readers.Wait()
	read := min(int(next.Load()), len(originals))
	var body bytes.Reader
	for i, o := range originals[:read] {
		err := failures[i]
		if err == nil {
			body.Reset(contents[i])
			err = p.addSmall(ctx, o, &body, o.version(xxhash.Sum64(contents[i])))
		} else {
			err = p.unreadable(ctx, o, err)
		}
		if err != nil {
			return err
		}
	}
	if read < len(originals) && ctx.Err() == nil {
		return p.fetchSmall(ctx, originals[read:], size)
	}
	return ctx.Err()
}

func (p *pass) readWhole(ctx context.Context, o *original, content []byte) error {
	body, err := p.from.open(ctx, o)
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err := io.ReadFull(body, content); err != nil {
		return err
	}
	// Only the end vouches for the content.
	extra, err := io.Copy(io.Discard, io.LimitReader(body, 1))
	if extra > 0 {
		return errChanged
	}
	return err
}

func (p *pass) addSmall(ctx context.Context, o *original, body io.Reader, version int64) error {
	p.unanswered = 0
	s := p.shipment(ctx)
	if o.known == nil || o.known.Version != version {
		if err := s.batch.Add(p.describe(o, body)); refusesFile(err) {
			p.problems.add(o.path, err)
			return nil
		} else if err != nil {
			p.discard()
			return err
		}
		s.bytes += o.size
	}
	s.note(o, version)
	return p.shipIfFull(ctx)
}

func (p *pass) fetchLarge(ctx context.Context, o *original) error {
	if err := p.ship(ctx); err != nil {
		return err
	}
	source, err := p.from.open(ctx, o)
	if err != nil {
		return p.unreadable(ctx, o, err)
	}
	defer source.Close()
	body := &hashingReader{source: source, hash: xxhash.New()}
	err = p.shipment(ctx).batch.Add(p.describe(o, body))
	version := o.version(body.hash.Sum64())
	if err != nil || o.known != nil && o.known.Version == version {
		p.discard()
	}
	switch {
	case body.failure != nil:
		return p.unreadable(ctx, o, body.failure)
	case refusesFile(err), errors.Is(err, deltafile.Full): // smaller files may still fit
		p.problems.add(o.path, err)
		return nil
	case err != nil:
		return err
	}
	p.unanswered = 0
	p.shipment(ctx).note(o, version)
	return p.ship(ctx)
}

// refusesFile reports whether err is about one file, such as its name or size.
func refusesFile(err error) bool {
	return errors.Is(err, deltafile.Invalid) || errors.Is(err, deltafile.TooLarge)
}

// unreadable notes why an original could not be read, and fails if the run cannot go on.
func (p *pass) unreadable(ctx context.Context, o *original, err error) error {
	if isUnanswered(err) {
		if p.unanswered++; p.unanswered == maxUnanswered {
			return fmt.Errorf("%d objects in a row could not be fetched: %w", maxUnanswered, err)
		}
	}
	if !p.retried && errors.Is(err, errChanged) {
		p.changed = true
	} else {
		p.problems.add(o.path, err)
	}
	return ctx.Err()
}

func (p *pass) describe(o *original, body io.Reader) *ingest.Fetched {
	name := pathText(o.path)
	if o.mediaType == "" {
		o.mediaType = mediaTypeOf(name)
	}
	return &ingest.Fetched{
		Name: name, MediaType: o.mediaType, Metadata: map[string]string{originKey: p.from.address(name)},
		Body: body, Size: o.size,
	}
}

// pathText decodes each element alone, since different programs may have named them.
func pathText(path string) string {
	if utf8.ValidString(path) {
		return path
	}
	elements := strings.Split(path, "/")
	for i, element := range elements {
		elements[i] = httpserve.Text(element)
	}
	return strings.Join(elements, "/")
}

// hashingReader also keeps its source's failure apart from the store's.
type hashingReader struct {
	source  io.Reader
	hash    *xxhash.Digest
	failure error
}

func (h *hashingReader) Read(p []byte) (int, error) {
	n, err := h.source.Read(p)
	_, _ = h.hash.Write(p[:n]) // a hash takes everything
	if err != nil && err != io.EOF {
		h.failure = err
	}
	return n, err
}
