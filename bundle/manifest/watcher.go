package manifest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/deltagate/deltagate/bundle"
)

// ErrNoResources means that manifests define nothing that can be used.
var ErrNoResources = errors.New("no usable DataSource, EgressSink, DataSink or Account")

const pollInterval = 500 * time.Millisecond

// Watcher follows the manifests at one path. It polls, which also works where
// change notification does not: on bind mounts, NFS and mounted ConfigMaps.
type Watcher struct {
	path   string
	log    *slog.Logger
	loader loader
	bundle *bundle.Bundle
	// loaded is the content in effect; seen is that of the latest read.
	loaded, seen [sha256.Size]byte
	// stream is set for a pipe, which would look empty at a second read.
	stream bool
}

// NewWatcher loads a file or directory. It logs bad resources and goes on without
// them, but fails if a file cannot be read or parsed, or if no resource is usable.
func NewWatcher(path string, log *slog.Logger) (*Watcher, *bundle.Bundle, error) {
	w := &Watcher{path: path, log: log}
	if info, err := os.Stat(path); err == nil {
		w.stream = !info.IsDir() && !info.Mode().IsRegular()
	}
	files := ReadPath(path)
	b, problems := w.loader.load(files)
	var fatal []error
	for _, p := range problems {
		if p.Reason == ReasonUnreadable {
			fatal = append(fatal, errors.New(p.String()))
		} else {
			w.logProblem(p)
		}
	}
	if len(fatal) > 0 {
		return nil, nil, errors.Join(fatal...)
	}
	if !Usable(b) {
		return nil, nil, fmt.Errorf("%s: %w", path, ErrNoResources)
	}
	w.noteDataPlane(b)
	w.bundle, w.loaded = b, digest(files)
	return w, b, nil
}

// Usable reports whether any resource in b has an effect.
func Usable(b *bundle.Bundle) bool {
	return len(b.DataSources) > 0 || len(b.EgressSinks) > 0 || len(b.DataSinks) > 0 ||
		slices.ContainsFunc(b.Accounts, func(a bundle.Account) bool { return len(a.Permissions) > 0 })
}

// Run calls apply with each new bundle, one call at a time, until ctx ends.
func (w *Watcher) Run(ctx context.Context, apply func(*bundle.Bundle)) {
	follow(ctx, pollInterval, w.poll, apply)
}

func follow(ctx context.Context, interval time.Duration, poll func() *bundle.Bundle, apply func(*bundle.Bundle)) {
	for {
		// Unlike a ticker, this keeps two reads apart after a slow load.
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			if b := poll(); b != nil {
				apply(b)
			}
		}
	}
}

// poll returns a new bundle, or nil. It waits for two equal reads in a row, so
// that a file that is half saved is not taken as deletions.
func (w *Watcher) poll() *bundle.Bundle {
	if w.stream {
		return nil
	}
	files := ReadPath(w.path)
	sum := digest(files)
	settled := sum == w.seen
	w.seen = sum
	if !settled || sum == w.loaded {
		return nil
	}
	w.loaded = sum
	b, problems := w.loader.load(files)
	for _, p := range problems {
		w.logProblem(p)
	}
	w.log.Info("configuration reloaded", "path", w.path, "dataSources", len(b.DataSources),
		"egressSinks", len(b.EgressSinks), "dataSinks", len(b.DataSinks), "accounts", len(b.Accounts), "problems", len(problems))
	if reflect.DeepEqual(b, w.bundle) {
		return nil
	}
	w.noteDataPlane(b)
	w.bundle = b
	return b
}

func (w *Watcher) noteDataPlane(b *bundle.Bundle) {
	if b.DataPlane != nil {
		w.log.Info("outside a cluster only ingress, retention and trustedProxies of a DataPlane have an effect; use --auth, --tls-cert and --data-dir")
	}
}

func (w *Watcher) logProblem(p Problem) {
	level := slog.LevelError
	if p.Warning() {
		level = slog.LevelWarn
	}
	w.log.Log(context.Background(), level, "configuration problem", "reason", string(p.Reason), "problem", p.String())
}

func digest(files []File) [sha256.Size]byte {
	hash := sha256.New()
	for _, file := range files {
		fmt.Fprintf(hash, "%q %v %d\n", file.Name, file.Err, len(file.Data))
		hash.Write(file.Data)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}
