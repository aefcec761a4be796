package manifest

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/deltagate/deltagate/bundle"
)

// compiledPollInterval is short because a resource is not Ready until it has passed.
const compiledPollInterval = 200 * time.Millisecond

// CompiledWatcher follows a file that holds a compiled bundle, and is replaced atomically.
type CompiledWatcher struct {
	path   string
	log    *slog.Logger
	bundle *bundle.Bundle
	// loaded is the content of the latest good read, and failures counts the bad ones since.
	loaded   []byte
	failures int
}

// NewCompiledWatcher loads the file.
func NewCompiledWatcher(path string, log *slog.Logger) (*CompiledWatcher, *bundle.Bundle, error) {
	w := &CompiledWatcher{path: path, log: log}
	b, err := w.read()
	return w, b, err
}

// Run calls apply with each new bundle, one call at a time, until ctx ends.
func (w *CompiledWatcher) Run(ctx context.Context, apply func(*bundle.Bundle)) {
	follow(ctx, compiledPollInterval, w.poll, apply)
}

// poll returns a new bundle, or nil. A file that cannot be used may hold a
// revocation, so then every account goes, while stored files are still delivered.
func (w *CompiledWatcher) poll() *bundle.Bundle {
	b, err := w.read()
	if err == nil {
		if w.failures = 0; b != nil {
			w.log.Info("bundle reloaded", "digest", b.Digest)
		}
		return b
	}
	// One read can fail while the kubelet swaps the links of a volume.
	if w.failures++; w.failures != 2 {
		return nil
	}
	w.log.Error("admitting no account until the bundle can be read", "error", err)
	closed := *w.bundle
	closed.Accounts, closed.Digest, w.loaded = nil, "", nil
	return &closed
}

// read returns nil if the file has not changed.
func (w *CompiledWatcher) read() (*bundle.Bundle, error) {
	file := readFile(w.path)
	if file.Err != nil {
		return nil, fmt.Errorf("%s %w", w.path, file.Err)
	}
	if w.loaded != nil && bytes.Equal(file.Data, w.loaded) {
		return nil, nil
	}
	b, err := bundle.Decode(file.Data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a compiled bundle (manifests go to --config): %w", w.path, err)
	}
	w.bundle, w.loaded = b, file.Data
	return b, nil
}
