package status

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// slowCount takes ten seconds of work, and yields how many counts have begun.
func slowCount() *paced[int] {
	counts := 0
	return &paced[int]{count: func(_ context.Context, rest func()) (int, error) {
		counts++
		for range 1000 {
			time.Sleep(10 * time.Millisecond)
			rest()
		}
		return counts, nil
	}}
}

func TestALongCountRestsUnlessSomeoneWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := slowCount()
		took := func(want int, obtain func() (*counted[int], error)) time.Duration {
			t.Helper()
			start := time.Now()
			if c, err := obtain(); err != nil || c.value != want || c.cost != 10*time.Second {
				t.Fatalf("got %+v, %v; want count %d", c, err, want)
			}
			return time.Since(start)
		}
		get := func() (*counted[int], error) { return p.get(t.Context()) }
		refresh := func() (*counted[int], error) { return p.refresh(t.Context(), time.Second) }

		if d := took(1, refresh); d < 90*time.Second || d > 100*time.Second {
			t.Errorf("in the background it took %v", d)
		}
		if d := took(1, get) + took(1, refresh); d != 0 {
			t.Errorf("reusing it took %v", d)
		}
		p.outdate()
		time.Sleep(time.Millisecond)
		if d := took(2, get); d != 10*time.Second {
			t.Errorf("for a caller it took %v", d)
		}
	})
}
