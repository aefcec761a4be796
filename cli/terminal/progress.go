package terminal

import (
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/deltagate/deltagate/text/display"
)

// Progress shows the bytes of a transfer on standard error, if that is a
// terminal. It is safe for concurrent use.
type Progress struct {
	// Stdout and Stderr keep whole lines clear of the bar.
	Stdout, Stderr io.Writer

	bars  *mpb.Progress
	bar   *mpb.Bar
	total atomic.Int64
}

// NewProgress starts a bar, unless it is not wanted. End it before writing past Stdout and Stderr.
func NewProgress(label string, wanted bool) *Progress {
	p := &Progress{Stdout: os.Stdout, Stderr: os.Stderr}
	if !wanted || !Is(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return p
	}
	began := time.Now()
	p.bars = mpb.New(mpb.WithOutput(os.Stderr))
	filler := mpb.BarStyle().Build()
	// Adding fails only after End.
	p.bar, _ = p.bars.Add(0,
		mpb.BarFillerFunc(func(w io.Writer, s decor.Statistics) error {
			if s.Total = p.total.Load(); s.Total == 0 {
				return nil
			}
			s.Current = min(s.Current, s.Total)
			return filler.Fill(w, s)
		}),
		mpb.PrependDecorators(decor.Name(label+" ")),
		mpb.AppendDecorators(decor.Any(func(s decor.Statistics) string { return describe(s.Current, p.total.Load(), time.Since(began)) })),
	)
	p.Stderr = p.bars
	if Is(os.Stdout) {
		p.Stdout = p.bars
	}
	return p
}

func describe(done, total int64, elapsed time.Duration) string {
	rate := float64(done) / max(elapsed.Seconds(), 0.001)
	if done == 0 || done > total {
		return " " + display.Size(done) + ", " + display.Size(int64(rate)) + "/s"
	}
	left := time.Duration(float64(total-done)/rate) * time.Second
	return " " + display.Size(done) + " of " + display.Size(total) + ", " + display.Size(int64(rate)) + "/s, " + left.String() + " left"
}

// Shown reports whether there is a bar.
func (p *Progress) Shown() bool { return p.bar != nil }

// Expect adds to the bytes that are due. Until then only the count and the rate show.
func (p *Progress) Expect(bytes int64) { p.total.Add(max(bytes, 0)) }

// Advance adds to the bytes that are done; it is negative for those to do again.
func (p *Progress) Advance(bytes int64) {
	if p.Shown() {
		p.bar.IncrInt64(bytes)
	}
}

// Write advances by len(data), for use with io.TeeReader and io.MultiWriter.
func (p *Progress) Write(data []byte) (int, error) {
	p.Advance(int64(len(data)))
	return len(data), nil
}

// End takes the bar off the screen.
func (p *Progress) End() {
	if p.Shown() {
		p.bar.Abort(true)
		p.bars.Wait()
	}
}
