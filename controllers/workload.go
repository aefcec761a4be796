package controllers

import (
	"cmp"
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/deltagate/deltagate/api/v1alpha1"
)

// deploy applies a Deployment, and says why its pods are not all up to date and ready.
func (p *pass) deploy(ctx context.Context, o owner, wish *appsv1.Deployment, s storage) verdict {
	d, v := apply(ctx, p, o, wish)
	if !v.ok() || *wish.Spec.Replicas == 0 {
		return v
	}
	want, status := *wish.Spec.Replicas, d.Status
	if status.ObservedGeneration >= d.Generation && status.Replicas == want && status.UpdatedReplicas == want && status.ReadyReplicas == want {
		return verdict{}
	}
	failing, unschedulable := diagnose(p.podsOf(o))
	if s.pending.reason == v1alpha1.ReasonClaimUnbound && !strings.Contains(unschedulable.message, "PersistentVolumeClaim") {
		// Many claims bind only once their pod has a node, so the scheduler knows the cause.
		s.pending = cmp.Or(unschedulable, s.pending)
	}
	return cmp.Or(refusedPods(d), failing, s.pending, unschedulable,
		trouble(v1alpha1.ReasonStarting, "waiting for the pods of %s", idOf(d)))
}

// stopIf scales a Deployment to zero, and changes nothing else of it.
func (p *pass) stopIf(ctx context.Context, o owner, must func(*appsv1.Deployment) bool) verdict {
	d, found, v := find(ctx, p, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace, Name: o.Name}})
	if !found || !o.Made(d) || *d.Spec.Replicas == 0 || !must(d) {
		return v
	}
	if err := p.client.Patch(ctx, d, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":0}}`))); err != nil {
		return p.failed("stop", d, err)
	}
	return verdict{}
}

// stopping counts pods that are being deleted too, since they hold the store until they end.
func (p *pass) stopping(o owner) verdict {
	if slices.ContainsFunc(p.pods, func(pod corev1.Pod) bool { return o.runs(&pod) }) {
		return trouble(v1alpha1.ReasonStopping, "replicas is 0; waiting for the pods to end")
	}
	return trouble(v1alpha1.ReasonStopped, "replicas is 0, and no pod runs")
}

// runs is false for a pod that has ended, which an eviction leaves behind.
func (o owner) runs(pod *corev1.Pod) bool {
	return labels.SelectorFromSet(o.Selector()).Matches(labels.Set(pod.Labels)) &&
		pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded
}

func (p *pass) podsOf(o owner) []*corev1.Pod {
	return slices.DeleteFunc(present(p.pods), func(pod *corev1.Pod) bool { return !o.runs(pod) })
}

// refusedPods tells of a quota or an admission policy.
func refusedPods(d *appsv1.Deployment) verdict {
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			return trouble(v1alpha1.ReasonPodFailing, "%s cannot make its pods: %s", idOf(d), c.Message)
		}
	}
	return verdict{}
}

func diagnose(pods []*corev1.Pod) (failing, unschedulable verdict) {
	for _, pod := range pods {
		for _, c := range pod.Status.Conditions {
			if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable {
				unschedulable = trouble(v1alpha1.ReasonUnschedulable, "%s has no node: %s", idOf(pod), c.Message)
			}
		}
		for _, container := range pod.Status.ContainerStatuses {
			ended, waiting := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated), container.State.Waiting
			switch {
			case container.State.Running != nil:
			case ended != nil:
				lines := strings.Split(strings.TrimSpace(ended.Message), "\n")
				failing = trouble(v1alpha1.ReasonPodFailing, "%s ended with %s (exit code %d): %s", idOf(pod), ended.Reason, ended.ExitCode,
					cmp.Or(lines[len(lines)-1], "it logged nothing"))
			case waiting != nil && waiting.Message != "":
				failing = trouble(v1alpha1.ReasonPodFailing, "%s is in %s: %s", idOf(pod), waiting.Reason, waiting.Message)
			}
		}
	}
	return failing, unschedulable
}
