package ingest

import (
	"errors"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

func TestASourceIsAdmittedOnlyInStateOK(t *testing.T) {
	s := New(nil, prometheus.NewRegistry())
	s.SetErrors(map[string]int64{"below": 2, "at": 3, "unlimited": 1000})
	s.Configure(&bundle.Bundle{DataSources: []bundle.DataSource{
		{Name: "below", MaxErrors: 3}, {Name: "at", MaxErrors: 3}, {Name: "unlimited"}, {Name: "paused", Paused: true},
	}})
	for name, want := range map[string]api.State{
		"below": api.StateOK, "at": api.StateRefusing, "unlimited": api.StateOK, "paused": api.StatePaused, "nope": api.StateMissing,
	} {
		state, reason := s.State(name)
		_, err := s.sources.Load().admit(name, nil)
		if state != want || (err == nil) != (want == api.StateOK) || err != nil && err.Error() != reason {
			t.Errorf("%s is %s (%q), and gets %v", name, state, reason, err)
		}
	}
	if _, err := s.sources.Load().admit("at", nil); !errors.Is(err, deltafile.Unavailable) || !strings.Contains(err.Error(), "maxErrors") {
		t.Errorf("got %v", err)
	}
	s.SetErrors(nil)
	if state, _ := s.State("at"); state != api.StateOK {
		t.Errorf("with no errors left, the source is %s", state)
	}
}

func TestAStoredFileIsRoutedByTheSameConditions(t *testing.T) {
	s := New(nil, prometheus.NewRegistry())
	s.Configure(&bundle.Bundle{DataSources: []bundle.DataSource{{Name: "a", Routes: []bundle.Route{
		{Name: "taken", When: `mediaType == "text/csv" && size == 3 && metadata.env == "prod"`},
		{Name: "passed", When: `metadata.missing == ""`}, {Name: "failed", When: `int(name) > 0`},
	}}}})
	got := s.Route(&deltafile.DeltaFile{
		DataSource: "a", Name: "x", MediaType: "Text/CSV; charset=utf-8", Content: deltafile.Extent{Size: 3},
		Metadata: deltafile.NewPairs(map[string]string{"env": "prod"}),
	})
	if len(got) != 2 || got[0].Route != "taken" || got[0].State != deltafile.InFlight || got[1].Route != "failed" || got[1].State != deltafile.Error {
		t.Errorf("got %+v", got)
	}
}
