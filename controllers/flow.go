package controllers

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle/manifest"
)

// These methods put the data plane's report into a status. Before the first
// report they leave it as it is, so that an operator's restart writes nothing.

var unreported = trouble(v1alpha1.ReasonNoReport, "the data plane has not reported on this")

func (u *statusUpdate) sinkFlow(r *report, id manifest.ID, flow *v1alpha1.Flow) {
	if r == nil {
		return
	}
	sink := r.sinks[id]
	if sink == nil {
		sink = &api.SinkStatus{}
	}
	setFigure(u, flow, flowOf(sink.State, sink.Flow))
	u.observe(v1alpha1.ConditionDelivering, stateVerdict(sink.State, sink.Reason))
	if id.Kind == v1alpha1.KindEgressSink {
		u.observe(v1alpha1.ConditionSpaceAvailable, spaceVerdict(sink.Space))
	}
}

func (u *statusUpdate) sourceFlow(r *report, resource *v1alpha1.DataSource) {
	if r == nil {
		return
	}
	source := cmp.Or(r.sources[resource.Name], &api.SourceStatus{})
	setFigure(u, &resource.Status.Flow, flowOf(source.State, source.Flow))
	accepting := stateVerdict(source.State, source.Reason)
	if r.ingressOff && source.State == api.StateRefusing {
		accepting.reason = v1alpha1.ReasonIngressOff
	}
	u.observe(v1alpha1.ConditionAccepting, accepting)

	var pull *v1alpha1.PullStatus
	if last := source.Pull; last != nil {
		pull = &v1alpha1.PullStatus{LastRun: timeOf(last.LastRun), NextRun: timeOf(last.NextRun), LastError: shorten(last.LastError)}
	}
	setFigure(u, &resource.Status.Pull, pull)
	switch {
	case resource.Spec.Pull == nil:
		u.drop(v1alpha1.ConditionPulling)
	case pull == nil && source.State != "":
		u.observe(v1alpha1.ConditionPulling, notConfigured)
	case pull != nil && pull.LastError != "":
		u.observe(v1alpha1.ConditionPulling, trouble(v1alpha1.ReasonPullFailed, "%s", pull.LastError))
	case pull == nil || pull.LastRun == nil:
		u.observe(v1alpha1.ConditionPulling, unreported)
	default:
		u.observe(v1alpha1.ConditionPulling, verdict{})
	}
}

func (u *statusUpdate) storeSpace(r *report, embedded bool) {
	if !embedded {
		u.drop(v1alpha1.ConditionSpaceAvailable)
	} else if r != nil {
		u.observe(v1alpha1.ConditionSpaceAvailable, spaceVerdict(r.store))
	}
}

func (u *statusUpdate) drop(conditionType string) {
	u.changed = meta.RemoveStatusCondition(&u.status.Conditions, conditionType) || u.changed
}

func setFigure[T any](u *statusUpdate, field *T, now T) {
	if !equality.Semantic.DeepEqual(*field, now) {
		*field, u.drifted = now, true
	}
}

// flowOf has no figures for what was not reported, since a zero would say that nothing waits.
func flowOf(state api.State, flow api.Flow) v1alpha1.Flow {
	if state == "" {
		return v1alpha1.Flow{}
	}
	return v1alpha1.Flow{Backlog: &flow.Backlog, Oldest: timeOf(flow.Oldest), Errors: &flow.Errors}
}

// timeOf keeps only what an API server does, or each comparison would find a change.
func timeOf(t api.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return &metav1.Time{Time: t.Truncate(time.Second)}
}

var notConfigured = trouble(v1alpha1.ReasonNotConfigured, "the data plane does not run this; the condition Ready says why")

func stateVerdict(state api.State, reason string) verdict {
	switch state {
	case api.StateOK:
		return verdict{}
	case api.StatePaused:
		return trouble(v1alpha1.ReasonPaused, "spec.paused is set")
	case api.StateRefusing:
		return trouble(v1alpha1.ReasonRefusing, "senders get 503: %s", reason)
	case api.StateDown:
		return trouble(v1alpha1.ReasonSinkDown, "files wait: %s", reason)
	case api.StateMissing:
		return notConfigured
	}
	return unreported
}

func spaceVerdict(space *api.Space) verdict {
	switch {
	case space == nil:
		return unreported
	case space.Low:
		return trouble(v1alpha1.ReasonVolumeLow, "less than a tenth of the volume is free for files; raise storage.size, set a retention or delete files")
	}
	return verdict{}
}
