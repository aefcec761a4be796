// Package pemfile reads certificates and keys as editors save them.
package pemfile

import (
	"bytes"
	"os"
)

// Read drops a byte order mark, which would hide the first block.
func Read(name string) ([]byte, error) {
	data, err := os.ReadFile(name)
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}
