package faults_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/server"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/binary"
	"github.com/deltagate/deltagate/test/services"
)

// The data sources.
const (
	far      = "far"      // goes to the remote sink
	near     = "near"     // goes to a sink in the data plane, unless the store is shared
	brief    = "brief"    // loses its content once it is delivered
	fleeting = "fleeting" // loses its record too
	waiting  = "waiting"  // would lose both, but its sink does not exist
)

var routed = []string{far, near, brief, fleeting}

func (f *file) expires() bool { return f.source == brief || f.source == fleeting }

// kind is a way to run the data plane.
type kind string

const (
	simulated kind = "embedded store on a simulated disk"
	process   kind = "embedded store in the binary"
	shared    kind = "shared store with two replicas"
)

// rig is a data plane and its sinks, with all that can break them.
type rig struct {
	t      *testing.T
	kind   kind
	random *rand.Rand
	ledger *ledger
	config *bundle.Bundle
	nodes  []*node
	sink   *remoteSink
	// repeated counts the requests that were sent again.
	repeated int

	// dataDir holds an embedded store. It lies on drive, if that is simulated.
	dataDir string
	drive   *drive

	// A shared store lies behind links. direct goes around them.
	database, bucket *toxiproxy.Proxy
	commits          *commitLoser
	direct           backend.Location
	flags            []string
}

// node is a running data plane: inside the test, or a process.
type node struct {
	*client.Client
	inside  *servertest.Server
	process *binary.Process
}

// newRig returns a rig whose data plane has yet to start.
func newRig(t *testing.T, kind kind, seed uint64) *rig {
	r := &rig{t: t, kind: kind, random: rand.New(rand.NewPCG(seed, 0)), ledger: newLedger(t, seed), sink: newRemoteSink(t), dataDir: t.TempDir()}
	moment, nearSink := new(time.Millisecond), near
	if kind == shared {
		nearSink = far
	}
	source := func(name, sink string, retention bundle.Retention) bundle.DataSource {
		source := servertest.Source(name, sink)
		source.Retention = retention
		return source
	}
	r.config = &bundle.Bundle{
		DataSources: []bundle.DataSource{
			servertest.Source(far, far), servertest.Source(near, nearSink),
			source(brief, far, bundle.Retention{Content: moment}),
			source(fleeting, far, bundle.Retention{Records: moment}),
			source(waiting, "missing", bundle.Retention{Records: moment}),
		},
		EgressSinks: []bundle.EgressSink{{Name: far, URL: "http://" + r.sink.link.Listen, Token: sinkToken}, {Name: near}},
	}
	switch kind {
	case simulated:
		r.drive = newDrive(t)
	case shared:
		r.share()
	}
	return r
}

// share makes the nodes that start from now on use a new shared store.
func (r *rig) share() {
	postgres, minio, database, prefix := services.Postgres(r.t).Address, services.MinIO(r.t).Address, services.NewDatabase(r.t), services.Unique()
	r.commits, r.bucket = loseCommits(r.t, postgres), link(r.t, minio)
	r.database = link(r.t, r.commits.Addr().String())
	r.direct = backend.Location{DatabaseURL: services.DatabaseURL(postgres, database), ObjectStoreURL: services.ObjectStoreURL(minio, prefix)}
	r.flags = []string{
		"--database-url", services.DatabaseURL(r.database.Listen, database),
		"--object-store-url", services.ObjectStoreURL(r.bucket.Listen, prefix),
	}
}

// boot starts as many nodes as the rig's kind has.
func (r *rig) boot() *rig {
	if r.nodes = []*node{r.start()}; r.kind == shared {
		r.nodes = append(r.nodes, r.start())
	}
	return r
}

func (r *rig) start() *node {
	n, url := &node{}, ""
	if r.kind == simulated {
		n.inside = servertest.Start(r.t, r.config, func(o *server.Options) { o.DataDir, o.Tap = r.drive.mount() })
		url, r.dataDir = n.inside.URL, n.inside.DataDir
	} else {
		dir, path := r.dataDir, filepath.Join(r.t.TempDir(), "bundle.json")
		if r.kind == shared {
			dir = r.t.TempDir()
		}
		encoded, err := r.config.Encode()
		must(r.t, err)
		must(r.t, os.WriteFile(path, encoded, 0o600))
		n.process = binary.Serve(r.t, dir, append([]string{"--bundle", path}, r.flags...)...)
		url = n.process.URL
	}
	var err error
	n.Client, err = client.New(client.Config{URL: url})
	must(r.t, err)
	r.t.Cleanup(n.Close)
	return n
}

func (n *node) stop() error {
	if n.Close(); n.inside != nil {
		return n.inside.Stop()
	}
	return n.process.Stop()
}

func (r *rig) restart(index int) {
	_ = r.nodes[index].stop() // it reports the fault
	r.nodes[index] = r.start()
}

func (r *rig) any() *client.Client { return r.nodes[rand.N(len(r.nodes))].Client }

// load starts a burst of requests, with its midway at a random one of them.
func (r *rig) load() load {
	var servers []*client.Client
	for _, n := range r.nodes {
		servers = append(servers, n.Client)
		if n.inside != nil {
			must(r.t, n.inside.Configure(r.config)) // which starts a pass of retention
		}
	}
	return r.ledger.load(1+r.random.IntN(senderCount*burst*3/4), servers...)
}

// hurry ends the rest that a fault has put a delivery to.
func (r *rig) hurry() {
	for _, n := range r.nodes {
		must(r.t, persist(client.Temporary, func() error {
			_, err := n.Act(r.t.Context(), client.Resume, api.ActionRequest{Filter: api.Filter{Stage: "IN_FLIGHT", DataSources: routed}})
			return err
		}))
	}
}

// endLeases spares the wait for those of dead replicas.
func (r *rig) endLeases() {
	if r.kind == shared {
		must(r.t, services.Exec(r.t.Context(), r.direct.DatabaseURL, `UPDATE deliveries SET lease = 0
			WHERE (file, route) IN (SELECT file, route FROM deliveries WHERE lease <> 0 FOR UPDATE SKIP LOCKED)`))
	}
}

func (r *rig) location() backend.Location {
	location := r.direct
	location.DataDir = r.dataDir
	return location
}

func (r *rig) sinkDir(source string) string {
	if source == near && r.kind != shared {
		return filepath.Join(r.dataDir, near, source)
	}
	return filepath.Join(r.sink.drive.power.Dir, source)
}
