package controllers_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/deltagate/deltagate/bundle"
)

const sink = "EgressSink/a"

func container(d *appsv1.Deployment) corev1.Container { return d.Spec.Template.Spec.Containers[0] }

func TestSinkGetsDeltaFisObjects(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set(sink, `dropMetadata: true, retention: 7d, pod: {resources: {limits: {memory: 1Gi}}, tolerations: [{key: disk, operator: Exists}],
		nodeSelector: {zone: z, node-role.deltafi.org/storage: "false"}, labels: {team: t, app.kubernetes.io/name: other}}`)
	s.want(sink, "Ready=False/ClaimUnbound", "deltafi-a")
	pod := s.run("deltafi-a")
	status := s.want(sink, ready)
	equal(s, "the status", []string{status.URL, status.Deployment, status.PersistentVolumeClaim},
		[]string{"http://deltafi-a-service." + s.namespace + ".svc", "deltafi-a", "deltafi-a"})

	c := pod.Spec.Containers[0]
	equal(s, "the mount", c.VolumeMounts[0].MountPath, "/data/deltafi/a")
	equal(s, "dropping", slices.Contains(c.Args, "--drop-metadata=true"), true)
	equal(s, "the retention", slices.Contains(c.Args, "--retention=7d"), true)
	equal(s, "the limit", c.Resources.Limits.Memory().String(), "1Gi")
	equal(s, "the selector", pod.Spec.NodeSelector, map[string]string{"zone": "z", "node-role.deltafi.org/storage": "true"})
	equal(s, "the toleration", pod.Spec.Tolerations[0].Key, "disk")
	equal(s, "the pull secret", pod.Spec.ImagePullSecrets[0].Name, "registry")
	equal(s, "the labels", pod.Labels["team"]+" "+pod.Labels["app.kubernetes.io/name"], "t deltagate")
	equal(s, "the API token", *pod.Spec.AutomountServiceAccountToken, false)
	service := await[corev1.Service](s, "deltafi-a-service")
	equal(s, "the port", service.Spec.Ports[0].Port, 80)
	equal(s, "the Service's owner", service.OwnerReferences[0].Name, "a")
	equal(s, "the claim's owners", await[corev1.PersistentVolumeClaim](s, "deltafi-a").OwnerReferences, nil)

	s.set(sink, "")
	await(s, "deltafi-a", func(d *appsv1.Deployment) bool { return d.Spec.Template.Spec.Tolerations == nil })
	s.want(sink, "Ready=False/Starting")
}

func TestDriftIsRepaired(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set(sink, "")
	s.patch(await[appsv1.Deployment](s, "deltafi-a"), `{"metadata":{"labels":null},"spec":{"replicas":3,"strategy":{"type":"RollingUpdate"},
		"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}},"spec":{"nodeSelector":null}}}}`)
	d := await(s, "deltafi-a", func(d *appsv1.Deployment) bool {
		return *d.Spec.Replicas == 1 && d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && len(d.Labels) > 0 && len(d.Spec.Template.Spec.NodeSelector) == 1
	})
	equal(s, "another's annotation", d.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"], "now")
	s.wantEvent(sink, "Normal Updated")

	s.delete(await[corev1.Service](s, "deltafi-a-service"))
	await[corev1.Service](s, "deltafi-a-service")

	// A new token must reach both ends.
	s.set(plane, "")
	old := s.published(func(b *bundle.Bundle) bool { return len(b.EgressSinks) == 1 }).EgressSinks[0]
	s.delete(await[corev1.Secret](s, "deltafi-a-token"))
	token := string(await[corev1.Secret](s, "deltafi-a-token").Data["token"])
	s.published(func(b *bundle.Bundle) bool {
		return token != old.Token && slices.Contains(b.EgressSinks, bundle.EgressSink{Name: "a", URL: old.URL, Token: token})
	})
	await(s, "deltafi-a", func(now *appsv1.Deployment) bool { return now.Generation > d.Generation })

	s.patch(await[corev1.Secret](s, "deltagate-bundle"), `{"stringData":{"bundle.json":"spoilt"}}`)
	s.published(func(b *bundle.Bundle) bool { return len(b.EgressSinks) == 1 })
}

func TestSomeoneElsesObjectIsLeftAlone(t *testing.T) {
	t.Parallel()
	for id, text := range map[string]string{
		"Service/deltafi-a-service": `{apiVersion: v1, kind: Service, metadata: {name: deltafi-a-service}, spec: {ports: [{port: 80}]}}`,
		"Secret/deltafi-a-token":    `{apiVersion: v1, kind: Secret, metadata: {name: deltafi-a-token}, stringData: {token: theirs}}`,
		"PersistentVolumeClaim/deltafi-a": `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: deltafi-a},
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`,
		"Deployment/deltafi-a": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: deltafi-a}, spec: {selector: {matchLabels: {a: b}},
			template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: deltafi}]}}}}`,
	} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			theirs := s.parse(text)
			s.must(cluster.admin.Create(t.Context(), theirs))
			s.set(sink, "")
			s.want(sink, "Ready=False/NotOwned", id)
			s.wantEvent(sink, "Warning NotOwned")
			// An update succeeds only if nobody has changed the object.
			s.must(cluster.admin.Update(t.Context(), theirs))

			if theirs.GetKind() == "Service" {
				s.set("DataSource/a", "routes: [{name: r, to: {name: a}}]")
				s.set(plane, "")
				equal(s, "the sinks that get files", s.published(sources(1)).EgressSinks, nil)
				s.delete(theirs)
				s.published(func(b *bundle.Bundle) bool { return len(b.EgressSinks) == 1 })
			}
		})
	}
}

func TestStatusSaysWhyAPodDoesNotRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set("EgressSink/bad", `pod: {labels: {"no label": x}}`)
	s.want("EgressSink/bad", "Ready=False/ApplyFailed", "no label")

	s.set(sink, "")
	pod := s.newPod("deltafi-a")
	unschedulable := func(message string) string {
		return `{"conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable","message":"` + message + `"}]}`
	}
	for _, step := range []struct{ status, reason, message string }{
		{unschedulable("1 node(s) had untolerated taint"), "Unschedulable", "untolerated taint"},
		{unschedulable("pod has unbound immediate PersistentVolumeClaims"), "ClaimUnbound", "kubectl describe pvc deltafi-a"},
		{`{"containerStatuses":[{"name":"egress-sink","state":{"waiting":{"reason":"ImagePullBackOff","message":"no such image"}}}]}`, "PodFailing", "no such image"},
		{`{"containerStatuses":[{"name":"egress-sink","lastState":{"terminated":{"reason":"Error","exitCode":1,"message":"a\npermission denied\n"}}}]}`, "PodFailing", "permission denied"},
	} {
		s.patchStatus(pod, step.status)
		s.want(sink, "Ready=False/"+step.reason, step.message)
	}
	s.patchStatus(await[appsv1.Deployment](s, "deltafi-a"), `{"conditions":[{"type":"ReplicaFailure","status":"True","message":"exceeded quota"}]}`)
	s.want(sink, "Ready=False/PodFailing", "exceeded quota")
}

func TestOnlyTheLeaderWorksAndItsSuccessorRollsOutItsImage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set(sink, "")
	await[appsv1.Deployment](s, "deltafi-a")
	s.startOperator("deltagate:2")
	s.run("deltafi-a")
	s.want(sink, ready)
	equal(s, "the generation", await[appsv1.Deployment](s, "deltafi-a").Generation, 1)
	s.stop()
	await(s, "deltafi-a", func(d *appsv1.Deployment) bool { return container(d).Image == "deltagate:2" })
}
