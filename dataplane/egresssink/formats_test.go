package egresssink

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// rewriteJournal reads a journal and writes what it found.
func rewriteJournal(journal []byte) (found []byte, err error) {
	err = readJournal(bytes.NewReader(journal), func(e *entry) error {
		found = appendEntry(found, e)
		return nil
	}, func(string) {})
	return found, err
}

func TestADamagedJournalGivesTheRecordsBeforeTheDamage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var journal []byte
		var starts []int
		for range rapid.IntRange(1, 5).Draw(t, "entries") {
			starts = append(starts, len(journal))
			journal = appendEntry(journal, &entry{
				flow: "f", name: "n" + rapid.String().Draw(t, "name"), path: "f/x", accepted: time.Unix(0, rapid.Int64().Draw(t, "time")),
				content: blob{data: rapid.SliceOf(rapid.Byte()).Draw(t, "content")}, metadata: blob{staged: "staged-1"},
			})
		}
		at := rapid.IntRange(0, len(journal)-1).Draw(t, "at")
		whole := 0
		for _, start := range starts {
			if start <= at {
				whole = start
			}
		}
		flipped := bytes.Clone(journal)
		flipped[at] ^= rapid.ByteMin(1).Draw(t, "bits")
		for _, c := range [][2][]byte{
			{journal, journal}, {append(bytes.Clone(journal), make([]byte, at)...), journal},
			{journal[:at], journal[:whole]}, {flipped, journal[:whole]},
		} {
			if got, err := rewriteJournal(c[0]); err != nil || !bytes.Equal(got, c[1]) {
				t.Fatalf("read %q, %v; want %q", got, err, c[1])
			}
		}
	})
}

func TestTheLargestEntryFitsARecord(t *testing.T) {
	name, data := strings.Repeat("n", maxNameBytes), blob{data: make([]byte, inlineLimit)}
	journal := appendEntry(nil, &entry{flow: name, name: name, path: name, method: name[:maxMethod], content: data, metadata: data})
	if got, err := rewriteJournal(journal); err != nil || !bytes.Equal(got, journal) {
		t.Errorf("read %d bytes of %d: %v", len(got), len(journal), err)
	}
}

func TestAStrangeJournalIsRefusedAndKept(t *testing.T) {
	for _, journal := range [][]byte{
		endRecord(beginRecord(nil, 'Z'), 0),
		appendEntry(nil, &entry{flow: "f", name: "x", path: "../x"}),
		appendEntry(nil, &entry{flow: "f", name: "x", path: "f/x", content: blob{staged: "../../x"}}),
	} {
		dir := t.TempDir()
		name := "sink/" + privatePath(journalPrefix+"1")
		must(t, os.MkdirAll(dir+"/sink/"+PrivateDir, 0o700))
		must(t, os.WriteFile(dir+"/"+name, journal, 0o600))
		if _, err := Open(Options{Dir: dir + "/sink"}); !errors.Is(err, errUnknownRecord) {
			t.Error(err)
		}
		expect(t, dir, map[string]string{name: string(journal)})
	}
}

func FuzzJournal(f *testing.F) {
	f.Add(appendEntry(nil, &entry{flow: "f", name: "x", path: "f/x", content: blob{data: []byte("x")}})[recordHeader:])
	f.Fuzz(func(t *testing.T, body []byte) {
		// With its checksum put right, any input reaches the parser.
		record := endRecord(append(make([]byte, recordHeader), body...), 0)
		if got, _ := rewriteJournal(record); len(got) > 0 && !bytes.HasPrefix(body, got[recordHeader:]) {
			t.Errorf("read %q", got)
		}
	})
}

func frames(t tester, files ...File) []byte {
	var request bytes.Buffer
	w := bufio.NewWriterSize(&request, 64)
	for _, f := range files {
		must(t, writeFrame(t.Context(), w, f))
	}
	must(t, w.Flush())
	return request.Bytes()
}

// readFrames returns the files of a request, up to the first that is not whole.
func readFrames(request []byte) (files []File) {
	reader := frameReader{source: bufio.NewReader(bytes.NewReader(request))}
	for {
		f, err := reader.next()
		if err != nil {
			return files
		}
		content, err := io.ReadAll(f.Content)
		if err != nil {
			return files
		}
		f.Metadata, f.Content = bytes.Clone(f.Metadata), bytes.NewReader(content)
		files = append(files, f)
	}
}

func TestARequestCutAnywhereGivesOnlyWholeFiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var request []byte
		ends := []int{0}
		for range rapid.IntRange(1, 4).Draw(t, "files") {
			f := file(rapid.String().Draw(t, "name"), rapid.String().Draw(t, "content"), rapid.IntRange(0, 1e9).Draw(t, "time"))
			request = append(request, frames(t, f)...)
			ends = append(ends, len(request))
		}
		cut := rapid.OneOf(rapid.IntRange(0, len(request)), rapid.SampledFrom(ends)).Draw(t, "cut")
		for ends[len(ends)-1] > cut {
			ends = ends[:len(ends)-1]
		}
		if got, want := frames(t, readFrames(request[:cut])...), request[:ends[len(ends)-1]]; !bytes.Equal(got, want) {
			t.Fatalf("read %q, want %q", got, want)
		}
	})
}

func TestThePrivateAPIRefusesWhatItCannotRead(t *testing.T) {
	dir := t.TempDir()
	handler := open(t, Options{Dir: dir}).APIHandler(testToken)
	one := string(frames(t, file("x", "x", 0)))
	for _, c := range [][2]string{{"", one}, {"-1", one}, {"100001", one}, {"2", one}, {"1", one[:len(one)-1] + "!"}, {"1", strings.Repeat("\xff", 99)}} {
		request, reply := httptest.NewRequest(http.MethodPost, deliverPath, strings.NewReader(c[1])), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+testToken)
		request.Header.Set(countHeader, c[0])
		if handler.ServeHTTP(reply, request); reply.Code != http.StatusBadRequest {
			t.Errorf("%q: %v", c, reply)
		}
	}
	expect(t, dir, nil)
}

func FuzzFrames(f *testing.F) {
	f.Add(frames(f, file("a", "one", 1), File{Flow: "f", Name: "empty"}))
	f.Fuzz(func(t *testing.T, request []byte) {
		if got := frames(t, readFrames(request)...); !bytes.HasPrefix(request, got) {
			t.Errorf("read %q", got)
		}
	})
}
