package store

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// retryAfter is the wait after a rewrite that found damage, and the most that one may take.
const retryAfter = time.Hour

func (s *Store) rewriteAll(ctx context.Context, now time.Time, objects []catalog.Stale) error {
	return s.inParallel(objects, func(stale catalog.Stale) error {
		if s.content.Visited() {
			return nil // the old object could not be removed
		}
		err := s.rewrite(ctx, now, &stale)
		if errors.Is(err, content.ErrDamaged) {
			// It stays as it is, for a person to recover. Deleting the damaged file makes it due again.
			err = errors.Join(err, s.Update(func(tx *catalog.Tx) error {
				_, _, err := tx.Postpone(stale, now.Add(retryAfter), time.Time{})
				return err
			}))
		}
		if err != nil {
			return err
		}
		return s.removeUnnamed(ctx, now, []catalog.Stale{stale})
	})
}

// rewrite moves what files name of an object into a new one, unless that is all of it.
func (s *Store) rewrite(ctx context.Context, now time.Time, stale *catalog.Stale) error {
	spans, err := s.Catalog.Spans(ctx, stale.Object)
	if err != nil || len(spans) == 0 {
		return err
	}
	dead, err := s.content.Size(ctx, stale.Object)
	if err != nil {
		return err
	}
	for _, span := range spans {
		dead -= content.StoredSize(span.Size)
	}
	if dead == 0 {
		return s.dropStale(*stale) // what was deleted lives on in a replay
	}

	to, err := s.objects.take(ctx, s.Catalog)
	if err != nil {
		return err
	}
	// Postponing keeps other replicas off the object, and ends a grace that a late replay
	// or import has made void. The copy is stale from the start: it goes if we crash, and
	// loses whatever is deleted while it is made.
	listed, until, ours := *stale, now.Add(min(s.grace(), retryAfter)), false
	err = s.Update(func(tx *catalog.Tx) (err error) {
		*stale, ours, err = tx.Postpone(listed, until, time.Time{})
		if ours = ours || !s.Catalog.Shared(); err != nil || !ours {
			return err
		}
		return tx.AddStale(until, to)
	})
	if err != nil || !ours {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, retryAfter)
	defer cancel()
	steps, err := s.copySpans(ctx, stale.Object, to, spans)
	for i := 0; err == nil && i < len(steps); i++ {
		err = s.Update(func(tx *catalog.Tx) error { return tx.Relocate(stale.Object, to, steps[i]) })
	}
	if err == nil {
		s.compacted.Add(1)
	}
	return err
}

// copySpans writes verified spans of from to the new object to, and returns their moves in steps.
func (s *Store) copySpans(ctx context.Context, from, to deltafile.ObjectID, spans []catalog.Span) (steps [][]catalog.Move, err error) {
	extentOf := func(span catalog.Span) deltafile.Extent {
		return deltafile.Extent{Object: from, Offset: span.Offset, Size: span.Size}
	}
	reader := content.NewReader(ctx, s.content)
	defer reader.Close()
	reader.Expect(extentOf(spans[len(spans)-1]))
	writer, err := s.content.CreateCopy(ctx, to)
	if err != nil {
		return nil, err
	}
	encoder, buffer := content.NewEncoder(writer, to, 0), make([]byte, chunkSize)
	for step := range slices.Chunk(spans, bulkStep) {
		var moves []catalog.Move
		for _, span := range step {
			offset := encoder.Offset()
			if _, err = io.CopyBuffer(encoder, reader.Section(extentOf(span)), buffer); err == nil {
				_, err = encoder.End()
			}
			if err != nil {
				return nil, errors.Join(err, writer.Abort())
			}
			// Neighbours move by the same distance, and so in one statement.
			if last := len(moves) - 1; last >= 0 && offset-moves[last].To == span.Offset-moves[last].First {
				moves[last].Last = span.Offset
			} else {
				moves = append(moves, catalog.Move{First: span.Offset, Last: span.Offset, To: offset})
			}
		}
		steps = append(steps, moves)
	}
	return steps, writer.Commit()
}

// Compacted counts the objects that this process has rewritten.
func (s *Store) Compacted() int64 { return s.compacted.Load() }
