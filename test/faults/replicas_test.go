package faults_test

import (
	"bytes"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/binary"
)

// loneReplica returns a shared store with one node.
func loneReplica(t *testing.T) *rig {
	r := newRig(t, shared, 0)
	r.nodes = []*node{r.start()}
	return r
}

// send uploads one file, and leaves it in doubt if that fails.
func (r *rig) send(name string, size int) error {
	s := r.ledger.senders[0]
	request := s.upload(newFile(name, far, size))
	err := request.send(r.any())
	if err != nil {
		s.doubts = append(s.doubts, request)
	}
	return err
}

func TestAStoreThatIsAwayIsA503ThatNamesNoHost(t *testing.T) {
	t.Parallel()
	r := loneReplica(t)
	for _, link := range []*toxiproxy.Proxy{r.database, r.bucket} {
		link.Stop()
		if err := r.send(strings.ReplaceAll(link.Name, ":", "-"), 10); client.Status(err) != http.StatusServiceUnavailable || strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("ingress gives %v", err)
		}
		must(t, link.Start())
		must(t, r.check())
	}
}

func TestALostReplyToCommitRecordsAFileOnce(t *testing.T) {
	t.Parallel()
	r := loneReplica(t)
	r.commits.lose.Store(1)
	if err := r.send("found", 700_000); err != nil || r.commits.lose.Load() != 0 {
		t.Errorf("the server did not find out that its commit had arrived: %v", err)
	}

	// Here it cannot find out, and has to keep the content and leave the sender in doubt.
	r.commits.then.Store(new(r.database.Stop))
	r.commits.lose.Store(1)
	if err := r.send("unknown", 700_000); client.Status(err) != http.StatusServiceUnavailable {
		t.Errorf("got %v", err)
	}
	must(t, r.database.Start())
	r.nodes[0] = r.start()
	must(t, r.audit())
}

func TestADeadReplicasDeliveriesAreTakenOver(t *testing.T) {
	t.Parallel()
	r := loneReplica(t)
	r.sink.hang.Store(true)
	must(t, r.send("held", 10))
	servertest.Eventually(t, "the delivery has begun", r.sink.hanging.Load)
	r.sink.hang.Store(false)
	holder := r.nodes[0]
	r.nodes[0] = r.start()

	// The lease is a promise about time, so only time can show it: it is renewed
	// while its holder lives, and runs out within 30 s of its death.
	time.Sleep(catalog.Lease + 3*time.Second)
	if delivered, err := r.search(api.Filter{Stage: "COMPLETE"}); err != nil || len(delivered) > 0 {
		t.Errorf("a living replica's delivery was taken, or: %v", err)
	}
	holder.process.Kill()
	killed := time.Now()
	must(t, r.audit())
	if took := time.Since(killed); took > 30*time.Second {
		t.Errorf("the takeover took %v", took)
	}
}

func TestMigrateKilledAtAnyMoment(t *testing.T) {
	t.Parallel()
	r := newRig(t, process, 0).boot()
	for range 30 {
		<-r.load().done
	}
	r.nodes[0].process.Kill()
	r.share()

	kills := 0
	for delay := 20 * time.Millisecond; ; delay += delay / 4 {
		migrate := exec.Command(binary.Path, append([]string{"migrate", "--data-dir", r.dataDir}, r.flags...)...)
		var output bytes.Buffer
		migrate.Stdout, migrate.Stderr = &output, &output
		must(t, migrate.Start())
		killer := time.AfterFunc(delay, func() { _ = migrate.Process.Kill() })
		err := migrate.Wait()
		if killer.Stop(); err == nil {
			break
		}
		if kills++; migrate.ProcessState.Exited() {
			t.Fatalf("after %d kills: %v\n%s", kills, err, &output)
		}
	}
	t.Logf("migrate was killed %d times", kills)
	must(t, r.boot().audit())
}
