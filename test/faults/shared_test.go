package faults_test

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/egresssink"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/binary"
	"github.com/deltagate/deltagate/test/services"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func link(t *testing.T, upstream string) *toxiproxy.Proxy {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(prometheus.NewRegistry()), zerolog.Nop())
	proxy := toxiproxy.NewProxy(server, upstream, "127.0.0.1:0", upstream)
	must(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	return proxy
}

// commitLoser stands before PostgreSQL. While lose is above zero, it passes on
// the COMMIT of new records and hangs up in place of the reply.
type commitLoser struct {
	net.Listener
	lose atomic.Int32
	// then runs in place of each lost reply.
	then atomic.Pointer[func()]
}

func loseCommits(t *testing.T, upstream string) *commitLoser {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	l := &commitLoser{Listener: listener}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.relay(client, upstream)
		}
	}()
	return l
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (l *commitLoser) relay(client net.Conn, upstream string) {
	defer client.Close()
	server, err := net.Dial("tcp", upstream)
	if err != nil {
		return
	}
	var doomed atomic.Bool
	go func() {
		defer server.Close()
		inserting := false
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			inserting = inserting || bytes.Contains(p, []byte("INSERT INTO files"))
			if bytes.HasSuffix(p, []byte("commit\x00")) {
				doomed.Store(inserting && l.lose.Load() > 0)
				inserting = false
			}
			return server.Write(p)
		}), client)
	}()
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		if !doomed.Load() {
			return client.Write(p)
		}
		if then := l.then.Load(); then != nil {
			(*then)()
		}
		l.lose.Add(-1)
		return 0, io.ErrClosedPipe
	}), server)
}

// cluster is a shared store behind links that can be broken, and a sink.
type cluster struct {
	database, bucket *toxiproxy.Proxy
	commits          *commitLoser
	sinkDir          string
	// hang, while it is set, holds deliveries until their senders leave.
	hang, hanging atomic.Bool
	flags         []string
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{commits: loseCommits(t, services.Postgres(t).Address), bucket: link(t, services.MinIO(t).Address), sinkDir: t.TempDir()}
	c.database = link(t, c.commits.Addr().String())
	sink, err := egresssink.Open(egresssink.Options{Dir: c.sinkDir, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	private := sink.APIHandler("secret")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !c.hang.Load() {
			private.ServeHTTP(w, r)
			return
		}
		c.hanging.Store(true)
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(func() {
		server.Close()
		must(t, sink.Close())
	})
	c.flags = []string{
		"--database-url", services.DatabaseURL(c.database.Listen, services.NewDatabase(t)),
		"--object-store-url", services.ObjectStoreURL(c.bucket.Listen, services.Unique()),
		"--sink-url", "egress-sink=" + server.URL, "--sink-token", "secret",
	}
	return c
}

func (c *cluster) replica(t *testing.T) *binary.Process {
	return binary.Serve(t, t.TempDir(), c.flags...)
}

// wantUnavailable requires the answer that tells a sender to try again, and names no host.
func wantUnavailable(t *testing.T, l *ledger, url string) {
	t.Helper()
	err := l.send(url, file{name: services.Unique()})
	if err == nil || !strings.HasPrefix(err.Error(), "503") || strings.Contains(err.Error(), "127.0.0.1") {
		t.Errorf("with a store away, ingress gives %v", err)
	}
}

func TestReplicasThroughKillsAndBrokenLinks(t *testing.T) {
	t.Parallel()
	c, l := newCluster(t), newLedger(t)
	replicas := []*binary.Process{c.replica(t), c.replica(t), c.replica(t)}
	l.load(t, func(await func(int)) {
		await(200)
		for _, proxy := range []*toxiproxy.Proxy{c.database, c.bucket} {
			_, err := proxy.Toxics.AddToxicJson(strings.NewReader(`{"name":"slow","type":"latency","attributes":{"latency":20,"jitter":15}}`))
			must(t, err)
			await(40)
			proxy.Stop()
			wantUnavailable(t, l, replicas[0].URL)
			must(t, proxy.Toxics.RemoveToxic(t.Context(), "slow"))
			must(t, proxy.Start())
			await(100)
		}
		c.commits.lose.Store(3)
		servertest.Eventually(t, "three replies are lost", func() bool { return c.commits.lose.Load() <= 0 })
		await(100)
		replicas[2].Kill()
		await(100)
	}, replicas[0].URL, replicas[1].URL, replicas[2].URL)
	l.verify(t, replicas[1].URL, c.sinkDir)
}

func TestALostReplyToCommitRecordsAFileOnce(t *testing.T) {
	t.Parallel()
	c, l := newCluster(t), newLedger(t)
	p := c.replica(t)
	c.commits.lose.Store(1)
	if err := l.send(p.URL, file{name: "found", size: 700_000}); err != nil || c.commits.lose.Load() != 0 {
		t.Errorf("the server did not find out that its commit had arrived: %v", err)
	}

	// Here it cannot find out, and has to keep the content and leave the sender in doubt.
	c.commits.then.Store(new(c.database.Stop))
	c.commits.lose.Store(1)
	if err := l.send(p.URL, file{name: "unknown", size: 700_000}); err == nil || !strings.HasPrefix(err.Error(), "503") {
		t.Errorf("got %v", err)
	}
	must(t, c.database.Start())
	l.verify(t, c.replica(t).URL, c.sinkDir)
}

func TestADeadReplicasDeliveriesAreTakenOver(t *testing.T) {
	t.Parallel()
	c, l := newCluster(t), newLedger(t)
	c.hang.Store(true)
	holder := c.replica(t)
	must(t, l.send(holder.URL, file{name: "held"}))
	servertest.Eventually(t, "the delivery has begun", c.hanging.Load)
	c.hang.Store(false)
	heir := c.replica(t)

	// The lease is a promise about time, so only time can show it: it is renewed
	// while its holder lives, and runs out within 30 s of its death.
	time.Sleep(catalog.Lease + 3*time.Second)
	if l.count(t, heir.URL, "COMPLETE") > 0 {
		t.Error("a living replica's delivery was taken")
	}
	holder.Kill()
	killed := time.Now()
	l.verify(t, heir.URL, c.sinkDir)
	if took := time.Since(killed); took > 30*time.Second {
		t.Errorf("the takeover took %v", took)
	}
}

func TestMigrateKilledAtAnyMoment(t *testing.T) {
	t.Parallel()
	dir, l := t.TempDir(), newLedger(t)
	database, bucket := services.NewStore(t)
	flags := []string{"--database-url", database, "--object-store-url", bucket}
	p := binary.Serve(t, dir)
	l.load(t, func(await func(int)) {
		await(1000)
		p.Kill()
	}, p.URL)

	kills := 0
	for delay := 20 * time.Millisecond; ; delay += delay / 4 {
		migrate := exec.Command(binary.Path, append([]string{"migrate", "--data-dir", dir}, flags...)...)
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
	l.verify(t, binary.Serve(t, dir, flags...).URL, filepath.Join(dir, "egress-sink"))
}
