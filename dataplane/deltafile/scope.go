package deltafile

import (
	"slices"
	"strings"
)

// Scope lists the data sources that a caller may know of. Nil means all.
type Scope []string

// Has reports whether the data source is within the scope.
func (s Scope) Has(dataSource string) bool { return s == nil || slices.Contains(s, dataSource) }

// Narrow returns those of dataSources, where nil means all, that are within the scope.
func (s Scope) Narrow(dataSources []string) []string {
	if dataSources == nil {
		return s
	}
	return slices.DeleteFunc(slices.Clone(dataSources), func(name string) bool { return !s.Has(name) })
}

// Trouble returns what the caller may read of a sink's trouble. The lines after
// the first may quote a reply about a file of another source.
func (s Scope) Trouble(text string) string {
	if s != nil {
		text, _, _ = strings.Cut(text, "\n")
	}
	return text
}
