package pull

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/ingest"
)

// A shipment ends at the first of these. Senders wait while it commits.
const (
	shipmentOriginals = 4096
	shipmentBytes     = 16 << 20
	shipmentWeight    = 2 << 20
)

// shipment is one transaction: files, and what to remember of their originals.
type shipment struct {
	batch *ingest.Batch
	bytes int64
	rows  []catalog.Original
	// originals are durable here once it has committed.
	originals []*original
}

// note records that this version of an original is in the shipment, or was in an earlier one.
func (s *shipment) note(o *original, version int64) {
	s.originals = append(s.originals, o)
	if row := (catalog.Original{Key: catalog.KeyOf(o.path), Stamp: o.stamp, Version: version}); o.known == nil || *o.known != row {
		s.rows = append(s.rows, row)
	}
}

// shipment returns the one being filled.
func (p *pass) shipment(ctx context.Context) *shipment {
	if p.filling == nil {
		p.filling = &shipment{batch: p.newBatch(ctx)}
	}
	return p.filling
}

func (p *pass) discard() {
	if p.filling != nil {
		p.filling.batch.Close()
		p.filling = nil
	}
}

func (p *pass) shipIfFull(ctx context.Context) error {
	if s := p.filling; s != nil && (len(s.originals) >= shipmentOriginals || s.bytes >= shipmentBytes || s.batch.Weight() >= shipmentWeight) {
		return p.ship(ctx)
	}
	return nil
}

// ship starts to commit the shipment, while the next one is filled.
func (p *pass) ship(ctx context.Context) error {
	s := p.filling
	if s == nil || len(s.originals) == 0 {
		p.discard()
		return nil
	}
	if err := p.landed(); err != nil {
		p.discard()
		return err
	}
	sending := make(chan error, 1)
	p.filling, p.sending = nil, sending
	go func() {
		err := p.commit(s.batch, func(tx *catalog.Tx) error { return tx.KeepOriginals(p.id, s.rows) })
		if s.batch.Close(); err == nil && p.deleteAfter {
			err = p.remove(ctx, s.originals)
		}
		sending <- err
	}()
	return nil
}

// landed waits for the shipment that is being committed.
func (p *pass) landed() error {
	sending := p.sending
	if sending == nil {
		return nil
	}
	p.sending = nil
	return <-sending
}

// remove forgets an original only once it is gone, so that after a crash the
// next run deletes it without taking it again.
func (p *pass) remove(ctx context.Context, originals []*original) error {
	var mu sync.Mutex
	var gone []catalog.OriginalKey
	p.from.remove(ctx, originals, func(o *original, err error) {
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			gone = append(gone, catalog.KeyOf(o.path))
		} else if !errors.Is(err, errChanged) {
			p.problems.add(o.path, fmt.Errorf("it is stored, but cannot be deleted: %w", err))
		}
	})
	if len(gone) == 0 {
		return nil
	}
	return p.store.Update(p.fenced(func(tx *catalog.Tx) error { return tx.ForgetOriginals(p.id, gone) }))
}
