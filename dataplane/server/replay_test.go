package server_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

// replayOf waits for the newest replay of a file to be delivered.
func (p plane) replayOf(did string) api.DeltaFile {
	p.t.Helper()
	return p.await(p.search(`{"annotations":{"replayOf":"` + did + `"}}`)[0].DID, "COMPLETE")
}

func byDID(did, more string) string { return `{"filter":{"dids":["` + did + `"]}` + more + `}` }

func TestAReplayToOneSinkSparesTheOthersAndEndsTheError(t *testing.T) {
	config := sources(servertest.Source("default", "healthy", "late"))
	config.DataSources[0].Routes[1].When = brokenCondition
	config.EgressSinks = []bundle.EgressSink{{Name: "healthy"}, {Name: "late"}, {Name: "spare"}}
	p := start(t, config)
	did := p.store("content", header{"Metadata": `{"customer":"c"}`})
	p.do(post, files+"/annotate/"+did+"?ticket=7", "").Want(200)
	servertest.Eventually(t, "one sink has it", func() bool { return p.show(did).Deliveries[0].State == "COMPLETE" })

	p.act("replay", byDID(did, `,"to":"spare"`), 1)
	if replay := p.replayOf(did); replay.Deliveries[0].Sink != "spare" || !p.show(did).Acknowledged.IsZero() {
		t.Errorf("the replay is %+v, and the original %+v", replay, p.show(did))
	}

	mended := *config
	mended.DataSources = []bundle.DataSource{servertest.Source("default", "healthy", "late")}
	must(t, p.Configure(&mended))
	p.act("replay", byDID(did, `,"to":"late","dryRun":true`), 1)
	p.act("replay", byDID(did, `,"to":"egresssink/Late"`), 1)
	replay := p.replayOf(did)
	if len(replay.Deliveries) != 1 || replay.ReplayOf != did || replay.Metadata["customer"] != "c" || replay.Annotations["ticket"] != "7" ||
		read(t, p.DataDir, "late", "default", "file.txt") != "content" || p.show(did).AcknowledgedReason != "Replayed" || len(p.search("{}")) != 3 {
		t.Errorf("the replay is %+v, and the original %+v", replay, p.show(did))
	}

	p.act("replay", `{"filter":{"dids":["`+did+`"],"sink":"healthy"}}`, 1)
	if replay := p.replayOf(did); len(replay.Deliveries) != 1 || replay.Deliveries[0].Sink != "healthy" {
		t.Errorf("with a sink in the filter the replay is %+v", replay)
	}
	p.act("replay", byDID(did, ""), 1)
	p.act("delete", byDID(did, ""), 1)
	if replay := p.replayOf(did); len(replay.Deliveries) != 2 || p.content(replay.DID) != "content" {
		t.Errorf("along all routes the replay is %+v", replay)
	}
}

func TestAReplayKeepsToConditionsAndToAnAccountsRoutes(t *testing.T) {
	config := sources(servertest.Source("default", "csv"), servertest.Source("other", "theirs"), bundle.DataSource{Name: "bare"})
	config.DataSources[0].Routes[0].When = `name.endsWith(".csv")`
	config.EgressSinks = []bundle.EgressSink{{Name: "csv"}, {Name: "theirs"}}
	config.Accounts = []bundle.Account{account("all", nil, bundle.Admin), account("one", []string{"default", "bare"}, bundle.Admin)}
	p := start(t, config).as("secret-all")
	did, bare := p.store("x"), p.store("x", header{"DataSource": "bare"})
	p.do(post, files+"/replay", byDID(did, `,"to":"csv"`)).Want(200, `{"count":0,"skipped":1}`)
	p.do(post, files+"/replay", byDID(did, `,"to":"typo"`)).Want(400, `no sink \"typo\"`)
	p.do(post, files+"/resume", byDID(did, `,"to":"csv"`)).Want(400, "only replay")
	p.as("secret-one").do(post, files+"/replay", byDID(did, `,"to":"theirs"`)).Want(400, `no sink \"theirs\"`)
	p.as("secret-one").act("replay", byDID(bare, `,"to":"csv"`), 0)
	if stored := p.search("{}"); len(stored) != 2 {
		t.Errorf("stored are %+v", stored)
	}
}

func TestAnImportedFileIsDeliveredOnlyByAReplay(t *testing.T) {
	p := start(t, servertest.Default())
	did, entries := foreign("default", 1)
	p.load(pack(t, entries...))
	want := p.content(did)
	flow := filepath.Join(p.DataDir, "egress-sink", "default")
	if _, err := os.Stat(flow); err == nil {
		t.Error("the import was delivered")
	}
	p.act("replay", `{"filter":{"dataSources":["default"]}}`, 1)
	if replay := p.replayOf(did); read(t, flow, replay.Name) != want || !replay.Imported.IsZero() {
		t.Errorf("the replay is %+v", replay)
	}
	p.do(post, files+"/delete", `{"filter":{"name":"*"}}`).Want(200, `{"count":2}`)
	p.do(get, files+"/"+did, "").Want(404)
	if result := p.load(pack(t, entries...)); result.Count != 1 || p.content(did) != want {
		t.Errorf("importing it again gives %+v", result)
	}
}
