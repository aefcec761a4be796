package egresssink

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/deltagate/deltagate/dataplane/disk"
)

// A journal is a series of records: a length, a CRC-32C, and that many bytes,
// of which the first is the kind. It ends at the first record that is not whole.
const (
	recordHeader = 8
	maxRecord    = 2*inlineLimit + 8*maxNameBytes

	// kindEntry is a file to publish.
	kindEntry = 'F'
	// kindPublished says that the entries above were published into the page
	// cache that it names.
	kindPublished = 'P'

	journalChunk = 256 << 10
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errUnknownRecord = errors.New("it holds a record that this release does not know")
)

// journal is one journal file. It must stay until all its entries are synced.
type journal struct {
	name    string
	file    *disk.File // nil once sealed
	started time.Time
	entries int
	bytes   int
	staged  []string // files that its entries name
	buffer  []byte
}

// append writes the entries and makes them durable. After an error the journal must be sealed.
func (j *journal) append(entries []*entry) error {
	for i, e := range entries {
		j.buffer = appendEntry(j.buffer, e)
		if len(j.buffer) >= journalChunk || i == len(entries)-1 {
			if err := j.flush(); err != nil {
				return err
			}
		}
	}
	j.entries += len(entries)
	return j.file.SyncData()
}

// markPublished needs no sync, since the mark means nothing once the cache is lost.
func (j *journal) markPublished(cacheID string) error {
	j.buffer = endRecord(append(beginRecord(j.buffer, kindPublished), cacheID...), 0)
	return j.flush()
}

func (j *journal) flush() error {
	n, err := j.file.Write(j.buffer)
	j.bytes += n
	j.buffer = j.buffer[:0]
	return err
}

func beginRecord(buffer []byte, kind byte) []byte {
	return append(append(buffer, make([]byte, recordHeader)...), kind)
}

func endRecord(buffer []byte, start int) []byte {
	body := buffer[start+recordHeader:]
	binary.BigEndian.PutUint32(buffer[start:], uint32(len(body)))
	binary.BigEndian.PutUint32(buffer[start+4:], crc32.Checksum(body, castagnoli))
	return buffer
}

func appendEntry(buffer []byte, e *entry) []byte {
	start := len(buffer)
	buffer = binary.BigEndian.AppendUint64(beginRecord(buffer, kindEntry), uint64(e.accepted.UnixNano()))
	for _, text := range e.texts() {
		buffer = appendField(buffer, *text)
	}
	return endRecord(appendField(appendField(buffer, e.content.data), e.metadata.data), start)
}

func (e *entry) texts() [6]*string {
	return [...]*string{&e.flow, &e.name, &e.path, &e.method, &e.content.staged, &e.metadata.staged}
}

func appendField[T string | []byte](buffer []byte, field T) []byte {
	return append(binary.BigEndian.AppendUint32(buffer, uint32(len(field))), field...)
}

func parseEntry(body []byte) (*entry, error) {
	if len(body) < 8 {
		return nil, errUnknownRecord
	}
	e := &entry{accepted: time.Unix(0, int64(binary.BigEndian.Uint64(body)))}
	body = body[8:]
	var fields [8][]byte
	for i := range fields {
		if len(body) < 4 || int64(binary.BigEndian.Uint32(body)) > int64(len(body)-4) {
			return nil, errUnknownRecord
		}
		end := 4 + int(binary.BigEndian.Uint32(body))
		fields[i], body = body[4:end], body[end:]
	}
	for i, text := range e.texts() {
		*text = string(fields[i])
	}
	e.content.data, e.metadata.data = fields[6], fields[7]
	if !e.confined() {
		return nil, errUnknownRecord
	}
	return e, nil
}

// confined reports whether an entry's names stay inside the sink. Whoever
// shares the volume can write a journal.
func (e *entry) confined() bool {
	return fs.ValidPath(e.path) && (&File{Flow: e.flow, Name: e.name}).check() == nil &&
		!strings.Contains(e.method+e.content.staged+e.metadata.staged, "/")
}

// readJournal reports each record in turn. An entry's data is valid only during its call.
func readJournal(file io.Reader, onEntry func(*entry) error, onPublished func(cacheID string)) error {
	reader := bufio.NewReaderSize(file, recordHeader+maxRecord)
	for {
		header, err := reader.Peek(recordHeader)
		if err != nil {
			return unlessEOF(err)
		}
		length, sum := binary.BigEndian.Uint32(header), binary.BigEndian.Uint32(header[4:])
		if length == 0 || length > maxRecord {
			return nil
		}
		record, err := reader.Peek(recordHeader + int(length))
		if err != nil || crc32.Checksum(record[recordHeader:], castagnoli) != sum {
			return unlessEOF(err)
		}
		switch body := record[recordHeader+1:]; record[recordHeader] {
		case kindEntry:
			var e *entry
			if e, err = parseEntry(body); err == nil {
				err = onEntry(e)
			}
		case kindPublished:
			onPublished(string(body))
		default:
			err = errUnknownRecord
		}
		if err != nil {
			return err
		}
		_, _ = reader.Discard(len(record)) // it is all in the buffer
	}
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
