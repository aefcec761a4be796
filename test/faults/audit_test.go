package faults_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/retention"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/dataplane/store"
)

// audit waits for every delivery, and then checks every file afresh.
func (r *rig) audit() error {
	if err := r.resolveDoubts(); err != nil {
		return err
	}
	r.hurry()
	servertest.Eventually(r.t, "all files are delivered", func() bool {
		queued, err := r.search(api.Filter{Stage: "IN_FLIGHT", DataSources: routed})
		must(r.t, err)
		time.Sleep(time.Duration(min(len(queued), 1)) * 50 * time.Millisecond)
		return len(queued) == 0
	})
	for e := range r.ledger.entries {
		e.read, e.delivered = false, false
	}
	return errors.Join(r.check(), r.checkNothingElseArrived())
}

// checkNothingElseArrived requires each file at a sink to be whole, also one that was deleted on its way.
func (r *rig) checkNothingElseArrived() error {
	sent := map[string]*file{}
	for e := range r.ledger.entries {
		sent[filepath.Join(r.sinkDir(e.source), e.name)] = e.file
	}
	for _, source := range routed {
		found, err := os.ReadDir(r.sinkDir(source))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range found {
			path, isMetadata := strings.CutSuffix(filepath.Join(r.sinkDir(source), entry.Name()), metadataSuffix)
			if sent[path] == nil {
				return fmt.Errorf("the sink holds %s, which nobody sent", entry.Name())
			}
			if !isMetadata {
				if err := sent[path].wantAt(path); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// finish audits the rig, lets a week pass, and audits it again.
func (r *rig) finish() error {
	r.endLeases()
	if err := r.audit(); err != nil {
		return err
	}
	// A damaged file keeps its pack from being rewritten.
	for _, s := range r.ledger.senders {
		for _, e := range s.entries {
			if e.damaged && e.deleted == unasked {
				s.try(r.any(), s.deletion(e))
			}
		}
	}
	err := r.resolveDoubts()
	for _, n := range r.nodes {
		err = errors.Join(err, n.stop())
	}
	if err := errors.Join(err, r.passAWeek()); err != nil {
		return err
	}
	r.nodes = []*node{r.start()}
	return r.audit()
}

// passAWeek runs retention and compaction ahead of time, beyond every grace, on the stopped store.
func (r *rig) passAWeek() error {
	ctx, log := r.t.Context(), slog.New(slog.DiscardHandler)
	halves, err := r.location().OpenToServe(ctx)
	if err != nil {
		return err
	}
	defer halves.Close()
	files, err := store.Open(ctx, halves.Catalog, halves.Content, log)
	if err != nil {
		return err
	}
	defer files.Close()
	service := retention.New(files, log)
	err = errors.Join(service.Configure(ctx, r.config), service.Expire(ctx, time.Now().Add(time.Hour)))
	for days := range time.Duration(4) {
		err = errors.Join(err, files.Compact(ctx, time.Now().Add((2*days+1)*24*time.Hour)))
	}
	return errors.Join(err, r.checkDeletedBytesLeft(halves.Content))
}

func (r *rig) checkDeletedBytesLeft(objects content.Store) error {
	var stored bytes.Buffer
	err := objects.List(r.t.Context(), func(object content.Object) error {
		data, err := objects.Open(r.t.Context(), object.ID, 0, object.Size)
		if err != nil {
			return err
		}
		defer data.Close()
		_, err = io.Copy(&stored, data)
		return err
	})
	kept := map[*file]bool{}
	for e := range r.ledger.entries {
		kept[e.file] = kept[e.file] || e.deleted == unasked && !e.expires()
	}
	const telling = 16 // bytes
	for f, kept := range kept {
		if err == nil && !kept && !f.littered && f.size >= telling && bytes.Contains(stored.Bytes(), f.bytes(telling)) {
			err = fmt.Errorf("the bytes of %s of %s are still stored a week after it was deleted", f.name, f.source)
		}
	}
	return err
}
