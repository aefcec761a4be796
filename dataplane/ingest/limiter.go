package ingest

import (
	"math"
	"sync"
	"time"

	"github.com/deltagate/deltagate/bundle"
)

// cost is an amount of what a rate limit counts.
type cost [2]float64

// The indexes of a cost.
const (
	inFiles = iota
	inBytes
)

// unknown is a cost that may be anything.
const unknown = math.MaxFloat64

// limiter is a token bucket for files and one for bytes, each holding one
// period's worth. x/time/rate has neither debt nor full refunds.
type limiter struct {
	limit bundle.RateLimit
	// burst is zero for what is not limited.
	burst cost

	mu     sync.Mutex
	tokens cost
	filled time.Time
}

func newLimiter(limit bundle.RateLimit) *limiter {
	burst := cost{inFiles: limit.Files, inBytes: limit.Bytes}
	return &limiter{limit: limit, burst: burst, tokens: burst, filled: time.Now()}
}

// lock also adds the tokens that have come due.
func (l *limiter) lock() {
	l.mu.Lock()
	now := time.Now()
	periods := float64(now.Sub(l.filled)) / float64(l.limit.Per)
	for i, burst := range l.burst {
		l.tokens[i] = min(burst, l.tokens[i]+periods*burst)
	}
	l.filled = now
}

// wait returns how long it is until a request of this cost would be admitted.
func (l *limiter) wait(c cost) time.Duration {
	l.lock()
	defer l.mu.Unlock()
	var periods float64
	for i, burst := range l.burst {
		if burst > 0 {
			periods = max(periods, (min(c[i], burst)-l.tokens[i])/burst)
		}
	}
	const longest = 1 << 62 // more would overflow
	return time.Duration(min(math.Ceil(periods*float64(l.limit.Per)), longest))
}

func (l *limiter) left() cost {
	l.lock()
	defer l.mu.Unlock()
	left := l.tokens
	for i, burst := range l.burst {
		if burst == 0 {
			left[i] = unknown
		}
	}
	return left
}

// tab is what one request has taken from a limiter. It pays as it learns its
// size. Once it has met a full bucket it may run into debt, or a request
// larger than the bucket could never come in.
type tab struct {
	limiter *limiter
	spent   cost
	credit  [len(cost{})]bool
}

// take pays c, or nothing and reports false.
func (t *tab) take(c cost) bool {
	l := t.limiter
	l.lock()
	defer l.mu.Unlock()
	for i, burst := range l.burst {
		t.credit[i] = t.credit[i] || burst == 0 || l.tokens[i]+t.spent[i] >= burst
		if !t.credit[i] && l.tokens[i] < c[i] {
			return false
		}
	}
	for i := range c {
		l.tokens[i] -= c[i]
		t.spent[i] += c[i]
	}
	return true
}

func (t *tab) refund() {
	l := t.limiter
	l.lock()
	defer l.mu.Unlock()
	for i, burst := range l.burst {
		l.tokens[i] = min(burst, l.tokens[i]+t.spent[i])
	}
	t.spent = cost{}
}
