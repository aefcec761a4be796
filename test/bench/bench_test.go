package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deltagate/deltagate/dataplane/flowfile"
)

func loadOn(t *testing.T, handler http.HandlerFunc, what traffic) *load {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	l, err := connect(t.Context(), server.Listener.Addr().String(), what)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.hangUp)
	return l
}

func TestLoadCountsEachFileAndNamesItOnce(t *testing.T) {
	for want, what := range map[int]traffic{12: files(kiB, 4), 150: flowFiles(50)} {
		var mu sync.Mutex
		names := map[string]bool{}
		l := loadOn(t, func(_ http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			version, packaged := flowfile.VersionOf(r.Header.Get("Content-Type"))
			if !packaged {
				names[r.Header.Get("Filename")] = true
				return
			}
			stream := flowfile.NewReader(r.Body, version, kiB)
			for h, err := stream.Next(); err == nil; h, err = stream.Next() {
				names[h.Attributes["filename"]] = true
			}
		}, what)
		for range 3 {
			for _, s := range l.senders {
				if err := l.send(s); err != nil {
					t.Fatal(err)
				}
			}
		}
		mu.Lock()
		if len(names) != want || l.sent.Load() != int64(want) {
			t.Errorf("counted %d files under %d names, want %d", l.sent.Load(), len(names), want)
		}
		mu.Unlock()
	}
}

func TestAnythingBut200FailsTheLoad(t *testing.T) {
	l := loadOn(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "later", http.StatusAccepted)
	}, files(kiB, 2))
	if err := l.sendFor(time.Minute); err == nil || !strings.Contains(err.Error(), `202 Accepted: "later"`) {
		t.Errorf("got %v", err)
	}
}

func TestRowsJudgeTheMedians(t *testing.T) {
	ratio := workload{target: atLeast(3), baseline: ingest(traffic{})}
	for want, res := range map[string]result{
		"30 10 3 ≥ 3 1 met":            {workload: ratio, ours: []float64{900, 1, 30}, theirs: []float64{8, 12}, peak: miB},
		"29 10 2.9 ≥ 3 0 MISSED":       {workload: ratio, ours: []float64{29}, theirs: []float64{10}},
		"1,500 - - ≥ 3 0 not compared": {workload: ratio, ours: []float64{1500}},
		"81 - - ≤ 80 0 MISSED":         {workload: workload{target: atMost(80)}, ours: []float64{81}},
		"- - - ≥ 3 - FAILED":           {workload: ratio, ours: []float64{30}, err: io.EOF},

		"30 10 3 ≥ 3 257 met; memory MISSED, over 256 MiB": {
			workload: ratio, ours: []float64{30}, theirs: []float64{10}, peak: 257 * miB,
		},
	} {
		if got := strings.Join(res.row()[2:], " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
