package server_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

func TestReadsReplaysAndDeletesThatRaceWithCompactionGetTheRightBytes(t *testing.T) {
	p := start(t, servertest.Default())
	const count = 60
	bytesOf := func(name string) string { return strings.Repeat("<"+name+">", 2000) }
	var stream strings.Builder
	for i := range count {
		stream.WriteString(flowFile(pairs{"filename": fmt.Sprint(i)}, bytesOf(fmt.Sprint(i))))
	}
	dids := strings.Split(p.store(stream.String(), packaged), ",")

	// Each delete has the pack rewritten. The even files stay, and the odd ones live on in any replay.
	deleting := make(chan struct{})
	var racing sync.WaitGroup
	race := func(step func(i int)) {
		racing.Go(func() {
			for i := 0; ; i = (i + 7) % count {
				select {
				case <-deleting:
					return
				default:
					step(i)
				}
			}
		})
	}
	race(func(i int) {
		if got := p.do(get, files+"/"+dids[i]+"/content", ""); got.Body != bytesOf(fmt.Sprint(i)) && (got.Status != 404 || i%2 == 0) {
			t.Errorf("file %d reads as %d %.200q", i, got.Status, got.Body)
		}
	})
	race(func(i int) {
		if got := p.do(post, files+"/replay", byDID(dids[i], "")); got.Status != 200 || i%2 == 0 && !strings.Contains(got.Body, `"count":1`) {
			t.Errorf("the replay of file %d gives %d %s", i, got.Status, got.Body)
		}
	})
	race(func(int) {
		if got := p.do(post, files+"/export/deltaFiles", `{"filter":{"name":"5?"}}`); !strings.Contains(got.Body, bytesOf("58")) {
			t.Errorf("the export gives %d %.200q", got.Status, got.Body)
		}
	})
	for i := 1; i < count; i += 2 {
		p.act("delete", `{"filter":{"dids":["`+dids[i]+`"]}}`, 1)
		p.do(post, files+"/delete", fmt.Sprintf(`{"filter":{"name":"%d"}}`, i-2)).Want(200)
	}
	close(deleting)
	racing.Wait()

	servertest.Eventually(t, "a pack has been rewritten and all is delivered", func() bool {
		metrics := p.scrape()
		return !strings.Contains(metrics, "deltagate_compacted_objects_total 0") && len(p.search(`{"stage":"IN_FLIGHT"}`)) == 0
	})
	for _, file := range p.search("{}") {
		if want := bytesOf(file.Name); file.Stage != "COMPLETE" || p.content(file.DID) != want || read(t, p.DataDir, "egress-sink", "default", file.Name) != want {
			t.Errorf("the file is %+v", file)
		}
	}
}

func TestAFileWhoseContentHasExpiredKeepsItsRecord(t *testing.T) {
	if shared {
		return // replicas leave the last minute alone; the package retention covers them on a fake clock
	}
	p := start(t, sources(bundle.DataSource{Name: "default", Retention: bundle.Retention{Content: new(time.Millisecond)}}))
	did := p.store("content")
	servertest.Eventually(t, "the content has expired", func() bool { return !p.show(did).ContentDeleted.IsZero() })
	p.do(get, files+"/"+did+"/content", "").Want(404, "has been deleted")
	p.do(post, files+"/replay", byDID(did, "")).Want(200, `"skipped":1`)
	other := start(t, unrouted())
	if result := other.load(p.export("{}")); result.Count != 1 || other.show(did).ContentDeleted.IsZero() || other.show(did).Size != 7 {
		t.Errorf("its export imports as %+v", result)
	}
}
