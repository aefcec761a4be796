package disk

// Op is a kind of change to a file system.
type Op string

// The operations that a Tap sees.
const (
	OpCreate   Op = "create"
	OpWrite    Op = "write"
	OpRename   Op = "rename" // the path is the new name
	OpRemove   Op = "remove"
	OpSyncData Op = "sync-data" // a file's bytes and size, but not its times
	OpSync     Op = "sync"      // a whole file, or a directory's entries
	OpSyncAll  Op = "sync-all"  // everything on the file system that holds the path
)

// Tap lets fault tests watch and break the disk. It is nil in production.
type Tap struct {
	// Before is called ahead of each operation, from many goroutines. An error
	// fails the operation instead of running it.
	Before func(op Op, path string) error
	// Space, if set, replaces what the file system reports.
	Space func() Space
}

// Announce tells the tap, if there is one, of an operation that is about to run.
func (t *Tap) Announce(op Op, path string) error {
	if t == nil || t.Before == nil {
		return nil
	}
	return t.Before(op, path)
}
