package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

// filledStore is a data directory that several runs share, and none may add to.
// All of its files wait for delivery.
type filledStore struct {
	dir   string
	count int
	dids  []string // about fewRecords of them, from all over the store
}

// filled returns a store with that many records of 1 KiB after the sought
// one, which it fills at its first use.
func (r *run) filled(records int) (*filledStore, error) {
	if store, ok := r.stores[records]; ok {
		return store, nil
	}
	log.Printf("filling a store with %s records", number(float64(records)))
	dir, err := os.MkdirTemp(r.root, "store-")
	if err != nil {
		return nil, err
	}
	s, err := r.serveFrom(dir, missingSink)
	if err != nil {
		return nil, err
	}
	store, err := s.fill(records)
	if err = errors.Join(err, r.stopAll()); err != nil {
		return nil, err
	}
	store.dir, r.stores[records] = dir, store
	return store, nil
}

func (s *server) fill(records int) (*filledStore, error) {
	if err := s.plantSought(); err != nil {
		return nil, err
	}
	batch := min(records, 5000)
	l, err := connect(s.run.ctx, s.address, flowFiles(batch))
	if err != nil {
		return nil, err
	}
	defer l.hangUp()

	store, sender := &filledStore{}, l.senders[0]
	for l.sent.Load() < int64(records) {
		if err := errors.Join(sender.conn.SetDeadline(time.Now().Add(patience)), l.send(sender)); err != nil {
			return nil, err
		}
		dids := strings.Split(sender.reply.String(), ",")
		if len(dids) != batch {
			return nil, fmt.Errorf("got %d DIDs for %d FlowFiles", len(dids), batch)
		}
		for i := 0; i < batch; i += max(1, records/fewRecords) {
			store.dids = append(store.dids, strings.Clone(dids[i]))
		}
	}
	store.count = 1 + int(l.sent.Load())
	return store, nil
}

// serveFilled starts deltagate on a shared store, for a measure that only reads.
func (r *run) serveFilled(records int) (*server, *filledStore, error) {
	store, err := r.filled(records)
	if err != nil {
		return nil, nil, err
	}
	if err := r.settle(); err != nil {
		return nil, nil, err
	}
	s, err := r.serveFrom(store.dir, missingSink)
	return s, store, err
}

// startToReady measures milliseconds from starting the process to a 200 from /readyz.
func startToReady(records int) measure {
	return func(r *run) (float64, error) {
		s, _, err := r.serveFilled(records)
		if err != nil {
			return 0, err
		}
		return s.startup.Seconds() * 1e3, nil
	}
}

// ingestInto is ingest on a copy of a filled store.
func ingestInto(records int, t traffic) measure {
	return func(r *run) (float64, error) {
		store, err := r.filled(records)
		if err != nil {
			return 0, err
		}
		if err := os.CopyFS(r.path("data"), os.DirFS(store.dir)); err != nil {
			return 0, err
		}
		return ingest(t)(r)
	}
}

// getRecord measures the mean time to get a random record, in microseconds.
func getRecord(records int) measure {
	return func(r *run) (float64, error) {
		s, store, err := r.serveFilled(records)
		if err != nil {
			return 0, err
		}
		return r.latency(func() error {
			return get(r.ctx, s.address, "/api/v2/deltafile/"+store.dids[rand.IntN(len(store.dids))], io.Discard)
		})
	}
}

// getStatus measures the mean time to get the status, in microseconds.
func getStatus(records int) measure {
	return func(r *run) (float64, error) {
		s, _, err := r.serveFilled(records)
		if err != nil {
			return 0, err
		}
		request := func() error { return get(r.ctx, s.address, "/api/v2/status", io.Discard) }
		if err := request(); err != nil { // the first waits for the backlog to be counted
			return 0, err
		}
		return r.latency(request)
	}
}

// latency repeats a request for the run's duration and returns its mean time in microseconds.
func (r *run) latency(request func() error) (float64, error) {
	began := time.Now()
	for n := 1.0; ; n++ {
		if err := request(); err != nil {
			return 0, err
		}
		if elapsed := time.Since(began); elapsed >= r.duration {
			return elapsed.Seconds() * 1e6 / n, nil
		}
	}
}
