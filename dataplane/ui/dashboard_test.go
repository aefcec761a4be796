package ui_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/auth"
	"github.com/deltagate/deltagate/dataplane/ui"
)

// A real server would take six hours to report this.
func TestASinkThatHasBeenDownForHoursComesFirst(t *testing.T) {
	status := api.Status{}
	for i := range 60 {
		status.Sinks = append(status.Sinks, api.SinkStatus{Name: fmt.Sprint("a", i), Kind: "DataSink", State: api.StateOK})
		status.Sources = append(status.Sources, api.SourceStatus{Name: fmt.Sprint("s", i), State: api.StateOK, Pull: &api.PullStatus{LastError: "no answer"}})
	}
	status.Sinks = append(status.Sinks, api.SinkStatus{
		Name: "zenith", Kind: "DataSink", State: api.StateDown, Reason: "connection refused",
		Flow: api.Flow{Backlog: 1204, Oldest: api.Time{Time: time.Now().Add(-6*time.Hour - time.Second)}, History: []float64{3, 0}},
	})
	pages := httptest.NewServer((&ui.UI{Gate: &auth.Gate{Mode: auth.None}, API: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(status)
	})}).Handler())
	defer pages.Close()
	visitor{t: t, url: pages.URL}.get("/").want(http.StatusOK,
		"(61) Status", "DataSink zenith is down. 1,204 files are waiting, the oldest for 6 h 0 min. connection refused Show waiting files",
		`href="/files?sink=DataSink%2Fzenith&stage=IN_FLIGHT"`, "56 more sources and sinks need attention", "Errors Free zenith")
}
