package controllers_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
)

func (s *site) reportAlways(status api.Status) {
	s.report.Store(new(func() api.Status { return status }))
}

func (s *site) awaitReports(n int64) {
	s.t.Helper()
	want := s.reports.Load() + n
	s.eventually(func() error {
		if got := s.reports.Load(); got < want {
			return fmt.Errorf("%d of %d reports were asked for", got, want)
		}
		return nil
	})
}

func TestBadNightShowsInTheStatus(t *testing.T) {
	t.Parallel()
	s := newPolledSite(t, 200*time.Millisecond)
	s.set(sink, "")
	s.run("deltafi-a")
	s.set("DataSink/a", `http: {url: "https://a.example"}`)
	s.set("DataSource/a", `pull: {schedule: "@daily", http: {url: "https://a.example"}}`)
	s.runPlane("")

	then := api.Time{Time: time.Date(2026, 3, 1, 2, 0, 0, 5e8, time.UTC)}
	flow, low := api.Flow{Backlog: 7, Oldest: then, Errors: 2}, &api.Space{Low: true}
	s.reportAlways(api.Status{
		Store: low,
		Sources: []api.SourceStatus{{
			Name: "a", State: api.StateRefusing, Reason: "too many errors", Flow: flow, Pull: &api.PullStatus{LastRun: then, NextRun: then, LastError: "404"},
		}},
		Sinks: []api.SinkStatus{
			{Kind: "DataSink", Name: "a", State: api.StateDown, Reason: "connection refused", Flow: flow},
			{Kind: "EgressSink", Name: "a", State: api.StateOK, Space: low},
		},
	})
	s.want("DataSink/a", "Delivering=False/SinkDown", "connection refused")
	s.wantEvent("DataSink/a", "Warning SinkDown")
	s.want("DataSink/a", ready)
	s.want(sink, "Delivering=True/Ready")
	s.want(sink, "SpaceAvailable=False/VolumeLow")
	s.want(plane, "SpaceAvailable=False/VolumeLow")
	s.want("DataSource/a", "Accepting=False/Refusing", "too many errors")
	s.want("DataSource/a", "Pulling=False/PullFailed", "404")
	source := await[v1alpha1.DataSource](s, "a").Status
	for _, got := range []v1alpha1.Flow{source.Flow, await[v1alpha1.DataSink](s, "a").Status.Flow} {
		equal(s, "the figures", []int64{*got.Backlog, *got.Errors, got.Oldest.Unix()}, []int64{7, 2, then.Unix()})
	}
	equal(s, "the runs", []int64{source.Pull.LastRun.Unix(), source.Pull.NextRun.Unix()}, []int64{then.Unix(), then.Unix()})
	equal(s, "the EgressSink's backlog", *await[v1alpha1.EgressSink](s, "a").Status.Backlog, 0)

	token := *s.token.Load()
	equal(s, "the token", token, string(await[corev1.Secret](s, "deltagate-status").Data["token"]))
	equal(s, "its account", s.admitted(bundle.AdminAccount).Accounts[1],
		bundle.Account{Name: "system:operator", Permissions: []bundle.Permission{bundle.StatusView}, TokenSHA256: bundle.HashSecret(token)})

	s.awaitReports(3)
	before := s.writes.Load()
	s.awaitReports(5)
	equal(s, "writes while nothing changes", s.writes.Load()-before, 0)

	s.report.Store(nil)
	s.want("DataSink/a", "Delivering=Unknown/NoReport")
	equal(s, "figures that nobody vouches for", await[v1alpha1.DataSink](s, "a").Status.Flow, v1alpha1.Flow{})
	s.reportAlways(api.Status{Sinks: []api.SinkStatus{{Kind: "DataSink", Name: "a", State: api.StateOK}}})
	s.want("DataSink/a", "Delivering=True/Ready")
}

func TestBusySourcesTakeTurnsWithinABudget(t *testing.T) {
	t.Parallel()
	const count, budget = 150, 64
	s := newPolledSite(t, 300*time.Millisecond)
	var backlog atomic.Int64
	s.report.Store(new(func() (status api.Status) {
		flow := api.Flow{Backlog: backlog.Add(1)}
		for i := range count {
			status.Sources = append(status.Sources, api.SourceStatus{Name: fmt.Sprint("s", i), State: api.StateOK, Flow: flow})
		}
		return status
	}))
	for i := range count {
		s.set(fmt.Sprint("DataSource/s", i), "")
	}
	s.set(plane, "")
	s.load(sources(count))
	s.runPlane("")
	refreshAll := func() {
		since := backlog.Load()
		s.eventually(func() error {
			var list v1alpha1.DataSourceList
			s.must(cluster.admin.List(t.Context(), &list, client.InNamespace(s.namespace)))
			if i := slices.IndexFunc(list.Items, func(d v1alpha1.DataSource) bool { return d.Status.Backlog == nil || *d.Status.Backlog <= since }); i >= 0 {
				return fmt.Errorf("%s has old figures", list.Items[i].Name)
			}
			return nil
		})
	}
	refreshAll()
	refreshAll()
	reports, writes := s.reports.Load(), s.writes.Load()
	refreshAll()
	refreshAll()
	// The reports at either end may be counted with only part of their writes.
	if writes, reports = s.writes.Load()-writes, s.reports.Load()-reports+2; writes > reports*budget {
		t.Errorf("%d writes for %d reports", writes, reports)
	}
}
