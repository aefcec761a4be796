package disk

import (
	"io"
	"sync"
	"sync/atomic"
)

// A few uploads at a time get a large buffer and write past the page cache,
// which doubles their speed and keeps other files cached. The rest make do
// with a small one, so that memory does not grow with the number of senders.
const (
	// LargeBuffer is the capacity of the buffers that suit direct writes.
	LargeBuffer  = 1 << 20
	largeBuffers = 24
	smallBuffer  = 16 << 10

	// minDirect is the least that is worth waiting for the disk.
	minDirect = 256 << 10
	// syncStep keeps a huge file's last sync short enough not to look like a stall.
	syncStep = 256 << 20
)

// Buffers lends write buffers. Its zero value is ready, and safe for concurrent use.
type Buffers struct {
	lent atomic.Int32
	idle sync.Pool
}

// Get returns an empty buffer, to be given back with Put.
func (p *Buffers) Get() []byte {
	if p.lent.Add(1) > largeBuffers {
		p.lent.Add(-1)
		return make([]byte, 0, smallBuffer)
	}
	if buffer, ok := p.idle.Get().(*[]byte); ok {
		return (*buffer)[:0]
	}
	return AlignedBuffer(LargeBuffer)
}

// Put takes a buffer back.
func (p *Buffers) Put(buffer []byte) {
	if cap(buffer) == LargeBuffer {
		p.idle.Put(&buffer)
		p.lent.Add(-1)
	}
}

// Stream fills a new file of any size, and stops at the reserve of free space.
type Stream struct {
	// UseReserve lets it go on until the volume is full.
	UseReserve bool

	dir    *Dir
	file   *File
	buffer []byte
	cached int // bytes in the page cache since the last sync
}

// Stream writes to the empty file through a buffer from Buffers. End it with Flush.
func (d *Dir) Stream(file *File, buffer []byte) *Stream {
	return &Stream{dir: d, file: file, buffer: buffer}
}

// Write appends p.
func (s *Stream) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := copy(s.room(), rest)
		if err := s.advance(n); err != nil {
			return 0, err
		}
		rest = rest[n:]
	}
	return len(p), nil
}

// ReadFrom appends all that source holds, without a copy.
func (s *Stream) ReadFrom(source io.Reader) (total int64, err error) {
	for err == nil {
		var n int
		n, err = source.Read(s.room())
		total += int64(n)
		if failed := s.advance(n); failed != nil {
			return total, failed
		}
	}
	if err == io.EOF {
		err = nil
	}
	return total, err
}

func (s *Stream) room() []byte { return s.buffer[len(s.buffer):cap(s.buffer)] }

func (s *Stream) advance(n int) error {
	if s.buffer = s.buffer[:len(s.buffer)+n]; len(s.buffer) < cap(s.buffer) {
		return nil
	}
	return s.Flush()
}

// Flush writes what the buffer holds, but does not make it durable.
func (s *Stream) Flush() error {
	data := s.buffer
	s.buffer = s.buffer[:0]
	if err := s.dir.Need(int64(len(data))); err != nil && !s.UseReserve {
		return err
	}
	if len(data) >= minDirect && s.file.SetDirect(true) {
		n, err := s.file.Write(data[:len(data)-len(data)%DirectAlignment])
		s.file.SetDirect(false)
		if data = data[n:]; err != nil || len(data) == 0 {
			return err
		}
	}
	_, err := s.file.Write(data)
	if s.cached += len(data); err == nil && s.cached >= syncStep {
		s.cached, err = 0, s.file.SyncData()
	}
	return err
}
