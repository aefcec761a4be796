//go:build !linux

package disk

// SetDirect reports false: outside Linux, writes go through the page cache.
func (f *File) SetDirect(bool) bool { return false }
