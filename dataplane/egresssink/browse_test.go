package egresssink

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

func eachBrowser(t *testing.T, test func(t *testing.T, dir string, sink *Sink, browser Browser)) {
	for _, name := range []string{"local", "remote"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			sink := open(t, Options{Dir: dir})
			var browser Browser = sink
			if name == "remote" {
				browser = connect(t, sink)
			}
			test(t, dir, sink, browser)
		})
	}
}

func TestAFileIsReadWithItsMetadataAndFromAnyOffset(t *testing.T) {
	eachBrowser(t, func(t *testing.T, _ string, sink *Sink, browser Browser) {
		const name = "a b/é?#%&+.txt"
		request := httptest.NewRequest(http.MethodPatch, "/", strings.NewReader(large("0123456789")))
		request.Header.Set(metadataHeader, `{"flow":"f","filename":"`+name+`","n":[1],"none":null}`)
		sink.Handler().ServeHTTP(httptest.NewRecorder(), request)

		entry, err := browser.Entry(t.Context(), "f/"+name)
		must(t, err)
		want := map[string]string{"flow": "f", "filename": name, "n": "[1]", "none": "null"}
		if entry.Name != "é?#%&+.txt" || entry.Size != int64(len(large("0123456789"))) || !maps.Equal(entry.Metadata, want) {
			t.Errorf("got %+v", entry)
		}
		content, err := browser.Content(t.Context(), "f/"+name)
		must(t, err)
		defer content.Close()
		readFrom := func(offset int64) (string, error) {
			_, err := content.Seek(offset, io.SeekStart)
			must(t, err)
			data, err := io.ReadAll(content)
			return string(data), err
		}
		for _, offset := range []int64{0, 7} {
			if got, err := readFrom(offset); err != nil || got != large("0123456789")[offset:] {
				t.Errorf("from %d: got %.20q, %v", offset, got, err)
			}
		}
		replacement := file(name, large("abcdefghij"), 0)
		replacement.Accepted = entry.Modified.AddDate(0, 0, 1)
		deliver(t, sink, replacement)
		if got, err := readFrom(3); !errors.Is(err, deltafile.Conflict) && !strings.HasPrefix(got, "345") {
			t.Errorf("once replaced: got %.20q, %v", got, err)
		}
		if space, err := browser.Space(t.Context()); err != nil || space.Free <= 0 || space.Total < space.Free {
			t.Errorf("got %+v, %v", space, err)
		}
		must(t, sink.Close())
		if _, err := browser.Entry(t.Context(), ""); !errors.Is(err, deltafile.Unavailable) {
			t.Errorf("once closed: got %v", err)
		}
	})
}

func TestOnlyDeliveredFilesCanBeRead(t *testing.T) {
	eachBrowser(t, func(t *testing.T, dir string, sink *Sink, browser Browser) {
		deliver(t, sink, file("a", "a", 0))
		outside := t.TempDir()
		must(t, errors.Join(
			os.WriteFile(filepath.Join(outside, "x"), nil, 0o600), os.Symlink(outside, filepath.Join(dir, "out")),
			os.Symlink(PrivateDir, filepath.Join(dir, "in")), unix.Mkfifo(filepath.Join(dir, "pipe"), 0o600),
		))
		for want, paths := range map[error][]string{
			deltafile.NotFound: {"b", "f/a/b", "out", "out/x", "in", "pipe", PrivateDir, "f/a.POST.metadata.json", strings.Repeat("n", 300)},
			deltafile.Invalid:  {"..", "f/../..", "f/../" + PrivateDir, "./" + PrivateDir, "f/\x00"},
		} {
			for _, path := range paths {
				_, entry := browser.Entry(t.Context(), path)
				_, listing := browser.List(t.Context(), path, "")
				_, content := browser.Content(t.Context(), path)
				if !errors.Is(entry, want) || !errors.Is(listing, want) || !errors.Is(content, want) {
					t.Errorf("%.30q: got %v; %v; %v", path, entry, listing, content)
				}
			}
		}
		if top, err := browser.List(t.Context(), "", ""); err != nil || len(top.Entries) != 1 || !top.Entries[0].Directory || top.Cursor != "" {
			t.Errorf("got %+v, %v", top, err)
		}
	})
}

func TestPagesGiveEachNameOnceAndInOrder(t *testing.T) {
	eachBrowser(t, func(t *testing.T, dir string, sink *Sink, browser Browser) {
		var files []File
		var want, got []string
		for i := range 2*pageSize + 10 {
			want = append(want, fmt.Sprintf("%04d", i))
			files = append(files, file(want[i], "", 0))
		}
		deliver(t, sink, files...)
		first, err := browser.List(t.Context(), "f/", "")
		must(t, err)
		must(t, os.Remove(filepath.Join(dir, "f", want[len(want)-1])))
		second, err := browser.List(t.Context(), "f/", first.Cursor)
		must(t, err)
		third, err := browser.List(t.Context(), "f/", second.Cursor)
		must(t, err)
		for _, entry := range slices.Concat(first.Entries, second.Entries, third.Entries) {
			got = append(got, entry.Name)
		}
		if !slices.Equal(got, want[:len(want)-1]) || len(first.Entries) != pageSize || third.Cursor != "" {
			t.Errorf("got %d, %d and %d entries, then %q", len(first.Entries), len(second.Entries), len(third.Entries), third.Cursor)
		}
		deliver(t, sink, file("0", "", 0))
		if again, err := browser.List(t.Context(), "f", ""); err != nil || again.Entries[0].Name != "0" {
			t.Errorf("a first page misses a new file: %v", err)
		}
	})
}

func TestAStrangersNotFoundMeansThatTheSinkIsAway(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if _, err := NewClient(server.URL, testToken).Entry(t.Context(), "f"); !errors.Is(err, deltafile.Unavailable) || errors.Is(err, deltafile.NotFound) {
		t.Error(err)
	}
}

func TestLeastKeepsAPrefixOfTheSortedItems(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SliceOf(rapid.IntRange(0, 20)).Draw(t, "items")
		l := least[int]{compare: cmp.Compare[int], weigh: func(int) int { return 1 }, limit: 4}
		for _, item := range items {
			l.add(item)
		}
		slices.Sort(items)
		n := len(l.sorted())
		if !slices.Equal(l.items, items[:n]) || n > 4 || n < len(items) && (n < 2 || *l.dropped != items[n]) {
			t.Fatalf("kept %v of %v", l.items, items)
		}
	})
}
