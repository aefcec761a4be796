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
	statusWriters   = 8
)

// finding is the verdict for one type of condition.
type finding struct {
	conditionType string
	verdict
}

// statusChange is a resource with a status that has yet to be written.
type statusChange struct {
	resource client.Object
	// news are the conditions that deserve an event.
	news []metav1.Condition
}

func endpoint(o owner, url string) v1alpha1.EndpointStatus {
	return v1alpha1.EndpointStatus{URL: url, Deployment: o.Name, PersistentVolumeClaim: o.ClaimName()}
}

// report is reportConditions for a resource that takes files.
func (p *pass) report(resource client.Object, status *v1alpha1.EndpointStatus, at v1alpha1.EndpointStatus, findings ...finding) {
	p.reportConditions(resource, &status.Status, moveTo(status, at), findings...)
}

// moveTo leaves the conditions alone, and reports whether anything changed.
func moveTo(status *v1alpha1.EndpointStatus, at v1alpha1.EndpointStatus) bool {
	moved := status.URL != at.URL || status.Deployment != at.Deployment || status.PersistentVolumeClaim != at.PersistentVolumeClaim
	status.URL, status.Deployment, status.PersistentVolumeClaim = at.URL, at.Deployment, at.PersistentVolumeClaim
	return moved
}

// reportConditions updates a resource's status, and has it written if anything changed.
func (p *pass) reportConditions(resource client.Object, status *v1alpha1.Status, changed bool, findings ...finding) {
	change := statusChange{resource: resource}
	status.ObservedGeneration = resource.GetGeneration()
	for _, f := range findings {
		var was string
		if old := meta.FindStatusCondition(status.Conditions, f.conditionType); old != nil {
			was = old.Reason
		}
		now := f.condition(f.conditionType, resource.GetGeneration())
		changed = meta.SetStatusCondition(&status.Conditions, now) || changed
		recovered := alarming(was) && now.Reason == v1alpha1.ReasonReady
		told := slices.ContainsFunc(change.news, func(c metav1.Condition) bool { return c.Reason == now.Reason })
		if now.Reason != was && (alarming(now.Reason) || recovered) && !told {
			change.news = append(change.news, now)
		}
	}
	if changed {
		p.statuses = append(p.statuses, change)
	}
}

func (p *pass) writeStatuses(ctx context.Context) {
	if len(p.statuses) > statusesPerPass {
		p.statuses = p.statuses[:statusesPerPass]
		p.lookAgainIn(gather)
	}
	var writers errgroup.Group
	writers.SetLimit(statusWriters)
	for _, change := range p.statuses {
		writers.Go(func() error { return p.writeStatus(ctx, change) })
	}
	p.errs = append(p.errs, writers.Wait())
}

func (p *pass) writeStatus(ctx context.Context, change statusChange) error {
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
