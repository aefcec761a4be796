package content_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/content/contenttest"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// object is a store in which every id reads the same bytes.
type object struct {
	content.Store
	bytes.Buffer
	opens int
}

func (o *object) Open(_ context.Context, _ deltafile.ObjectID, offset, size int64) (io.ReadCloser, error) {
	o.opens++
	return io.NopCloser(io.NewSectionReader(bytes.NewReader(o.Bytes()), offset, size)), nil
}

func encode(t rapid.TB, step int, contents ...[]byte) (*object, []deltafile.Extent) {
	o := &object{}
	encoder := content.NewEncoder(&o.Buffer, 7, 0)
	var extents []deltafile.Extent
	for _, data := range contents {
		for part := range slices.Chunk(data, step) {
			if _, err := encoder.Write(part); err != nil {
				t.Fatal(err)
			}
		}
		extent, err := encoder.End()
		if err != nil {
			t.Fatal(err)
		}
		extents = append(extents, extent)
	}
	return o, extents
}

var sizes = rapid.OneOf(rapid.IntRange(0, 200_000), rapid.SampledFrom([]int{0, 1, 65535, 65536, 65537, 131072}))

func TestBlocksKeepTheirStoredForm(t *testing.T) {
	o, _ := encode(t, 1, []byte("ab"), []byte("ab"))
	if got, want := hex.EncodeToString(o.Bytes()), "61623087cf946162e1363983"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnyRangeReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var contents [][]byte
		for i, size := range rapid.SliceOfN(sizes, 1, 5).Draw(t, "sizes") {
			contents = append(contents, contenttest.Bytes(byte(i), size))
		}
		o, extents := encode(t, rapid.IntRange(1000, 150_000).Draw(t, "step"), contents...)
		reader := content.NewReader(context.Background(), o)
		for range 5 {
			i := rapid.IntRange(0, len(contents)-1).Draw(t, "content")
			from := rapid.IntRange(0, len(contents[i])).Draw(t, "from")
			size := rapid.IntRange(0, len(contents[i])-from).Draw(t, "size")
			got, err := io.ReadAll(io.NewSectionReader(reader.Section(extents[i]), int64(from), int64(size)))
			if err != nil || !bytes.Equal(got, contents[i][from:][:size]) {
				t.Fatalf("got %d bytes and %v", len(got), err)
			}
		}
	})
}

func TestDamageIsAnErrorNeverAWrongByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := contenttest.Bytes(1, 1+sizes.Draw(t, "size"))
		o, extents := encode(t, len(data), data)
		at := rapid.IntRange(0, o.Len()-1).Draw(t, "at")
		switch rapid.SampledFrom([]string{"flip", "cut", "another object"}).Draw(t, "damage") {
		case "flip":
			o.Bytes()[at] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		case "cut":
			o.Truncate(at)
		default:
			extents[0].Object++
		}
		got, err := io.ReadAll(content.NewReader(context.Background(), o).Section(extents[0]))
		if !errors.Is(err, content.ErrDamaged) || errors.Is(err, io.EOF) || !bytes.HasPrefix(data, got) {
			t.Fatalf("got %d bytes and %v", len(got), err)
		}
	})
}

func TestABatchOpensItsPackOnce(t *testing.T) {
	o, extents := encode(t, 1024, slices.Repeat([][]byte{contenttest.Bytes(1, 1024)}, 500)...)
	reader := content.NewReader(t.Context(), o)
	for _, extent := range extents {
		reader.Expect(extent)
	}
	for i := 0; i < len(extents); i += 2 {
		if _, err := io.ReadAll(reader.Section(extents[i])); err != nil {
			t.Fatal(err)
		}
	}
	if o.opens != 1 {
		t.Errorf("the pack was opened %d times", o.opens)
	}
}
