// Package contenttest is the conformance suite of content.Store.
package contenttest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Bytes returns size random bytes that depend only on seed.
func Bytes(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it never fails
	return data
}

// Flip damages one byte of an object.
func Flip(ctx context.Context, s content.Store, object content.Object, at int64) error {
	r, err := s.Open(ctx, object.ID, 0, object.Size)
	if err != nil {
		return err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	data[at] ^= 1
	return put(ctx, s, object.ID, data)
}

// Run tests a backend. place makes an empty place, and returns a function that
// opens the store there, as often as it is called.
func Run(t *testing.T, place func(t *testing.T) (open func() content.Store)) {
	for name, test := range map[string]func(*testing.T, func() content.Store){
		"identity survives a restart":          identity,
		"objects read back, whole and in part": readBack,
		"an object appears only on commit":     atomicity,
		"a pack takes batches":                 packs,
		"removal and listing":                  removal,
		"many writers at once":                 concurrency,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, place(t))
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(ctx context.Context, s content.Store, id deltafile.ObjectID, data []byte) error {
	w, err := s.Create(ctx, id)
	if err != nil {
		return err
	}
	// Odd steps, so that no write lines up with a buffer.
	if _, err := io.CopyBuffer(w, struct{ io.Reader }{bytes.NewReader(data)}, make([]byte, 70_001)); err != nil {
		return errors.Join(err, w.Abort())
	}
	return w.Commit()
}

func get(t *testing.T, s content.Store, id deltafile.ObjectID, offset, size int) ([]byte, error) {
	r, err := s.Open(t.Context(), id, int64(offset), int64(size))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func expect(t *testing.T, s content.Store, id deltafile.ObjectID, offset, size int, want []byte) {
	t.Helper()
	if got, err := get(t, s, id, offset, size); err != nil || !bytes.Equal(got, want) {
		t.Errorf("object %d at %d+%d: got %d bytes and %v, want %d other bytes", id, offset, size, len(got), err, len(want))
	}
}

func expectMissing(t *testing.T, s content.Store, id deltafile.ObjectID) {
	t.Helper()
	if _, err := get(t, s, id, 0, 1); !errors.Is(err, content.ErrDamaged) {
		t.Errorf("object %d: got %v, want it missing", id, err)
	}
}

func identity(t *testing.T, open func() content.Store) {
	s := open()
	if got, err := s.Identity(t.Context()); got != "" || err != nil {
		t.Fatalf("a new store has the identity %q, %v", got, err)
	}
	must(t, s.SetIdentity(t.Context(), "one"))
	if got, err := open().Identity(t.Context()); got != "one" || err != nil {
		t.Fatalf("got %q, %v", got, err)
	}
}

func readBack(t *testing.T, open func() content.Store) {
	sizes := []int{1, 4096, 1<<20 - 1, 1 << 20, 3<<20 + 4096, 32 << 20, 65<<20 + 17}
	s := open()
	for i, size := range sizes {
		must(t, put(t.Context(), s, deltafile.ObjectID(i+1), Bytes(byte(i), size)))
	}
	s = open()
	for i, size := range sizes {
		id, data := deltafile.ObjectID(i+1), Bytes(byte(i), size)
		expect(t, s, id, 0, size, data)
		expect(t, s, id, size/2, size/3+1, data[size/2:][:size/3+1])
		expect(t, s, id, size-1, 100, data[size-1:])
	}
}

func atomicity(t *testing.T, open func() content.Store) {
	s := open()
	w, err := s.Create(t.Context(), 1)
	must(t, err)
	_, err = w.Write(Bytes(1, 33<<20))
	must(t, err)
	expectMissing(t, s, 1)
	must(t, w.Abort())
	expectMissing(t, s, 1)
}

func packs(t *testing.T, open func() content.Store) {
	s := open()
	pack, err := s.CreatePack(t.Context(), 1)
	must(t, err)
	var all []byte
	for batch := byte(0); !pack.Full(); batch++ {
		if batch == 255 {
			t.Fatal("the pack grows without end")
		}
		data := Bytes(batch, 1+int(batch)*100_000)
		must(t, pack.Append(t.Context(), data))
		expect(t, s, 1, len(all), len(data), data)
		all = append(all, data...)
	}
	must(t, pack.Close())
	expect(t, open(), 1, 0, len(all), all)

	unused, err := s.CreatePack(t.Context(), 2)
	must(t, err)
	must(t, unused.Close())
	expectMissing(t, s, 2)
}

func removal(t *testing.T, open func() content.Store) {
	s := open()
	must(t, put(t.Context(), s, 1, []byte("one")))
	must(t, put(t.Context(), s, 2, []byte("two")))
	must(t, s.Remove(t.Context(), 1))
	must(t, s.Remove(t.Context(), 1))
	expectMissing(t, s, 1)
	expect(t, s, 2, 0, 3, []byte("two"))
	expect(t, s, 2, 3, 1, nil)

	must(t, s.SetIdentity(t.Context(), "no object"))
	must(t, s.Tidy(t.Context()))
	var listed []content.Object
	must(t, s.List(t.Context(), func(object content.Object) error {
		listed = append(listed, object)
		return nil
	}))
	if len(listed) != 1 || listed[0].ID != 2 || listed[0].Size != 3 || time.Since(listed[0].Modified).Abs() > time.Hour {
		t.Errorf("the listing is %v", listed)
	}
}

// concurrency holds more in open writers than a backend will keep in memory.
func concurrency(t *testing.T, open func() content.Store) {
	s := open()
	var writers sync.WaitGroup
	start := make(chan struct{})
	for i := range 40 {
		id, data := deltafile.ObjectID(i+1), Bytes(byte(i), 2_500_000+i)
		w, err := s.Create(t.Context(), id)
		must(t, err)
		_, err = w.Write(data)
		must(t, err)
		writers.Go(func() {
			<-start
			if err := w.Commit(); err != nil {
				t.Error(err)
			}
			expect(t, s, id, 0, len(data), data)
		})
	}
	close(start)
	writers.Wait()
}
