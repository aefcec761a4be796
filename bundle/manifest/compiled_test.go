package manifest

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
)

func TestUnreadableCompiledBundleAdmitsNobodyUntilItIsBack(t *testing.T) {
	const good = `{"egressSinks":[{"name":"s"}],"accounts":[{"name":"a","permissions":["Admin"]}],"fromANewerRelease":1}`
	for name, spoil := range map[string]func(path string) error{
		"missing":   os.Remove,
		"empty":     func(path string) error { return os.Truncate(path, 0) },
		"cut short": func(path string) error { return os.Truncate(path, 20) },
	} {
		t.Run(name, func(t *testing.T) {
			path, log := filepath.Join(t.TempDir(), "bundle.json"), slog.New(slog.DiscardHandler)
			equal(t, os.WriteFile(path, []byte(good), 0o600), nil)
			w, first, err := NewCompiledWatcher(path, log)
			equal(t, err, nil)
			equal(t, len(first.Accounts), 1)
			equal(t, w.poll(), nil)

			equal(t, spoil(path), nil)
			equal(t, w.poll(), nil)
			closed := w.poll()
			equal(t, closed.Accounts, nil)
			equal(t, closed.Digest, "")
			equal(t, closed.EgressSinks, first.EgressSinks)
			equal(t, w.poll(), nil)
			if _, _, err := NewCompiledWatcher(path, log); err == nil {
				t.Error("a start without a bundle must fail")
			}

			equal(t, os.WriteFile(path, []byte(good), 0o600), nil)
			equal(t, w.poll(), first)
		})
	}
}
