package store

// Waiting returns how many jobs wait for the next batch.
func (s *Store) Waiting() int { return len(s.jobs) }
