// Package faults_test breaks a loaded data plane, and then checks every file
// that it had acknowledged.
package faults_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/content/contenttest"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/binary"
	"github.com/deltagate/deltagate/test/services"
)

func TestMain(m *testing.M) {
	defer services.StopAll()
	binary.Main(m)
}

const senders = 8

// file is one request. Its name is also its idempotency key.
type file struct {
	name string
	seed byte
	size int
	did  string
}

func (f file) content() string { return f.name + string(contenttest.Bytes(f.seed, f.size)) }

// ledger holds what was sent: files with a DID were acknowledged, the others are in doubt.
type ledger struct {
	client *http.Client

	mu           sync.Mutex
	acknowledged []file
	inDoubt      []file
	loads        uint64
}

func newLedger(t *testing.T) *ledger {
	l := &ledger{client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}}
	t.Cleanup(l.client.CloseIdleConnections)
	return l
}

func (l *ledger) call(method, url, body string, header http.Header) (string, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header = header
	response, err := l.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, reply)
	}
	return string(reply), err
}

func (l *ledger) send(url string, f file) (err error) {
	f.did, err = l.call(http.MethodPost, url+"/api/v2/deltafile/ingress", f.content(), http.Header{
		"Content-Type": {"application/octet-stream"}, "Datasource": {"default"}, "Filename": {f.name}, "Idempotency-Key": {f.name},
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		l.acknowledged = append(l.acknowledged, f)
	} else {
		l.inDoubt = append(l.inDoubt, f)
	}
	return err
}

// load sends files of mixed sizes to the servers while script runs. The script
// can wait until some more of them have been acknowledged.
func (l *ledger) load(t *testing.T, script func(await func(more int)), urls ...string) {
	l.loads++
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for sender := range senders {
		running.Go(func() {
			random := rand.New(rand.NewPCG(l.loads, uint64(sender)))
			for i := 0; ctx.Err() == nil; i++ {
				f := file{name: fmt.Sprintf("%d-%d-%d", l.loads, sender, i), seed: byte(random.Uint32()), size: random.IntN(3000)}
				if random.IntN(50) == 0 {
					f.size = random.IntN(1_000_000)
				}
				if l.send(urls[random.IntN(len(urls))], f) != nil {
					time.Sleep(20 * time.Millisecond)
				}
			}
		})
	}
	script(func(more int) {
		before := l.taken()
		servertest.Eventually(t, "more files are acknowledged", func() bool { return l.taken() >= before+more })
	})
}

func (l *ledger) taken() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.acknowledged)
}

// verify resends what is in doubt, as a sender would. Then every file must be
// recorded once, readable, and whole at the sink with its own metadata.
func (l *ledger) verify(t *testing.T, url, sinkDir string) {
	t.Helper()
	doubts := l.inDoubt
	l.inDoubt = nil
	for _, f := range doubts {
		servertest.Eventually(t, f.name+" is taken", func() bool { return l.send(url, f) == nil })
	}
	servertest.Eventually(t, "all files are delivered", func() bool { return l.count(t, url, "IN_FLIGHT") == 0 })
	if recorded := l.count(t, url, "COMPLETE"); recorded != len(l.acknowledged) {
		t.Errorf("%d files are recorded as delivered, but %d were acknowledged", recorded, len(l.acknowledged))
	}
	dir := filepath.Join(sinkDir, "default")
	for _, f := range l.acknowledged {
		want := sha256.Sum256([]byte(f.content()))
		if stored, err := l.call(http.MethodGet, url+"/api/v2/deltafile/"+f.did+"/content", "", http.Header{}); err != nil || sha256.Sum256([]byte(stored)) != want {
			t.Fatalf("%s is not stored: %v", f.name, err)
		}
		if delivered, err := os.ReadFile(filepath.Join(dir, f.name)); err != nil || sha256.Sum256(delivered) != want {
			t.Fatalf("%s is not at the sink: %v", f.name, err)
		}
		if metadata, err := os.ReadFile(filepath.Join(dir, f.name+".POST.metadata.json")); err != nil || !strings.Contains(string(metadata), f.did) {
			t.Fatalf("%s has the metadata %q, %v", f.name, metadata, err)
		}
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 2*len(l.acknowledged) {
		t.Errorf("the sink has %d entries for %d files, %v", len(entries), len(l.acknowledged), err)
	}
	t.Logf("verified %d files, of which %d had to be resent", len(l.acknowledged), len(doubts))
}

func (l *ledger) count(t *testing.T, url, stage string) (count int) {
	for cursor := ""; ; {
		reply, err := l.call(http.MethodPost, url+"/api/v2/deltafile/search",
			fmt.Sprintf(`{"filter":{"stage":%q},"limit":1000,"cursor":%q}`, stage, cursor), http.Header{})
		var page api.SearchResult
		if err == nil {
			err = json.Unmarshal([]byte(reply), &page)
		}
		if err != nil {
			t.Fatal(err)
		}
		if count, cursor = count+len(page.DeltaFiles), page.Cursor; cursor == "" {
			return count
		}
	}
}
