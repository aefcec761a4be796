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
	// Sinks holds names with their kinds.
	Sinks                  []string
	ErrorCause             string
	ExactCause             *string
	Acknowledged, Imported *bool
	Metadata, Annotations  map[string]string
}

// IsEmpty reports whether the caller has set no condition.
func (f *Filter) IsEmpty() bool {
	return f.DIDs == nil && f.DataSources == nil && f.CreatedAfter.IsZero() && f.CreatedBefore.IsZero() &&
		f.Name == "" && f.Stage == "" && f.Sinks == nil && f.ErrorCause == "" && f.ExactCause == nil &&
		f.Acknowledged == nil && f.Imported == nil && len(f.Metadata) == 0 && len(f.Annotations) == 0
}
