package server_test

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

func (p plane) status(query string) api.Status {
	p.t.Helper()
	return servertest.Decode[api.Status](p.do(get, "/api/v2/status"+query, ""))
}

// brokenCondition fails on every file whose name is no number.
const brokenCondition = `int(name) > 0`

func TestStatusCountsBacklogAndErrorsForEachSourceAndSink(t *testing.T) {
	faulty := servertest.Source("faulty", "a", "b", "absent")
	faulty.Routes[0].When, faulty.Routes[1].When = brokenCondition, brokenCondition
	config := sources(servertest.Source("default", "a", "absent"), faulty, bundle.DataSource{Name: "resting", Paused: true})
	config.EgressSinks = []bundle.EgressSink{{Name: "a"}, {Name: "b"}}
	config.Accounts = []bundle.Account{account("all", nil, bundle.Admin), account("one", []string{"default"}, bundle.Admin)}
	p := start(t, config).as("secret-all")
	const count = 10_050 // more than one page of a count
	stream := strings.Repeat(flowFile(pairs{"filename": "x"}, ""), count)
	first := p.show(p.store("12345"))
	p.store(stream, packaged, header{"DataSource": "faulty"})
	_, imported := foreign("faulty", 1)
	p.load(pack(t, imported...))

	var status api.Status
	servertest.Eventually(t, "the sink a has its file", func() bool {
		status = p.status("?history=1h")
		return status.Sinks[0].FilesPerSecond > 0 && status.Sinks[0].Backlog == 0 && status.Sources[1].Errors > 0 && status.Sources[1].Backlog > 0
	})
	type row struct {
		name            string
		state           api.State
		backlog, errors int64
	}
	rows := func(status api.Status) (rows []row) {
		for _, s := range status.Sources {
			rows = append(rows, row{s.Name, s.State, s.Backlog, s.Errors})
		}
		for _, s := range status.Sinks {
			rows = append(rows, row{s.Name, s.State, s.Backlog, s.Errors})
		}
		return rows
	}
	want := []row{
		{"default", api.StateOK, 1, 0}, {"faulty", api.StateOK, count, count}, {"resting", api.StatePaused, 0, 0},
		{"a", api.StateOK, 0, count}, {"absent", api.StateMissing, count + 1, 0}, {"b", api.StateOK, 0, count},
	}
	if got := rows(status); !slices.Equal(got, want) {
		t.Errorf("the status is %v, want %v", got, want)
	}
	if source := status.Sources[0]; !source.Oldest.Equal(first.Created.Time) || int(source.BytesPerSecond/source.FilesPerSecond+0.5) != 5 ||
		len(source.History) != 60 || (status.Store == nil) != shared {
		t.Errorf("the source is %+v, and the store %v", source, status.Store)
	}
	if groups := status.ErrorGroups; len(groups) != 3 || groups[0].Sink != "a" || groups[0].Count != count || groups[2].Sink != "" || groups[2].Count != 1 {
		t.Fatalf("the groups are %+v", groups)
	}

	own := p.as("secret-one").status("")
	if got, want := rows(own), []row{want[0], {"a", api.StateOK, 0, 0}, {"absent", api.StateMissing, 1, 0}}; !slices.Equal(got, want) || len(own.ErrorGroups) > 0 {
		t.Errorf("a limited account sees %v and %v, want %v", got, own.ErrorGroups, want)
	}

	group := api.Filter{Sink: "a", ErrorCause: status.ErrorGroups[0].Cause}
	p.act("resume", toJSON(t, api.ActionRequest{Filter: group}), 0) // a condition that failed is not overruled
	p.act("acknowledge", toJSON(t, api.ActionRequest{Filter: group}), count)
	p = p.restart(config)
	if after := p.status(""); after.Sources[1].Errors != 0 || len(after.ErrorGroups) != 1 || after.Sources[1].FilesPerSecond == 0 {
		t.Errorf("after a restart the status is %+v", after)
	}
	p.do(get, "/api/v2/status?history=2h", "").Want(400, "10m, 1h, 24h")

	p.URL = p.MetricsURL
	p.status("")
	p.as("wrong").do(get, "/api/v2/status", "").Want(401)
}

func TestMaxErrorsStopsASourceUntilTheyAreAcknowledged(t *testing.T) {
	source := servertest.Source("default", "sink")
	source.Routes[0].When, source.MaxErrors = brokenCondition, 2
	p := start(t, sources(source))
	p.store("x")
	p.store("x")
	servertest.Eventually(t, "the source refuses", func() bool { return p.send("x", header{"Filename": "1"}).Status == 503 })
	if state := p.status("").Sources[0].State; state != api.StateRefusing {
		t.Errorf("the source is %s", state)
	}
	p.act("acknowledge", `{"filter":{"stage":"ERROR"}}`, 2)
	servertest.Eventually(t, "the source takes files", func() bool { return p.send("x").Status == 200 })
}

func (p plane) scrape() string {
	p.t.Helper()
	response, err := p.Client.Get(p.MetricsURL + "/metrics")
	must(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(p.t, err)
	return string(text)
}
