// Package pemfile reads certificates and keys as editors save them.
package pemfile

import (
	"bytes"
	"os"
)

// Clean drops a byte order mark, which would hide the first block.
func Clean(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

// Read returns a file's contents, cleaned.
func Read(name string) ([]byte, error) {
	data, err := os.ReadFile(name)
	return Clean(data), err
}
