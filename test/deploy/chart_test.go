package deploy

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/deltagate/deltagate/api/v1alpha1"
)

const operator = "Deployment/deltagate-operator"

func TestChartPassesLint(t *testing.T) {
	_, err := output(command(t, "helm", "lint", "--strict", chart))
	must(t, err)
}

func TestSinkSettings(t *testing.T) {
	r := render(t, "global: {from: a parent chart}")
	equal(t, get[v1alpha1.EgressSink](t, r, "EgressSink/egress-sink").Spec.DropMetadata, false)
	equal(t, get[v1alpha1.DataSource](t, r, "DataSource/default").Spec.Routes[0].To.Name, "egress-sink")
	equal(t, get[v1alpha1.DataPlane](t, r, "DataPlane/default").Spec.Storage.StorageClassName, nil)
	r.wantNo(t, "Ingress/deltagate", "HTTPRoute/deltagate", "ServiceMonitor/deltagate", "PrometheusRule/deltagate", "ConfigMap/deltagate-dashboard")

	r = render(t, `deltafi: {egress_sink: {name: "007", drop_metadata: true, retention: 7d, storage: {size: 1Ti, storageClassName: slow}, pod: {nodeSelector: {a: b}}}}`)
	equal(t, get[v1alpha1.EgressSink](t, r, "EgressSink/007").Spec,
		*parse[v1alpha1.EgressSinkSpec](t, "{dropMetadata: true, retention: 7d, storage: {size: 1Ti, storageClassName: slow}, pod: {nodeSelector: {a: b}}}"))
	equal(t, get[v1alpha1.DataSource](t, r, "DataSource/default").Spec.Routes[0].To.Name, "007")

	r = render(t, "deltafi: {egress_sink: {enabled: false}}")
	equal(t, len(get[v1alpha1.DataSource](t, r, "DataSource/default").Spec.Routes), 0)
	r.wantNo(t, "EgressSink/egress-sink")
}

func TestDataPlaneSettings(t *testing.T) {
	const spec = `{replicas: 0, auth: none, trustedProxies: [10.0.0.0/8], storage: {size: 5Gi, existingClaim: mine}, externalURL: "https://a.example",
  ingress: off, retention: {content: 72h, records: forever}, volumes: [{name: in, claimName: drop, readOnly: false}],
  tls: {secretName: s, clientCASecretRef: {name: ca, key: k}}, pod: {resources: {limits: {cpu: 2}}, tolerations: [{operator: Exists}]}}`
	equal(t, get[v1alpha1.DataPlane](t, render(t, "dataPlane: "+spec), "DataPlane/default").Spec, *parse[v1alpha1.DataPlaneSpec](t, spec))

	const shared = `{replicas: 3, auth: required, storage: {size: 10Gi}, acknowledgeStore: "s3://files/a", database: {secretName: db, key: k, caSecretRef: {name: ca, key: k}},
  objectStore: {url: "s3://files/a", endpoint: "https://s3.example", region: r, secretName: s, serviceAccountName: a, caSecretRef: {name: ca, key: k}}}`
	equal(t, get[v1alpha1.DataPlane](t, render(t, "dataPlane: "+shared), "DataPlane/default").Spec, *parse[v1alpha1.DataPlaneSpec](t, shared))

	r := render(t, "{dataPlane: {enabled: false}, ingress: {host: a.example}}")
	get[v1alpha1.EgressSink](t, r, "EgressSink/egress-sink")
	r.wantNo(t, "DataPlane/default", "DataSource/default", "Ingress/deltagate")
}

func TestImageAndPlacementReachEveryPod(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	r := render(t, `{image: {repository: r.example/d, tag: v1, digest: "`+digest+`", pullSecrets: [one, two]},
  operator: {fsGroup: 1000650000, pod: {nodeSelector: {a: b}, tolerations: [{operator: Exists}], labels: {team: t}}}}`)
	pod := get[appsv1.Deployment](t, r, operator).Spec.Template
	for _, pod := range []corev1.PodTemplateSpec{pod, get[batchv1.Job](t, r, "Job/deltagate-crds").Spec.Template} {
		equal(t, pod.Spec.Containers[0].Image, "r.example/d@"+digest)
		equal(t, pod.Spec.ImagePullSecrets, []corev1.LocalObjectReference{{Name: "one"}, {Name: "two"}})
		equal(t, pod.Spec.NodeSelector["a"]+pod.Labels["team"], "bt")
		equal(t, len(pod.Spec.Tolerations), 1)
	}
	for _, arg := range []string{"--image=r.example/d@" + digest, "--image-pull-secrets=two", "--fs-group=1000650000"} {
		if args := pod.Spec.Containers[0].Args; !slices.Contains(args, arg) {
			t.Errorf("%v lacks %s", args, arg)
		}
	}
}

func TestOpenShiftChoosesUserAndGroup(t *testing.T) {
	pod := get[appsv1.Deployment](t, render(t, "", "--api-versions", "security.openshift.io/v1"), operator).Spec.Template.Spec
	equal(t, slices.Contains(pod.Containers[0].Args, "--fs-group=-1"), true)
	equal(t, pod.SecurityContext.RunAsUser, nil)
}

func TestPrivilegesAreNarrow(t *testing.T) {
	r := render(t, "")
	equal(t, get[rbacv1.ClusterRole](t, r, "ClusterRole/deltagate-operator-files").Rules,
		[]rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"list", "watch"}}})
	for _, rule := range get[rbacv1.Role](t, r, "Role/deltagate-operator").Rules {
		if slices.ContainsFunc(slices.Concat(rule.Verbs, rule.Resources), func(s string) bool { return s == "*" || strings.HasPrefix(s, "delete") }) {
			t.Errorf("too wide: %v", rule)
		}
	}
	equal(t, len(get[rbacv1.ClusterRole](t, r, "ClusterRole/deltagate-crds-files").Rules[0].ResourceNames), strings.Count(crds(t), "\nkind: CustomResourceDefinition"))
	render(t, "crds: {upgrade: false}").wantNo(t, "Job/deltagate-crds", "ClusterRole/deltagate-crds-files")
}

func crds(t *testing.T) string {
	text, err := output(command(t, "helm", "show", "crds", chart))
	must(t, err)
	return text
}

func TestMistakesInValuesAreNamed(t *testing.T) {
	for values, want := range map[string]string{
		"deltafi: {egress_sink: {dropMetadata: true}}":               "dropMetadata",
		"deltafi: {egressSink: {enabled: false}}":                    "egressSink",
		`deltafi: {egress_sink: {enabled: "false"}}`:                 "enabled",
		"deltafi: {egress_sink: {name: Sink}}":                       "name",
		"deltafi: {egress_sink: {networkPolicy: {allowFrom: [{}]}}}": "allowFrom",
		"dataplane: {enabled: false}":                                "dataplane",
		"dataPlane: {storage: {size: 10GB}}":                         "size",
		"dataPlane: {replicas: -1}":                                  "replicas",
		"dataPlane: {objectStore: {bucket: files}}":                  "bucket",
		"image: {tag: 1.10}":                                         "tag",
		"ingress: {host: 'https://a.example'}":                       "host",
		"ingress: {host: a.example, httpRoute: {enabled: true}}":     "parentRefs",
	} {
		if _, err := template(t, values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error about %s", values, err, want)
		}
	}
}
