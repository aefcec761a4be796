package directory_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/content/contenttest"
	"github.com/deltagate/deltagate/dataplane/content/directory"
	"github.com/deltagate/deltagate/dataplane/disk"
)

func open(t *testing.T, path string) content.Store {
	dir, err := disk.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dir.Close() })
	s, err := directory.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestConformance(t *testing.T) {
	contenttest.Run(t, func(t *testing.T) func() content.Store {
		path := t.TempDir()
		return func() content.Store { return open(t, path) }
	})
}

func TestRestartRemovesOnlyUnfinishedUploads(t *testing.T) {
	path := t.TempDir()
	if _, err := open(t, path).Create(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	unknown := filepath.Join(path, "0000", "00000000000000ff")
	if err := os.WriteFile(unknown, []byte("newer than the catalog"), 0o600); err != nil {
		t.Fatal(err)
	}
	open(t, path)
	if left, _ := filepath.Glob(filepath.Join(path, "*", "*")); len(left) != 1 || left[0] != unknown {
		t.Errorf("left are %v, want only %s", left, unknown)
	}
}
