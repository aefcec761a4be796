package terminal

import (
	"fmt"
	"os"
	"sync"
	"time"
)

// lineEvery spaces the lines of a step in a log.
const lineEvery = 5 * time.Second

// Steps shows long work step by step on standard error: as a bar on a terminal,
// and otherwise as a line now and then, for the log of a Job.
type Steps struct {
	bar *Progress
}

// Begin ends the previous step. advance is safe for concurrent use.
func (s *Steps) Begin(label string, total int64, inBytes bool) (advance func(int64)) {
	s.End()
	if s.bar = NewProgress(label, inBytes); s.bar.Shown() {
		s.bar.Expect(total)
		return s.bar.Advance
	}
	fmt.Fprintf(os.Stderr, "%s\n", label)
	var mu sync.Mutex
	done, began, said := int64(0), time.Now(), time.Now()
	return func(n int64) {
		mu.Lock()
		defer mu.Unlock()
		if done += n; time.Since(said) < lineEvery {
			return
		}
		if said = time.Now(); inBytes {
			fmt.Fprintf(os.Stderr, "%s:%s\n", label, describe(done, total, time.Since(began)))
		} else {
			fmt.Fprintf(os.Stderr, "%s: %d of %d\n", label, done, total)
		}
	}
}

// End takes the last step off the screen.
func (s *Steps) End() {
	if s.bar != nil {
		s.bar.End()
		s.bar = nil
	}
}
