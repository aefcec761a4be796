package store

import "time"

// Waiting returns how many jobs wait for the next batch.
func (s *Store) Waiting() int { return len(s.queue.jobs) }

// Age makes the upload look as if its first object had been written long ago.
func (u *Upload) Age(age time.Duration) { u.exposed = u.exposed.Add(-age) }
