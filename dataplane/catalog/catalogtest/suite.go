// Package catalogtest is the conformance suite of a catalog.Dialect.
package catalogtest

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Run tests a backend. place makes an empty database, and returns a function
// that connects to it, as often as it is called.
func Run(t *testing.T, place func(t *testing.T) (connect func() catalog.Database)) {
	for name, test := range map[string]func(*fixture){
		"records survive a restart, whatever they hold": records,
		"a failed transaction leaves nothing":           rollback,
		"a newer schema is refused":                     newerSchema,
		"receipts hold until they expire":               receipts,
		"the outbox is ordered and waits for due times": outbox,
		"a file's stage follows its deliveries":         stages,
		"an acknowledgement covers only earlier errors": acknowledgements,
		"imports keep their time and refuse a used did": imports,
		"every filter selects exactly":                  filters,
		"replicas that start together agree":            startTogether,
		"object ids and sweeps are given out once":      givenOutOnce,
		"claims in a shared catalog never overlap":      leases,
		"paging misses and repeats nothing":             paging,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := &fixture{T: t, connect: place(t)}
			f.open()
			t.Cleanup(func() { _ = f.catalog.Close() })
			test(f)
		})
	}
}

var epoch = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

type fixture struct {
	*testing.T
	connect func() catalog.Database
	catalog *catalog.Catalog
	files   int
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) open() {
	var err error
	f.catalog, err = catalog.Open(f.Context(), f.connect())
	f.must(err)
}

func (f *fixture) update(change func(*catalog.Tx) error) {
	f.Helper()
	f.must(f.catalog.Update(f.Context(), change))
}

// file returns a file that is a second younger than the last, with a delivery to each sink.
func (f *fixture) file(name string, sinks ...string) *deltafile.DeltaFile {
	f.files++
	file := &deltafile.DeltaFile{
		Seq: deltafile.SeqAt(epoch.Add(time.Duration(f.files) * time.Second)),
		DID: uuid.New(), Name: name, DataSource: "orders", MediaType: "text/plain",
	}
	for _, sink := range sinks {
		file.Deliveries = append(file.Deliveries, deltafile.Delivery{Route: sink, Sink: sink, Flow: "flow", State: deltafile.InFlight, Due: file.Seq})
	}
	file.Stage = deltafile.StageOf(file.Deliveries)
	return file
}

func (f *fixture) insert(files ...*deltafile.DeltaFile) {
	f.Helper()
	f.update(func(tx *catalog.Tx) error { return tx.Insert(files) })
}

func (f *fixture) get(file *deltafile.DeltaFile) *deltafile.DeltaFile {
	f.Helper()
	got, err := f.catalog.Get(f.Context(), file.DID, nil)
	f.must(err)
	return got
}

func (f *fixture) settle(file *deltafile.DeltaFile, index int, state deltafile.Stage, lastError string) {
	f.Helper()
	d := &file.Deliveries[index]
	d.State, d.LastError, d.Attempts, d.Modified = state, lastError, d.Attempts+1, epoch.Add(time.Hour)
	f.update(func(tx *catalog.Tx) error { return tx.Settle([]*deltafile.Task{{File: *file, Delivery: *d}}) })
}

func (f *fixture) latest() (seq deltafile.Seq) {
	f.update(func(tx *catalog.Tx) (err error) {
		seq, err = tx.LatestSeq(0)
		return err
	})
	return seq
}

func records(f *fixture) {
	odd := f.file(strings.Repeat("é'", 1365), "a", "b")
	odd.Account, odd.Content = "sender", deltafile.Extent{Object: 1 << 60, Offset: 1 << 33, Size: 1 << 40}
	odd.Metadata = deltafile.NewPairs(map[string]string{"nul": "\x00", "long": strings.Repeat("😀", 250_000)})
	// A name that looks like a number or a time must come back as it was.
	files := []*deltafile.DeltaFile{odd, f.file("007"), f.file("2026-03-01T12:00:00.10Z"), f.file("2026-03-01T12:00:00Z")}
	// A dialect may insert a few files in one way, and many in another.
	f.insert(files...)
	few := len(files)
	for _, file := range files[:few] {
		twin := f.file(file.Name, "a")
		twin.Account, twin.Content, twin.Metadata = file.Account, file.Content, file.Metadata
		files = append(files, twin)
	}
	for i := range 201 {
		files = append(files, f.file(`NULL\N`, []string{"a", "b", "c"}[:i%4]...))
	}
	f.insert(files[few:]...)
	for _, id := range []string{"one", "two"} {
		f.update(func(tx *catalog.Tx) error { return tx.OfferIdentity(catalog.Identity{ID: id, Role: catalog.Serving}) })
	}
	f.must(f.catalog.Close())

	f.open()
	for _, want := range files {
		want.Content.File = want.Seq
		if got := f.get(want); !reflect.DeepEqual(got, want) {
			f.Fatalf("got %.200v, want %.200v", got, want)
		}
	}
	if identity, err := f.catalog.Identity(f.Context()); identity.ID != "one" || err != nil {
		f.Errorf("the identity is %q, %v", identity, err)
	}
	if latest := f.latest(); latest != files[len(files)-1].Seq {
		f.Errorf("the latest Seq is %d", latest)
	}
	if _, err := f.catalog.Get(f.Context(), odd.DID, deltafile.Scope{"other"}); !errors.Is(err, deltafile.NotFound) {
		f.Errorf("outside the scope: got %v", err)
	}
}

func rollback(f *fixture) {
	first, twin := f.file("first", "a"), f.file("twin")
	twin.DID = first.DID
	if err := f.catalog.Update(f.Context(), func(tx *catalog.Tx) error {
		return tx.Insert([]*deltafile.DeltaFile{first, twin})
	}); err == nil || errors.Is(err, catalog.ErrUnknownOutcome) {
		f.Fatalf("a did was used twice: got %v", err)
	}
	if empty, err := f.catalog.IsEmpty(f.Context()); !empty || err != nil || f.due("a", catalog.Start) != "" {
		f.Fatalf("something was left: %v", err)
	}
	f.insert(first)
}

func newerSchema(f *fixture) {
	f.update(func(tx *catalog.Tx) error {
		_, err := tx.Exec(`INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, true)`)
		return err
	})
	if _, err := catalog.Open(f.Context(), f.connect()); err == nil || !strings.Contains(err.Error(), "newer deltagate") {
		f.Fatalf("got %v", err)
	}
}

func receipts(f *fixture) {
	first := &catalog.Receipt{Key: []byte("key"), Fingerprint: []byte("1"), DIDs: []uuid.UUID{uuid.New(), uuid.New()}, Expires: epoch.Add(time.Hour)}
	second := &catalog.Receipt{Key: first.Key, Fingerprint: []byte("2"), DIDs: []uuid.UUID{uuid.New()}, Expires: epoch.Add(2 * time.Hour)}
	keep := func(now time.Time, want error, receipts ...*catalog.Receipt) {
		f.Helper()
		if err := f.catalog.Update(f.Context(), func(tx *catalog.Tx) error { return tx.KeepReceipts(receipts, now) }); !errors.Is(err, want) {
			f.Errorf("got %v, want %v", err, want)
		}
	}
	keep(epoch, catalog.ErrKeyTaken, first, second)
	keep(epoch, nil, first)
	keep(epoch, catalog.ErrKeyTaken, second)
	keep(first.Expires, nil, second)
	for now, want := range map[time.Time]*catalog.Receipt{first.Expires: second, second.Expires: nil} {
		if got, err := f.catalog.Receipts(f.Context(), [][]byte{[]byte("unknown"), first.Key}, now); err != nil || !reflect.DeepEqual(got["key"], want) {
			f.Errorf("at %v: got %v and %v, want %v", now, got, err, want)
		}
	}
	for want, now := range []time.Time{first.Expires, second.Expires} {
		f.update(func(tx *catalog.Tx) error {
			dropped, err := tx.DropReceipts(now, 10)
			if int(dropped) != want {
				f.Errorf("at %v: dropped %d, want %d", now, dropped, want)
			}
			return err
		})
	}
}

func imports(f *fixture) {
	native := f.file("native")
	f.insert(native)
	want := &deltafile.Import{Record: []byte(`{}`), ErrorCause: "boom", Objects: map[uuid.UUID]deltafile.Extent{uuid.New(): {Object: 1, Offset: 2, Size: 3}}}
	for range 3 {
		file := f.file("imported")
		file.Seq, file.Imported = native.Seq, epoch
		for _, fresh := range []bool{true, false} {
			f.update(func(tx *catalog.Tx) error {
				inserted, err := tx.InsertImported(*file, want)
				if inserted != fresh {
					f.Errorf("inserted is %t, want %t", inserted, fresh)
				}
				return err
			})
		}
		stored := f.get(file)
		for id, extent := range want.Objects {
			extent.File, extent.Part = stored.Seq, id
			want.Objects[id] = extent
		}
		got, err := f.catalog.Import(f.Context(), stored)
		if err != nil || !reflect.DeepEqual(got, want) || !stored.Seq.Time().Equal(native.Seq.Time()) || !stored.Imported.Equal(epoch) {
			f.Errorf("got %+v with %+v, %v", stored, got, err)
		}
	}
	if latest := f.latest(); latest != native.Seq {
		f.Errorf("imports moved the clock to %d", latest)
	}
}
