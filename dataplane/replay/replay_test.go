package replay_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

// Once its error is acknowledged, retention may delete a file.
func TestAReplayEndsAnErrorOnlyIfItTakesTheFailedRoute(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }))
	defer refusing.Close()
	partner := bundle.DataSink{Name: "partner", Concurrency: 1, HTTP: &bundle.HTTPSink{
		Endpoint: bundle.Endpoint{URL: refusing.URL}, Method: http.MethodPost, Format: bundle.FormatRaw,
	}}
	routedTo := func(more ...bundle.Route) *bundle.Bundle {
		config := servertest.Default()
		config.DataSources[0].Routes = append(config.DataSources[0].Routes, more...)
		config.DataSinks = []bundle.DataSink{partner}
		return config
	}
	s := servertest.Start(t, routedTo(bundle.Route{Name: "out", To: partner.Ref(), Flow: "f"}))
	c, err := client.New(client.Config{URL: s.URL})
	must(err)
	defer c.Close()
	dids, err := c.Ingest(t.Context(), client.Upload{Name: "a", DataSource: "default", Content: strings.NewReader("a")})
	must(err)
	original := func() *api.DeltaFile {
		file, err := c.Get(t.Context(), dids[0])
		must(err)
		return file
	}
	servertest.Eventually(t, "the partner has refused it", func() bool { return original().Stage == "ERROR" })

	acknowledgedUnder := func(config *bundle.Bundle) bool {
		must(s.Configure(config))
		_, err := c.Act(t.Context(), client.Replay, api.ActionRequest{Filter: api.Filter{DIDs: dids}})
		must(err)
		return !original().Acknowledged.IsZero()
	}
	if acknowledgedUnder(routedTo()) {
		t.Error("a replay that left out the failed route ended its error")
	}
	if !acknowledgedUnder(routedTo(bundle.Route{Name: "out", To: bundle.EgressSink{Name: "elsewhere"}.Ref(), Flow: "f"})) {
		t.Error("a replay along the mended route left the error")
	}
}
