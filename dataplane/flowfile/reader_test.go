package flowfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/dataplane/flowfile"
)

var sample = []file{
	{attributes{"filename": "résumé.txt", "blank": ""}, "first"},
	{attributes{"": "no key"}, ""},
	{attributes{"filename": "c"}, "third"},
}

func eachVersion(t *testing.T, test func(*testing.T, flowfile.Version)) {
	t.Parallel()
	for _, v := range versions {
		t.Run(fmt.Sprint("v", v), func(t *testing.T) { test(t, v) })
	}
}

func TestVersionOf(t *testing.T) {
	for contentType, want := range map[string]flowfile.Version{
		"application/flowfile":                      flowfile.V1,
		"application/flowfile-v1":                   flowfile.V1,
		"application/flowfile-v2;":                  flowfile.V2,
		" Application/FlowFile-V3 ; charset=UTF-8":  flowfile.V3,
		"application/flowfile-v4":                   0,
		"text/plain; type=\"application/flowfile\"": 0,
		"": 0,
	} {
		if got, ok := flowfile.VersionOf(contentType); got != want || ok != (want != 0) {
			t.Errorf("VersionOf(%q) = %d, %t; want %d", contentType, got, ok, want)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching("(`|&|#|;|27|amp|\x1b|\r|\n|😀|]]>){0,8}"))
	files := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) file {
		content := strings.Repeat(rapid.String().Draw(t, "content"), rapid.IntRange(0, 5000).Draw(t, "times"))
		return file{rapid.MapOfN(text, text, 1, 12).Draw(t, "attributes"), content}
	}), 1, 4)
	readers := []func(io.Reader) io.Reader{iotest.HalfReader, iotest.DataErrReader, iotest.OneByteReader}
	eachVersion(t, func(t *testing.T, v flowfile.Version) {
		rapid.Check(t, func(t *rapid.T) {
			want := files.Draw(t, "files")
			in := rapid.SampledFrom(readers).Draw(t, "reader")(strings.NewReader(pack(v, want...)))
			if got, err := readAll(in, v, limit); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %q, %v", got, err)
			}
		})
	})
}

func TestOnlyACutBetweenFlowFilesIsClean(t *testing.T) {
	eachVersion(t, func(t *testing.T, v flowfile.Version) {
		stream := pack(v, sample...)
		ends := []int{len(pack(v, sample[:1]...)), len(pack(v, sample[:2]...)), len(stream)}
		for cut := range len(stream) + 1 {
			got, err := readAll(strings.NewReader(stream[:cut]), v, limit)
			whole, clean := slices.BinarySearch(ends, cut)
			if clean {
				if err != nil || !reflect.DeepEqual(got, sample[:whole+1]) {
					t.Fatalf("cut at %d: got %q, %v", cut, got, err)
				}
			} else if !errors.Is(err, flowfile.ErrMalformed) || errors.Is(err, io.EOF) ||
				!strings.HasPrefix(err.Error(), fmt.Sprintf("FlowFile %d: ", whole+1)) {
				t.Fatalf("cut at %d, in FlowFile %d: %v", cut, whole+1, err)
			}
		}
	})
}

// failOnce returns its error together with its last bytes, and io.EOF from then on.
type failOnce struct {
	*strings.Reader
	err error
}

func (f *failOnce) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	if f.Len() == 0 && f.err != nil {
		err, f.err = f.err, nil
	}
	return n, err
}

func TestAFailedReadIsNotMalformed(t *testing.T) {
	eachVersion(t, func(t *testing.T, v flowfile.Version) {
		stream := pack(v, sample[:2]...)
		for cut := range len(stream) + 1 {
			_, err := readAll(&failOnce{strings.NewReader(stream[:cut]), io.ErrUnexpectedEOF}, v, limit)
			if !errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, flowfile.ErrMalformed) {
				t.Fatalf("failure at %d: got %v", cut, err)
			}
		}
		lost := fmt.Errorf("connection lost: %w", io.EOF)
		if _, err := readAll(&failOnce{strings.NewReader(stream), lost}, v, limit); err == nil {
			t.Error("a failure that wraps io.EOF passed for a clean end")
		}
	})
}

func TestNextSkipsUnreadContent(t *testing.T) {
	eachVersion(t, func(t *testing.T, v flowfile.Version) {
		stream := pack(v, sample...)
		r := flowfile.NewReader(strings.NewReader(stream[:strings.Index(stream, "third")+2]), v, limit)
		for _, want := range sample {
			if h, err := r.Next(); err != nil || !reflect.DeepEqual(h.Attributes, want.Attributes) {
				t.Fatalf("got %v, %v; want %v", h, err, want)
			}
		}
		for range 2 {
			if _, err := r.Next(); !errors.Is(err, flowfile.ErrMalformed) || !strings.Contains(err.Error(), "2 of 5 bytes") {
				t.Fatalf("skipping a short content: %v", err)
			}
		}
	})
}

func TestLimitIsExactAndPerFlowFile(t *testing.T) {
	eachVersion(t, func(t *testing.T, v flowfile.Version) {
		const size = 100_000
		f := file{attributes{"é": "`", "k": strings.Repeat("\x7f", size-4)}, "x"}
		stream := pack(v, f, f)
		if got, err := readAll(strings.NewReader(stream), v, size); err != nil || !reflect.DeepEqual(got, []file{f, f}) {
			t.Errorf("at the limit: %d files, %v", len(got), err)
		}
		_, err := readAll(strings.NewReader(stream), v, size-1)
		if !errors.Is(err, flowfile.ErrTooLarge) || errors.Is(err, flowfile.ErrMalformed) {
			t.Errorf("past the limit: %v", err)
		}
	})
}

// direct counts the bytes that are read straight into one buffer.
type direct struct {
	io.Reader
	buf []byte
	n   int
}

func (d *direct) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	if &p[0] == &d.buf[0] {
		d.n += n
	}
	return n, err
}

func TestLargeContentBypassesTheBuffer(t *testing.T) {
	eachVersion(t, func(t *testing.T, v flowfile.Version) {
		const size = 1 << 20
		stream := pack(v, file{attributes{"k": "v"}, strings.Repeat("x", size)})
		in := &direct{Reader: strings.NewReader(stream), buf: make([]byte, 32<<10)}
		r := flowfile.NewReader(in, v, limit)
		_, err := r.Next()
		for err == nil {
			_, err = r.Read(in.buf)
		}
		if !errors.Is(err, io.EOF) || in.n < size-2*len(in.buf) {
			t.Errorf("%d of %d bytes came directly, then %v", in.n, size, err)
		}
	})
}

// checkStream holds for any input: it is refused for a stated reason, or what
// it gave survives being written and read again.
func checkStream(t *testing.T, v flowfile.Version, stream []byte) {
	const limit = 1 << 10
	files, err := readAll(bytes.NewReader(stream), v, limit)
	if err != nil {
		if errors.Is(err, flowfile.ErrMalformed) == errors.Is(err, flowfile.ErrTooLarge) {
			t.Fatalf("unclassified error: %v", err)
		}
		return
	}
	again, err := readAll(strings.NewReader(pack(v, files...)), v, limit)
	if err != nil || !reflect.DeepEqual(again, files) {
		t.Fatalf("read %q, then %q, %v", files, again, err)
	}
}

func FuzzReader(f *testing.F) {
	for i, v := range versions {
		f.Add(uint8(i), []byte(pack(v, sample...)))
	}
	f.Fuzz(func(t *testing.T, i uint8, stream []byte) {
		checkStream(t, versions[int(i)%len(versions)], stream)
	})
}

// BenchmarkReader reads a request of 10,000 FlowFiles of 1 KiB.
func BenchmarkReader(b *testing.B) {
	const count = 10_000
	f := file{
		attributes{"filename": "orders-000123.csv", "path": "./", "uuid": "5f0c9a4e-2b7d-4c1e-9d3a-6e8f1b2c4d5e"},
		strings.Repeat("x", 1<<10),
	}
	for _, v := range versions {
		b.Run(fmt.Sprint("v", v), func(b *testing.B) {
			stream, content := strings.Repeat(pack(v, f), count), make([]byte, len(f.Content))
			b.ReportAllocs()
			for b.Loop() {
				r := flowfile.NewReader(strings.NewReader(stream), v, limit)
				for range count {
					_, err := r.Next()
					must(err)
					_, err = io.ReadFull(r, content)
					must(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/FlowFile")
		})
	}
}
