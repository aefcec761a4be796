// Package replay sends stored files again, as new files that are routed afresh.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/ingest"
	"github.com/deltagate/deltagate/dataplane/record"
	"github.com/deltagate/deltagate/dataplane/store"
)

const (
	// Annotation holds the DID of a replay's original, where searches and exports find it.
	Annotation = "replayOf"
	// directRoute names a delivery to a sink that the file's source has no route to.
	directRoute = "replay"
	step        = 500
	maxTries    = 100
)

// Replay is one order to replay the files that match Filter.
type Replay struct {
	Store  *store.Store
	Ingest *ingest.Service
	Config *bundle.Bundle
	Memory *budget.Share

	Filter deltafile.Filter
	// To is a configured sink. If it is empty, the filter's sinks limit the routes, if it has any.
	To      string
	Account string
	DryRun  bool

	// routed holds the sources that have a route to To.
	routed map[string]bool
}

// errGone means that a file lost its content after its step was read.
var errGone = deltafile.Conflict.Errorf("the files are being deleted")

// Run commits in steps, and returns what it has done, also after an error.
func (r *Replay) Run(ctx context.Context) (done deltafile.Outcome, err error) {
	start, query := time.Now(), catalog.Query{Filter: r.Filter, OldestFirst: true, Limit: step}
	if query.Through, err = r.Store.Catalog.Newest(ctx); err != nil || query.Through == nil {
		return done, err
	}
	r.routed = map[string]bool{}
	for _, source := range r.Config.DataSources {
		r.routed[source.Name] = slices.ContainsFunc(source.Routes, func(route bundle.Route) bool { return route.To.String() == r.To })
	}
	// An imported file may be dated ahead, past the replays that are about to be made.
	latest, err := r.Store.Catalog.NewestNative(ctx)
	for more, tries := true, 0; err == nil && more; {
		var page []*deltafile.DeltaFile
		if page, more, err = r.Store.Catalog.Search(ctx, query); err != nil || len(page) == 0 {
			break
		}
		last := page[len(page)-1].Seq
		page = slices.DeleteFunc(page, func(f *deltafile.DeltaFile) bool { return f.Imported.IsZero() && f.Seq > latest })
		var count int
		if count, err = r.step(ctx, page, start); errors.Is(err, errGone) && tries < maxTries {
			more, tries, err = true, tries+1, nil
		} else if err == nil {
			tries, query.After, done.Count, done.Skipped = 0, &last, done.Count+count, done.Skipped+len(page)-count
		}
	}
	if err != nil {
		return done, fmt.Errorf("after %d files: %w", done.Count, err)
	}
	return done, nil
}

// step replays a page in one transaction, and returns how many of its files it took.
func (r *Replay) step(ctx context.Context, page []*deltafile.DeltaFile, start time.Time) (count int, err error) {
	upload := r.Store.NewUpload(ctx)
	defer upload.Close()
	var replays []*deltafile.DeltaFile
	var answered []int64
	// A native file's replay names the same bytes.
	sharing := map[int64]*deltafile.DeltaFile{}
	for _, original := range page {
		made, err := r.replay(ctx, upload, original)
		if errors.Is(err, deltafile.NotFound) {
			return 0, errGone
		}
		if err != nil {
			return 0, fmt.Errorf("replay %s: %w", original.DID, err)
		}
		if len(made) == 0 {
			continue
		}
		if replays, count = append(replays, made...), count+1; original.Imported.IsZero() {
			sharing[int64(original.Seq)] = made[0]
		}
		if r.answers(original, made[0]) {
			answered = append(answered, int64(original.Seq))
		}
	}
	if r.DryRun || count == 0 {
		return count, nil
	}
	upload.Along(func(tx *catalog.Tx) error {
		if err := share(tx, page, sharing); err != nil || len(answered) == 0 {
			return err
		}
		return tx.Acknowledge(answered, start, "Replayed")
	})
	_, err = upload.Commit(replays, nil)
	return count, err
}

// share reads the originals' extents again under a lock, since compaction may have moved them.
func share(tx *catalog.Tx, page []*deltafile.DeltaFile, sharing map[int64]*deltafile.DeltaFile) error {
	seqs := make([]int64, len(page))
	for i, original := range page {
		seqs[i] = int64(original.Seq)
	}
	extents, err := tx.Extents(seqs)
	if err != nil {
		return err
	}
	for seq, replay := range sharing {
		var kept bool
		if replay.Content, kept = extents[deltafile.Seq(seq)]; !kept {
			return errGone
		}
	}
	return nil
}

// answers reports whether replay stands in for every delivery of original that failed: it
// takes that route or goes to that sink. A failed condition is answered by asking it again.
func (r *Replay) answers(original, replay *deltafile.DeltaFile) bool {
	return original.Stage == deltafile.Error && !slices.ContainsFunc(original.Deliveries, func(d deltafile.Delivery) bool {
		retried := slices.ContainsFunc(replay.Deliveries, func(again deltafile.Delivery) bool {
			return again.Sink == d.Sink || again.Route == d.Route && d.Route != directRoute
		})
		return d.State == deltafile.Error && !retried && (d.Attempts > 0 || !r.wants(d.Sink))
	})
}

func (r *Replay) wants(sink string) bool {
	if r.To != "" {
		return sink == r.To
	}
	return r.Filter.Sinks == nil || slices.Contains(r.Filter.Sinks, sink)
}

// replay returns the new files for original: none if it has no content or no route.
func (r *Replay) replay(ctx context.Context, upload *store.Upload, original *deltafile.DeltaFile) ([]*deltafile.DeltaFile, error) {
	if !original.ContentDeleted.IsZero() {
		return nil, nil
	}
	if original.Imported.IsZero() {
		if file := r.describe(original, original.Name, original.MediaType, original.Content.Size); file != nil {
			return []*deltafile.DeltaFile{file}, nil
		}
		return nil, nil
	}
	history, err := record.Load(ctx, r.Store.Catalog, original, r.Memory)
	if err != nil || !history.ContentDeleted.IsZero() {
		return nil, err
	}
	// An imported content may be made of several segments, so it is copied.
	reader := r.Store.NewReader(ctx)
	defer reader.Close()
	var files []*deltafile.DeltaFile
	for _, content := range history.Ingested() {
		file := r.describe(original, cmp.Or(content.Name, original.Name), cmp.Or(content.MediaType, deltafile.OctetStream), content.Len())
		if file == nil || cmp.Or(deltafile.CheckName("name", file.Name), deltafile.CheckName("mediaType", file.MediaType)) != nil {
			continue
		}
		if files = append(files, file); r.DryRun {
			continue
		}
		bytes, err := history.Open(reader, content.Segments)
		if err == nil {
			err = upload.Add(&file.Content, bytes, bytes.Size())
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// describe returns a replay's record, or nil if it would go nowhere.
func (r *Replay) describe(original *deltafile.DeltaFile, name, mediaType string, size int64) *deltafile.DeltaFile {
	file := &deltafile.DeltaFile{
		DID: uuid.Must(uuid.NewV7()), Name: name, MediaType: mediaType, DataSource: original.DataSource, Account: r.Account,
		Metadata: original.Metadata, Content: deltafile.Extent{Size: size},
	}
	link := map[string]string{Annotation: original.DID.String()}
	var err error
	if file.Annotations, _, err = deltafile.Annotate(original.Annotations, link, true); err != nil {
		file.Annotations = deltafile.NewPairs(link) // the original is at the limit, and keeps them
	}
	file.Deliveries = slices.DeleteFunc(r.Ingest.Route(file), func(d deltafile.Delivery) bool { return !r.wants(d.Sink) })
	// Where the source has a route to the sink, its condition decides. An account
	// that is limited to some sources cannot leave their routes.
	if r.To != "" && r.Filter.Scope == nil && !r.routed[file.DataSource] {
		file.Deliveries = []deltafile.Delivery{{Route: directRoute, Sink: r.To, Flow: file.DataSource, State: deltafile.InFlight}}
	}
	if len(file.Deliveries) == 0 {
		return nil
	}
	file.Stage = deltafile.StageOf(file.Deliveries)
	return file
}
