package deltafile

import (
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// Refusal classifies an error whose message is meant for the caller. An error
// that matches no Refusal is our own failure, and its message is for the log.
type Refusal string

// The refusals. Match them with errors.Is.
const (
	Invalid     Refusal = "invalid"
	Unsupported Refusal = "unsupported"
	Anonymous   Refusal = "anonymous"
	Conflict    Refusal = "conflict"
	Forbidden   Refusal = "forbidden"
	NotFound    Refusal = "not_found"
	TooLarge    Refusal = "too_large"
	KeyReused   Refusal = "key_reused"
	// Full, Limited and Unavailable pass: the same request may succeed later.
	Full        Refusal = "full"
	Limited     Refusal = "limited"
	Unavailable Refusal = "unavailable"
)

func (r Refusal) Error() string { return string(r) }

// Errorf returns an error of this class.
func (r Refusal) Errorf(format string, args ...any) error {
	return refused{class: r, cause: fmt.Errorf(format, args...)}
}

// RefusalOf returns the class of err, if it has one.
func RefusalOf(err error) (Refusal, bool) { return errors.AsType[Refusal](err) }

type refused struct {
	class Refusal
	cause error
}

func (r refused) Error() string   { return r.cause.Error() }
func (r refused) Unwrap() []error { return []error{r.class, r.cause} }

// UnknownDID is the one answer for a file that does not exist or that the
// caller may not know of.
func UnknownDID(did uuid.UUID) error { return NotFound.Errorf("no DeltaFile has the did %s", did) }

// Later is a refusal that knows when the same request will succeed.
type Later struct {
	Cause error
	Wait  time.Duration
}

func (l *Later) Error() string { return l.Cause.Error() }
func (l *Later) Unwrap() error { return l.Cause }
