package delivery

import (
	"sync/atomic"
	"time"
)

// FakeClock returns a way to move the couriers' time ahead, and ends their
// grace for calls in flight. Call it before Start.
func (s *Service) FakeClock() (skip func(time.Duration) time.Time) {
	s.grace = 0
	var ahead atomic.Int64
	s.now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	return func(by time.Duration) time.Time {
		ahead.Add(int64(by))
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, c := range s.couriers {
			c.changed.Send()
		}
		return s.now()
	}
}

// Memory returns the weight that the couriers hold.
func (s *Service) Memory() int64 { return s.memory.Load() }
