package s3

import (
	"errors"
	"io"
	"os"

	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
)

// S3 wants each part's length first, and a retry wants its bytes again, so a
// part is gathered whole: in memory while all uploads together leave some, and
// on disk beyond that. Memory thus does not grow with the number of senders.
const (
	pageSize = 256 << 10
	maxPages = 72 << 20 / pageSize
)

type page [pageSize]byte

type spools struct {
	dir   string
	pages budget.Pool[page]
}

// spool is one part: its pages, and then its file.
type spool struct {
	pool  *spools
	pages []*page
	file  *os.File
	size  int64
}

func (s *spool) inMemory() int64 { return int64(len(s.pages)) * pageSize }

func (s *spool) write(p []byte) error {
	for len(p) > 0 && s.file == nil {
		if s.size == s.inMemory() {
			next := s.pool.pages.Get(maxPages)
			if next == nil {
				break
			}
			s.pages = append(s.pages, next)
		}
		n := copy(s.pages[s.size/pageSize][s.size%pageSize:], p)
		s.size, p = s.size+int64(n), p[n:]
	}
	if len(p) == 0 {
		return nil
	}
	err := s.spill(p)
	if disk.IsFull(err) {
		return deltafile.Unavailable.Errorf("too many large uploads are under way; try again shortly")
	}
	return err
}

func (s *spool) spill(p []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.pool.dir, "spool-"); err != nil {
			return err
		}
		// Without a name, it goes with the process however that ends.
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	n, err := s.file.Write(p)
	s.size += int64(n)
	return err
}

// ReadAt relies on io.SectionReader to stay within the size.
func (s *spool) ReadAt(p []byte, at int64) (n int, err error) {
	for ; n < len(p) && at < s.inMemory(); at = at - at%pageSize + pageSize {
		n += copy(p[n:], s.pages[at/pageSize][at%pageSize:])
	}
	if n == len(p) {
		return n, nil
	}
	read, err := s.file.ReadAt(p[n:], at-s.inMemory())
	return n + read, err
}

func (s *spool) reader() *io.SectionReader { return io.NewSectionReader(s, 0, s.size) }

// release ends the spool, with the outcome of its upload. After a failure the
// transport may still be reading the pages, so they are not lent again.
func (s *spool) release(outcome error) error {
	if outcome == nil {
		s.pool.pages.Put(s.pages...)
	} else {
		s.pool.pages.Forget(len(s.pages))
	}
	if s.file == nil {
		return outcome
	}
	return errors.Join(outcome, s.file.Close())
}
