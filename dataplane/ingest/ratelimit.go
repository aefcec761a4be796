package ingest

import (
	"io"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// lookAhead is how much more of a refused stream is read, to learn its cost.
const lookAhead = 1 << 20

// overLimit ends a request that its source's rate limit does not admit.
type overLimit struct {
	source *source
	// total is what the whole request would cost, or more.
	total cost
}

func (o *overLimit) Error() string { return "over the rate limit" }

// refusal is for when the request's tokens are back in the bucket.
func (o *overLimit) refusal() error {
	limiter := o.source.limiter
	return &deltafile.Later{
		Wait:  limiter.wait(o.total),
		Cause: deltafile.Limited.Errorf("the data source %q is over its rateLimit of %s on this replica", o.source.Name, describeLimit(limiter.limit)),
	}
}

func describeLimit(limit bundle.RateLimit) string {
	files, bytes := humanize.FtoaWithDigits(limit.Files, 2)+" files", humanize.IBytes(uint64(limit.Bytes))
	switch per := " per " + limit.Per.String(); {
	case limit.Bytes == 0:
		return files + per
	case limit.Files == 0:
		return bytes + per
	default:
		return files + " and " + bytes + per
	}
}

// measureRest adds the FlowFiles that follow one of the given size. A short
// stream so gets its exact wait; a long one waits for a full bucket.
func (o *overLimit) measureRest(stream *meteredStream, size int64) {
	const perHeader = 256
	for read := int64(0); size <= lookAhead-read; {
		read += size + perHeader
		header, err := stream.Next()
		if err == io.EOF {
			return
		} else if err != nil {
			break
		}
		size = header.Size
		o.total[inFiles]++
		o.total[inBytes] += float64(size)
	}
	o.total = cost{unknown, unknown}
}

// pay charges one file to its source's rate limit, and returns the body to read
// in its place, which pays as it goes if the size is unknown.
func (in *intake) pay(src *source, body io.Reader, size int64) (io.Reader, error) {
	t := in.tabs[src]
	if t == nil {
		if in.tabs == nil {
			in.tabs = map[*source]*tab{}
		}
		t = &tab{limiter: src.limiter, credit: [...]bool{in.onCredit, in.onCredit}}
		in.tabs[src] = t
	}
	charge := func(c cost) error {
		if in.repeat || t.take(c) || in.isRepeat(src) {
			return nil
		}
		total := cost{inFiles: t.spent[inFiles] + c[inFiles], inBytes: t.spent[inBytes] + c[inBytes]}
		if size < 0 {
			total[inBytes] = unknown
		}
		return &overLimit{source: src, total: total}
	}
	if size < 0 {
		body = &payingReader{body: body, charge: charge}
	}
	return body, charge(cost{inFiles: 1, inBytes: float64(max(size, 0))})
}

// isRepeat looks whether the request's key has been answered before. A repeat
// stores nothing, so its sender need not wait for the answer that it missed.
func (in *intake) isRepeat(src *source) bool {
	if in.request.IdempotencyKey == "" {
		return false
	}
	if len(in.sourceOf) > 0 {
		src = in.sourceOf[0]
	}
	earlier, _ := in.catalog.Receipts(in.ctx, [][]byte{in.receiptKey(src.Name)}, time.Now()) // if in doubt, the limit holds
	in.repeat = len(earlier) > 0
	return in.repeat
}

// refund gives back what a request has paid for files that were not stored.
func (in *intake) refund() {
	for _, t := range in.tabs {
		t.refund()
	}
}

type payingReader struct {
	body   io.Reader
	charge func(cost) error
}

func (p *payingReader) Read(buffer []byte) (int, error) {
	n, err := p.body.Read(buffer)
	if n > 0 {
		if err := p.charge(cost{inBytes: float64(n)}); err != nil {
			return 0, err
		}
	}
	return n, err
}
