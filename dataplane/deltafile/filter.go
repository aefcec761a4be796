package deltafile

import (
	"time"

	"github.com/google/uuid"
)

// Filter selects the files that meet all of its conditions; api.Filter says
// what each means. Zero values do not filter, but an empty list matches nothing.
type Filter struct {
	Scope                       Scope
	DIDs                        []uuid.UUID
	DataSources                 []string
	CreatedAfter, CreatedBefore time.Time
	Name                        string
	Stage                       Stage
	Sink                        string
	ErrorCause                  string
	Acknowledged                *bool
	Metadata, Annotations       map[string]string
}
