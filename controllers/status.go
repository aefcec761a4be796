package controllers

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/deltagate/deltagate/api/v1alpha1"
)

const (
	// statusesPerPass keeps a revocation from waiting behind thousands of writes.
	statusesPerPass = 128
	// driftsPerReport makes about four writes a second.
	driftsPerReport = 64
	statusWriters   = 8
)

// statusUpdate collects the changes to one resource's status.
type statusUpdate struct {
	resource client.Object
	status   *v1alpha1.Status
	// changed is written at once. drifted is a change in nothing but figures or their wording, and can wait.
	changed, drifted bool
	// news are the conditions that deserve an event.
	news []metav1.Condition
}

// updateStatus begins an update, which is written at the end of the pass if it changes anything.
func (p *pass) updateStatus(resource client.Object, status *v1alpha1.Status) *statusUpdate {
	status.ObservedGeneration = resource.GetGeneration()
	u := &statusUpdate{resource: resource, status: status}
	p.statuses = append(p.statuses, u)
	return u
}

func endpoint(o owner, url string) v1alpha1.EndpointStatus {
	return v1alpha1.EndpointStatus{URL: url, Deployment: o.Name, PersistentVolumeClaim: o.ClaimName()}
}

// moveTo leaves the conditions alone.
func (u *statusUpdate) moveTo(status *v1alpha1.EndpointStatus, at v1alpha1.EndpointStatus) {
	u.changed = u.changed || status.URL != at.URL || status.Deployment != at.Deployment || status.PersistentVolumeClaim != at.PersistentVolumeClaim
	status.URL, status.Deployment, status.PersistentVolumeClaim = at.URL, at.Deployment, at.PersistentVolumeClaim
}

// set is for a condition that the operator works out.
func (u *statusUpdate) set(conditionType string, v verdict) {
	u.changed = u.observe(conditionType, v) || u.changed
}

// observe is for one that the data plane reports, whose message may differ each time.
func (u *statusUpdate) observe(conditionType string, v verdict) (differs bool) {
	var was string
	if old := meta.FindStatusCondition(u.status.Conditions, conditionType); old != nil {
		was = old.Reason
	}
	now := v.condition(conditionType, u.resource.GetGeneration())
	differs = meta.SetStatusCondition(&u.status.Conditions, now)
	u.changed, u.drifted = u.changed || now.Reason != was, u.drifted || differs
	recovered := alarming(was) && now.Reason == v1alpha1.ReasonReady
	told := slices.ContainsFunc(u.news, func(c metav1.Condition) bool { return c.Reason == now.Reason })
	if now.Reason != was && (alarming(now.Reason) || recovered) && !told {
		u.news = append(u.news, now)
	}
	return differs
}

// driftBudget bounds the writes that figures cause, however many resources are busy.
type driftBudget struct {
	report *report
	left   int
	// turns counts the writes, and turn holds each resource's last.
	turns int
	turn  map[objectID]int
}

// admit picks, of the updates that can wait, those that have waited longest.
func (b *driftBudget) admit(updates []*statusUpdate, r *report) []*statusUpdate {
	if r != b.report {
		b.report, b.left = r, driftsPerReport
	}
	var waiting []*statusUpdate
	turn := map[objectID]int{}
	for _, u := range updates {
		turn[idOf(u.resource)] = b.turn[idOf(u.resource)]
		if u.drifted && !u.changed {
			waiting = append(waiting, u)
		}
	}
	slices.SortStableFunc(waiting, func(x, y *statusUpdate) int { return turn[idOf(x.resource)] - turn[idOf(y.resource)] })
	waiting = waiting[:min(len(waiting), b.left)]
	for _, u := range waiting {
		b.turns++
		turn[idOf(u.resource)] = b.turns
	}
	b.turn, b.left = turn, b.left-len(waiting)
	return waiting
}

func (p *pass) writeStatuses(ctx context.Context) {
	drifted := p.drifts.admit(p.statuses, p.report)
	changed := slices.DeleteFunc(p.statuses, func(u *statusUpdate) bool { return !u.changed })
	if len(changed) > statusesPerPass {
		changed = changed[:statusesPerPass]
		p.lookAgainIn(gather)
	}
	var writers errgroup.Group
	writers.SetLimit(statusWriters)
	for _, change := range slices.Concat(changed, drifted) {
		writers.Go(func() error { return p.writeStatus(ctx, change) })
	}
	p.errs = append(p.errs, writers.Wait())
}

func (p *pass) writeStatus(ctx context.Context, change *statusUpdate) error {
	err := p.client.Status().Update(ctx, change.resource)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // the change that got in the way starts another pass
	}
	if err != nil {
		return fmt.Errorf("write the status of %s: %w", idOf(change.resource), err)
	}
	for _, c := range change.news {
		if alarming(c.Reason) {
			p.events.Eventf(change.resource, nil, corev1.EventTypeWarning, c.Reason, "Reconcile", "%s", c.Message)
		} else {
			p.events.Eventf(change.resource, nil, corev1.EventTypeNormal, c.Reason, "Reconcile", "%s is true", c.Type)
		}
	}
	return nil
}
