// Package content is the seam behind which bytes are kept, and the checksummed
// form in which they lie there.
package content

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"time"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// ErrDamaged means that stored content is missing, cut short or altered.
var ErrDamaged = errors.New("stored content is damaged")

// Store keeps objects, and is safe for concurrent use. A write that lacks room
// fails with deltafile.Full, and a store that is away with a deltafile.Outage.
// Every implementation passes contenttest.Run.
type Store interface {
	// Identity returns what SetIdentity stored, or "".
	Identity(ctx context.Context) (string, error)
	// SetIdentity durably ties the store to a catalog.
	SetIdentity(ctx context.Context, identity string) error

	// Need fails unless size more bytes leave the reserve of free space untouched.
	Need(ctx context.Context, size int64) error
	// Create starts an object that is streamed, and stops it at the reserve.
	Create(ctx context.Context, id deltafile.ObjectID) (Writer, error)
	// CreateCopy is Create for an object that will free a larger one, and so may use the reserve.
	CreateCopy(ctx context.Context, id deltafile.ObjectID) (Writer, error)
	// CreatePack starts an object that takes batches of small contents.
	CreatePack(ctx context.Context, id deltafile.ObjectID) (Pack, error)
	// Open reads up to size bytes from offset. A missing object is ErrDamaged.
	Open(ctx context.Context, id deltafile.ObjectID, offset, size int64) (io.ReadCloser, error)
	// Size returns an object's length. A missing object is ErrDamaged.
	Size(ctx context.Context, id deltafile.ObjectID) (int64, error)
	// Visited reports that another process, such as a backup, counts on all objects staying for now.
	Visited() bool
	// Remove deletes an object for good. A missing one is no error.
	Remove(ctx context.Context, id deltafile.ObjectID) error
	// List visits every object, in no set order.
	List(ctx context.Context, visit func(Object) error) error
	// Tidy discards what writers that died long ago left unfinished. It touches no object.
	Tidy(ctx context.Context) error
}

// Object is an entry of a listing.
type Object struct {
	ID       deltafile.ObjectID
	Size     int64
	Modified time.Time
}

// Name returns where an object lies in any store: in a folder named for the
// leading digits of its id, which change every 76 hours.
func Name(id deltafile.ObjectID) string {
	name := fmt.Sprintf("%016x", uint64(id))
	return name[:4] + "/" + name
}

// ParseName reports whether name is an object's, and whose.
func ParseName(name string) (deltafile.ObjectID, bool) {
	id, err := strconv.ParseInt(path.Base(name), 16, 64)
	return deltafile.ObjectID(id), err == nil && Name(deltafile.ObjectID(id)) == name
}

// Missing returns the error for an object that does not exist.
func Missing(id deltafile.ObjectID) error {
	return fmt.Errorf("%w: object %016x is %w", ErrDamaged, id, errMissing)
}

var errMissing = errors.New("missing")

// Writer streams one object, which appears whole or not at all.
type Writer interface {
	io.Writer
	// Commit makes the object readable and durable. After a failure it may exist, but only whole.
	Commit() error
	// Abort discards the object. Call exactly one of Commit and Abort.
	Abort() error
}

// Pack is an object that grows by batches. One goroutine uses it at a time.
type Pack interface {
	// Append adds data, durably. After a failure the pack takes no more, and
	// what was appended before stays intact.
	Append(ctx context.Context, data []byte) error
	// Full reports that the next batch needs a new pack.
	Full() bool
	Close() error
}
