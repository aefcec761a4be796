package deltafile

import "slices"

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
