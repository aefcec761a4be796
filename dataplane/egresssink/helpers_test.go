package egresssink

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const testToken = "s3cret-token"

var epoch = time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC)

// tester is what testing and rapid have in common.
type tester interface {
	rapid.TB
	Context() context.Context
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, options Options) *Sink {
	t.Helper()
	sink, err := Open(options)
	must(t, err)
	t.Cleanup(func() { _ = sink.Close() }) // some tests break the disk
	return sink
}

func connect(t testing.TB, sink *Sink) *Client {
	server := httptest.NewServer(sink.APIHandler(testToken))
	client := NewClient(server.URL, testToken)
	t.Cleanup(server.Close)
	t.Cleanup(client.Close)
	return client
}

// file is a file of flow "f", accepted micros after the epoch, whose metadata names its content.
func file(name, content string, micros int) File {
	return File{
		Flow: "f", Name: name, Metadata: []byte(metadataOf(content)), Accepted: epoch.Add(time.Duration(micros) * time.Microsecond),
		Size: int64(len(content)), Content: strings.NewReader(content),
	}
}

func metadataOf(content string) string {
	return `{"of":` + strconv.Quote(content[:min(len(content), 40)]) + `}`
}

// large is content that is staged rather than journalled.
func large(start string) string { return start + string(bytes.Repeat([]byte{'.'}, 3*inlineLimit)) }

func deliver(t tester, to deliverer, files ...File) {
	t.Helper()
	results, err := to.Deliver(t.Context(), files)
	must(t, err)
	if len(results) != len(files) {
		t.Fatalf("%d results for %d files", len(results), len(files))
	}
	for _, err := range results {
		must(t, err)
	}
}

// contents maps the path of each regular file to its content. It leaves out the private directory.
func contents(t tester, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == PrivateDir {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		found[path] = string(data)
		return err
	}))
	return found
}

// pairs is the tree that holds these names and contents in flow "f", with their metadata files.
func pairs(namesAndContents ...string) map[string]string {
	want := map[string]string{}
	for pair := range slices.Chunk(namesAndContents, 2) {
		want["f/"+pair[0]], want["f/"+pair[0]+".POST.metadata.json"] = pair[1], metadataOf(pair[1])
	}
	return want
}

func expect(t testing.TB, dir string, want map[string]string) {
	t.Helper()
	if got := contents(t, dir); !maps.Equal(got, want) {
		t.Fatalf("the sink holds\n%.70q\nwant\n%.70q", got, want)
	}
}

func expectNoPrivateFiles(t testing.TB, dir string) {
	t.Helper()
	if left := contents(t, filepath.Join(dir, PrivateDir)); len(left) > 0 {
		t.Fatalf("the private directory holds %q", slices.Collect(maps.Keys(left)))
	}
}
