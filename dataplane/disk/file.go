package disk

import "os"

// File is a file that is being written. After a failed sync the kernel may have
// dropped its data while calling it clean, so abandon the file; never sync again.
type File struct {
	file *os.File
	tap  *Tap
}

// Write appends p.
func (f *File) Write(p []byte) (int, error) {
	if err := f.tap.Announce(OpWrite, f.file.Name()); err != nil {
		return 0, err
	}
	return f.file.Write(p)
}

// SyncData makes the file's bytes and size durable, but perhaps not its times.
func (f *File) SyncData() error {
	if err := f.tap.Announce(OpSyncData, f.file.Name()); err != nil {
		return err
	}
	return syncData(f.file)
}

// Close closes the file without syncing it.
func (f *File) Close() error { return f.file.Close() }
