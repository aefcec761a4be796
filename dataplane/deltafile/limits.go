package deltafile

import "strings"

// Limits on what a request may hold. Metadata is measured as the bytes of its
// keys and values in UTF-8.
const (
	MaxNameBytes            = 4 << 10
	MaxMetadataBytes        = 1 << 20
	MaxRequestMetadataBytes = 64 << 20
	MaxAnnotations          = 1000
	MaxFilesPerRequest      = 100_000
)

// CheckName refuses a filename, media type or the like that cannot be stored.
func CheckName(what, value string) error {
	if len(value) > MaxNameBytes {
		return Invalid.Errorf("the %s has %d bytes; the limit is 4 KiB", what, len(value))
	}
	// SQLite's patterns end at a NUL, and PostgreSQL refuses one.
	if strings.ContainsRune(value, 0) {
		return Invalid.Errorf("the %s %.200q holds a NUL character", what, value)
	}
	return nil
}

// CheckMetadata refuses a file's metadata of size bytes if that is too much.
func CheckMetadata(size int) error {
	if size > MaxMetadataBytes {
		return TooLarge.Errorf("the file's metadata has %d bytes; the limit is 1 MiB", size)
	}
	return nil
}

// TextBytes measures metadata or annotations for their limits.
func TextBytes(pairs map[string]string) int {
	size := 0
	for key, value := range pairs {
		size += len(key) + len(value)
	}
	return size
}
