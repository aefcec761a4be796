package egresssink

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestDistinctNamesNeverOverwriteEachOther(t *testing.T) {
	dir := t.TempDir()
	sink := open(t, Options{Dir: dir})
	names := []string{
		"x", "a/x", "b/x", "a//x", "./x", "/x", "x/", `a\x`, "x\x00", "..", "../x", "a", "x/y",
		strings.Repeat("n", 250), strings.Repeat("n", maxNameBytes), "x.POST.metadata.json", safeName("a"),
	}
	for range 2 {
		var files []File
		for i, name := range names {
			files = append(files, file(name, fmt.Sprint(i), 0))
		}
		deliver(t, sink, files...)
		if found := contents(t, dir); len(found) != 2*len(names) {
			t.Fatalf("%d names gave %.70q", len(names), found)
		}
	}
	must(t, os.RemoveAll(dir+"/f/a"))
	deliver(t, sink, file("a", "again", 1))
	if got := contents(t, dir)["f/"+safeName("a")]; got != "again" {
		t.Errorf("the diverted name moved: %q", got)
	}
}

func TestLinksLeadNowhere(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	must(t, os.Mkdir(dir+"/f", 0o700))
	must(t, os.Symlink(outside, dir+"/f/dir"))
	must(t, os.Symlink(outside+"/x", dir+"/f/x"))
	deliver(t, open(t, Options{Dir: dir}), file("dir/x", "1", 0), file("x", "2", 0))
	expect(t, dir, pairs(safeName("dir/x"), "1", safeName("x"), "2"))
	expect(t, outside, nil)
}

func TestAnotherMethodReplacesTheMetadataFile(t *testing.T) {
	dir := t.TempDir()
	handler := open(t, Options{Dir: dir}).Handler()
	const header = `{"flow":"f","filename":"x"}`
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPost} {
		request, reply := httptest.NewRequest(method, "/", strings.NewReader(method)), httptest.NewRecorder()
		request.Header.Set(metadataHeader, header)
		if handler.ServeHTTP(reply, request); reply.Code != http.StatusOK {
			t.Fatal(reply)
		}
		expect(t, dir, map[string]string{"f/x": method, "f/x." + method + ".metadata.json": header})
	}
}
