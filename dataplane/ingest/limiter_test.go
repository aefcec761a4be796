package ingest

import (
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/bundle"
)

func TestTheWaitIsTrueAndTheRateHolds(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		limit := bundle.RateLimit{Files: rapid.Float64Range(0.3, 50).Draw(r, "files"), Bytes: rapid.Float64Range(1, 5000).Draw(r, "bytes"), Per: time.Minute}
		requests := rapid.SliceOf(rapid.SliceOfN(rapid.IntRange(0, 300), 1, 20)).Draw(r, "requests")
		rapid.SyncTest(r, func(r *rapid.T) {
			l, start := newLimiter(limit), time.Now()
			send := func(sizes []int) (total cost, admitted bool) {
				paid := &tab{limiter: l}
				admitted = true
				for _, size := range sizes {
					admitted = admitted && paid.take(cost{1, float64(size)})
					total = cost{total[inFiles] + 1, total[inBytes] + float64(size)}
				}
				if !admitted {
					paid.refund()
				}
				return total, admitted
			}
			var before cost
			for _, sizes := range requests {
				total, admitted := send(sizes)
				if !admitted {
					wait := l.wait(total)
					if time.Sleep(wait - time.Millisecond); wait > time.Millisecond {
						if _, early := send(sizes); early {
							r.Fatalf("%v came in before its wait of %v", sizes, wait)
						}
					}
					time.Sleep(2 * time.Millisecond)
					if _, admitted = send(sizes); !admitted {
						r.Fatalf("%v was refused after its wait of %v", sizes, wait)
					}
				}
				for i, burst := range l.burst {
					if allowed := burst * (1.0001 + time.Since(start).Minutes()); before[i]+min(total[i], burst) > allowed {
						r.Fatalf("%v came in after %v, where %v were allowed", total, before, allowed)
					}
					before[i] += total[i]
				}
			}
		})
	})
}

func TestARefundNeverOverfillsTheBucket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(bundle.RateLimit{Files: 2, Per: time.Second})
		slow := &tab{limiter: l}
		slow.take(cost{2, 1 << 40})
		time.Sleep(time.Hour)
		slow.refund()
		for i := range 3 {
			if admitted := (&tab{limiter: l}).take(cost{1, 1 << 40}); admitted != (i < 2) {
				t.Errorf("request %d: admitted is %v", i, admitted)
			}
		}
	})
}
