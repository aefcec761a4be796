package controllers_test

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/deltagate/deltagate/bundle"
)

func TestDataSinkIsInTheBundleOnlyWithItsSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runPlane("")
	s.set("DataSink/a", `http: {url: "https://a.example", credentials: {tokenSecretRef: {name: s, key: token}}}`)
	s.set("DataSource/a", "routes: [{name: r, to: {kind: DataSink, name: a}}]")
	waiting := func(b *bundle.Bundle) bool { return len(b.DataSinks) == 0 && len(b.DataSources) == 1 }
	s.load(waiting)
	s.want("DataSink/a", "Ready=False/SecretNotFound", "Secret/s")
	s.want("DataSource/a", "Ready=False/SinkNotFound", "DataSink/a")
	for _, token := range []string{"first", "second"} {
		s.setSecret("s", true, fmt.Sprintf("token: %q", token+"\r\n"))
		s.load(func(b *bundle.Bundle) bool {
			return len(b.DataSinks) == 1 && b.DataSinks[0].HTTP.Headers["Authorization"] == "Bearer "+token
		})
		s.want("DataSink/a", ready)
	}
	s.setSecret("s", false, "token: second")
	s.load(waiting)
	s.want("DataSink/a", "Ready=False/SecretNotLabelled", "deltagate.io/use")
}

func TestBadConditionKeepsTheLastGoodSpecAcrossARestart(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runPlane("")
	s.set("DataSource/a", `retention: {records: 1d}, routes: [{name: r, to: {name: s}, when: "size > 1"}]`)
	s.load(sources(1))
	s.stop()
	s.set("DataSource/a", `retention: {records: 7d}, routes: [{name: r, to: {name: s}, when: "sise > 2"}]`)
	s.set("DataSource/b", "")
	s.startOperator("deltagate:1")
	kept := s.load(sources(2)).DataSources[0]
	equal(s, "the condition", kept.Routes[0].When, "size > 1")
	equal(s, "the retention", *kept.Retention.Records, bundle.Forever)
	s.want("DataSource/a", "Ready=False/Invalid", "spec.routes[0].when", "sise")
	s.want("DataSource/a", "Serving=False/Invalid")
	s.want("DataSource/b", ready)
}

func TestPullsGetOnlyVolumesThatAreOffered(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runPlane("")
	claim := func(labelled bool) {
		s.apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: drop, labels: {deltagate.io/use: "%t"}},
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, labelled))
	}
	s.set("DataSource/a", `pull: {schedule: "@daily", directory: {volume: in}}`)
	s.set(plane, "volumes: [{name: in, claimName: drop}]")
	s.load(sources(1))
	s.want(plane, "Ready=False/ClaimNotFound", `"in"`)
	claim(false)
	s.want(plane, "Ready=False/ClaimNotLabelled")
	s.want("DataSource/a", "Ready=False/VolumeNotFound")
	s.want("DataSource/a", "Serving=True/Ready")
	s.patch(await[corev1.PersistentVolumeClaim](s, "deltagate"), `{"metadata":{"labels":{"deltagate.io/use":"true"}}}`)
	s.set(plane, "volumes: [{name: in, claimName: deltagate}]")
	s.want(plane, "Ready=False/ClaimIsStore")
	equal(s, "the Deployment's generation", await[appsv1.Deployment](s, "deltagate").Generation, 1)

	claim(true)
	s.set(plane, "volumes: [{name: in, claimName: drop}]")
	root := s.load(func(b *bundle.Bundle) bool { return b.DataSources[0].Pull != nil }).DataSources[0].Pull.Directory.Root
	await(s, "deltagate", func(d *appsv1.Deployment) bool {
		return slices.ContainsFunc(container(d).VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == root && m.ReadOnly })
	})
	s.want("DataSource/a", ready)

	s.set("DataSource/a", `pull: {schedule: "@daily", directory: {path: /data}}`)
	s.load(func(b *bundle.Bundle) bool { return b.DataSources[0].Pull == nil })
	s.want("DataSource/a", "Ready=False/PullInvalid", "own files")
}
