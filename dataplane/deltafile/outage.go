package deltafile

import (
	"errors"
	"strings"
)

// Outage is a store that is away. It is Unavailable, and its cause, which may
// name hosts and users, is for the log alone.
type Outage struct {
	What  string
	Cause error
}

func (o *Outage) Error() string   { return o.What + " is unavailable: " + o.Cause.Error() }
func (o *Outage) Unwrap() []error { return []error{Unavailable, o.Cause} }

// Public returns the message of err, without the cause of an Outage.
func Public(err error) string {
	if outage, ok := errors.AsType[*Outage](err); ok {
		return outage.What + " is unavailable; try again shortly"
	}
	return err.Error()
}

// Storable makes foreign text fit for any catalog: valid UTF-8, without NUL.
func Storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\ufffd"), "\ufffd")
}
