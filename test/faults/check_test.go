package faults_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
)

const metadataSuffix = ".POST.metadata.json"

// persist repeats work for about two seconds while again says so: a server learns
// only by using it that a connection has broken.
func persist(again func(error) bool, work func() error) (err error) {
	for range 40 {
		if err = work(); err == nil || !again(err) {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}

// search returns the matching records by DID.
func (r *rig) search(filter api.Filter) (records map[string]*api.DeltaFile, err error) {
	err = persist(client.Temporary, func() error {
		records = map[string]*api.DeltaFile{}
		for record, err := range r.any().Files(r.t.Context(), api.SearchRequest{Filter: filter, Limit: api.MaxSearchLimit}) {
			if err != nil {
				return err
			}
			records[record.DID] = record
		}
		return nil
	})
	return records, err
}

// check holds the store and the sinks against the ledger. It waits for no delivery.
func (r *rig) check() error {
	if err := r.resolveDoubts(); err != nil {
		return err
	}
	records, err := r.search(api.Filter{})
	if err != nil {
		return err
	}
	replays := map[string]string{}
	for did, record := range records {
		replays[record.ReplayOf] = did
	}
	for _, s := range r.ledger.senders {
		for _, e := range s.entries {
			if did := replays[e.did]; did != "" && e.replayed != unasked && e.replay == nil {
				e.replayed, e.replay = acknowledged, &entry{file: e.file, did: did}
				s.entries = append(s.entries, e.replay)
			}
		}
	}
	for e := range r.ledger.entries {
		if err := r.checkEntry(e, records[e.did]); err != nil {
			return fmt.Errorf("%s of %s (%d bytes, DID %s): %w", e.name, e.source, e.size, e.did, err)
		}
		delete(records, e.did)
	}
	for _, record := range records {
		return fmt.Errorf("%s is recorded twice, or without being asked for: %+v", record.Name, record)
	}
	return nil
}

// resolveDoubts requires that each failed request stored all of its files or none, and repeats it.
func (r *rig) resolveDoubts() error {
	if r.ledger.doubts() == 0 {
		return nil
	}
	records, err := r.search(api.Filter{})
	if err != nil {
		return err
	}
	names := map[string]bool{}
	for _, record := range records {
		names[record.Name] = true
	}
	for _, s := range r.ledger.senders {
		for _, doubt := range s.doubts {
			stored := 0
			for _, f := range doubt.files {
				if names[f.name] {
					stored++
				}
			}
			if stored > 0 && (doubt.cutShort || stored < len(doubt.files) && doubt.files[0].source != fleeting) {
				return fmt.Errorf("the failed request of %s stored %d of its %d files", doubt.files[0].name, stored, len(doubt.files))
			}
			if err := persist(client.Temporary, func() error { return doubt.send(r.any()) }); err != nil {
				return fmt.Errorf("a request still fails after the fault: %w", err)
			}
			r.repeated++
		}
		s.doubts = nil
	}
	return nil
}

func (r *rig) checkEntry(e *entry, record *api.DeltaFile) error {
	switch {
	case e.replayed == acknowledged && e.replay == nil:
		return errors.New("its acknowledged replay is lost")
	case e.deleted == acknowledged && record != nil:
		return errors.New("it is back after an acknowledged delete")
	case e.deleted == acknowledged:
		return nil
	case record == nil && e.source == fleeting:
		return r.checkDelivered(e)
	case record == nil:
		return errors.New("its record is lost")
	case record.Name != e.name || record.Size != int64(e.size):
		return fmt.Errorf("its record is %+v", record)
	case !record.ContentDeleted.IsZero() && (!e.expires() || record.Stage != "COMPLETE"):
		return errors.New("retention took its content")
	}
	switch err := r.checkStored(e); {
	case err != nil:
		return err
	case record.Stage == "ERROR" && !e.damaged:
		return fmt.Errorf("its delivery failed for good: %+v", record.Deliveries)
	case record.Stage == "COMPLETE" && !e.imported:
		return r.checkDelivered(e)
	}
	return nil
}

func (r *rig) checkStored(e *entry) error {
	if e.read {
		return nil
	}
	err := persist(func(err error) bool { return client.Temporary(err) && !e.damaged }, func() error { return e.readFrom(r.t, r.any()) })
	e.read = true
	switch {
	case client.Status(err) == http.StatusNotFound && e.expires() && e.imported, client.Temporary(err) && e.damaged:
		return nil
	case client.Status(err) == http.StatusNotFound && e.expires():
		return r.checkDelivered(e)
	case err != nil:
		return fmt.Errorf("its content is lost: %w", err)
	}
	return nil
}

// checkDelivered requires the file at its sink, with the metadata of this delivery or of a replay that came later.
func (r *rig) checkDelivered(e *entry) error {
	if e.delivered {
		return nil
	}
	e.delivered = true
	path := filepath.Join(r.sinkDir(e.source), e.name)
	// A replay may be replacing the pair just now.
	err := persist(func(error) bool { return e.replayed != unasked }, func() error {
		if err := e.wantAt(path); err != nil {
			return err
		}
		metadata, err := os.ReadFile(path + metadataSuffix)
		for later := e; err == nil && later != nil; later = later.replay {
			if strings.Contains(string(metadata), later.did) || later.replayed == inDoubt {
				return nil
			}
		}
		return errors.Join(fmt.Errorf("its metadata is %q", metadata), err)
	})
	if err != nil {
		return fmt.Errorf("it is lost at the sink: %w", err)
	}
	return nil
}

func (f *file) wantAt(path string) error {
	data, err := os.ReadFile(path)
	if err == nil && sha256.Sum256(data) != f.sum {
		err = fmt.Errorf("%s holds %d other bytes", path, len(data))
	}
	return err
}
