package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxFileBytes stops a path that is no manifest, such as a disk image, from filling memory.
const maxFileBytes = 16 << 20

// File is the content of one manifest file, or why it could not be read.
type File struct {
	Name string
	Data []byte
	Err  error
}

// ReadPath reads a file, or the manifests directly in a directory, in order of name.
func ReadPath(path string) []File {
	path = filepath.Clean(path)
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []File{readFile(path)}
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return []File{failed(path, err)}
	}
	var files []File
	for _, entry := range entries {
		// Hidden names include editors' lock files and the ..data link of a mounted ConfigMap.
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if strings.HasPrefix(entry.Name(), ".") || !slices.Contains([]string{".yaml", ".yml", ".json"}, extension) {
			continue
		}
		name := filepath.Join(path, entry.Name())
		if info, err := os.Stat(name); err != nil || info.Mode().IsRegular() {
			files = append(files, readFile(name))
		}
	}
	return files
}

// Read reads one manifest file from r. The name is for messages.
func Read(name string, r io.Reader) File {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return failed(name, err)
	}
	if len(data) > maxFileBytes {
		return failed(name, fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20))
	}
	return File{Name: name, Data: data}
}

func readFile(name string) File {
	f, err := os.Open(name)
	if err != nil {
		return failed(name, err)
	}
	defer f.Close()
	return Read(name, f)
}

func failed(name string, err error) File {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return File{Name: name, Err: fmt.Errorf("cannot be read: %w", err)}
}
