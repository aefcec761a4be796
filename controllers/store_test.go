package controllers_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/test/certificate"
)

const (
	databaseURL = `uri: "postgresql://app:hunter2@db-rw:5432/app"`
	refused     = "StorageReady=False/StoreChangeRefused"
	storeReady  = "StorageReady=True/Ready"
)

func shared(prefix string) string {
	return `database: {secretName: db-app}, objectStore: {url: "s3://files/` + prefix + `"}`
}

func newSharedSite(t *testing.T) *site {
	t.Helper()
	s := newSite(t)
	s.setSecret("db-app", true, databaseURL)
	return s
}

// variables shows a value from a Secret as SECRET/KEY.
func variables(d *appsv1.Deployment) map[string]string {
	out := map[string]string{}
	for _, v := range container(d).Env {
		out[v.Name] = v.Value
		if v.ValueFrom != nil {
			out[v.Name] = v.ValueFrom.SecretKeyRef.Name + "/" + v.ValueFrom.SecretKeyRef.Key
		}
	}
	return out
}

// wantStore checks the pods against the status. The embedded store has no URL.
func (s *site) wantStore(name, url, claim string) *appsv1.Deployment {
	s.t.Helper()
	d, status := await[appsv1.Deployment](s, "deltagate"), await[v1alpha1.DataPlane](s, "default").Status
	equal(s, "the store", []string{status.Store, variables(d)["DELTAGATE_OBJECT_STORE_URL"], status.PersistentVolumeClaim}, []string{name, url, claim})
	return d
}

func (s *site) wantNoClaim() {
	s.t.Helper()
	err := cluster.admin.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: "deltagate"}, &corev1.PersistentVolumeClaim{})
	equal(s, "the claim is missing", apierrors.IsNotFound(err), true)
}

func TestSharedPodsAreStatelessAndRollWithoutGaps(t *testing.T) {
	t.Parallel()
	s := newSharedSite(t)
	cert, _ := certificate.SelfSigned(t, "ca")
	s.setSecret("ca", true, fmt.Sprintf("ca.crt: %q, ca.key: private", cert))
	s.set("DataSource/a", "")
	s.set(plane, `replicas: 3, pod: {annotations: {role: r}}, database: {secretName: db-app, caSecretRef: {name: ca, key: ca.crt}},
		objectStore: {url: "s3://files/a/", endpoint: "https://s3.example/", region: r1, serviceAccountName: writer, caSecretRef: {name: ca, key: ca.crt}}`)
	s.want(plane, storeReady)
	const store = "s3://files/a?endpoint=https://s3.example"
	d := s.wantStore(store, store, "")
	s.wantNoClaim()
	equal(s, "the source's claim", s.want("DataSource/a", "Ready=False/DataPlaneNotReady").PersistentVolumeClaim, "")
	equal(s, "the variables", variables(d), map[string]string{
		"DELTAGATE_DATA_DIR": "/data", "DELTAGATE_DATABASE_URL": "db-app/uri", "DELTAGATE_OBJECT_STORE_URL": store,
		"AWS_REGION": "r1", "AWS_EC2_METADATA_DISABLED": "true", "AWS_CA_BUNDLE": "/etc/deltagate/object-store-ca/ca.crt",
		"PGSSLMODE": "verify-full", "PGSSLROOTCERT": "/etc/deltagate/database-ca/ca.crt",
	})
	pod := s.newPod("deltagate")
	for _, volume := range pod.Spec.Volumes {
		equal(s, volume.Name+" is a claim", volume.PersistentVolumeClaim != nil, false)
		if strings.HasSuffix(volume.Name, "-ca") {
			equal(s, "the keys of "+volume.Name, volume.Secret.Items, []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}})
		}
	}
	equal(s, "the identity", fmt.Sprintln(pod.Spec.ServiceAccountName, *pod.Spec.AutomountServiceAccountToken, pod.Annotations["role"]), "writer false r\n")
	equal(s, "the placement", fmt.Sprintln(pod.Spec.NodeSelector, pod.Spec.TopologySpreadConstraints[0].WhenUnsatisfiable), "map[] ScheduleAnyway\n")
	equal(s, "the rollout", fmt.Sprint(*d.Spec.Replicas, d.Spec.Strategy.RollingUpdate.MaxUnavailable, container(d).Lifecycle.PreStop.Sleep.Seconds), "3 0 10")
	budget := await[policyv1.PodDisruptionBudget](s, "deltagate").Spec
	equal(s, "the pods that a drain may take", budget.MaxUnavailable.IntValue(), 1)
	equal(s, "the budget's pods", budget.Selector, d.Spec.Selector)

	s.set(plane, `database: {secretName: db-app}, objectStore: {url: "s3://files/a", endpoint: "https://s3.example"}`)
	s.want(plane, storeReady)
	equal(s, "the account", s.wantStore(store, store, "").Spec.Template.Spec.ServiceAccountName, "default")
}

func TestOnlyUsableCredentialsReplaceThePods(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const keys = "AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: hunter2"
	s.set(plane, `database: {secretName: db-app}, objectStore: {url: "s3://files", secretName: keys}`)
	s.want(plane, "Ready=False/SecretNotFound", "Secret/db-app")
	s.setSecret("db-app", true, databaseURL)
	s.want(plane, "StorageReady=False/SecretNotFound", "Secret/keys")
	s.setSecret("keys", true, keys)
	s.want(plane, storeReady)

	s.setSecret("keys", false, keys+"3")
	s.want(plane, "Ready=False/SecretNotLabelled", "Secret/keys")
	s.setSecret("keys", true, `AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: ""`)
	s.want(plane, "Ready=False/SecretInvalid", "AWS_SECRET_ACCESS_KEY", "nothing")
	s.setSecret("keys", true, `AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: "hunter2\n"`)
	s.want(plane, "Ready=False/SecretInvalid", "line break")
	s.setSecret("keys", true, keys+", unused: key")
	s.want(plane, storeReady)
	equal(s, "the Deployment's generation", await[appsv1.Deployment](s, "deltagate").Generation, 1)

	s.setSecret("keys", true, keys+"3")
	await(s, "deltagate", func(d *appsv1.Deployment) bool { return d.Generation == 2 })
	s.setSecret("db-app", true, strings.Replace(databaseURL, "hunter2", "hunter23", 1))
	d := await(s, "deltagate", func(d *appsv1.Deployment) bool { return d.Generation == 3 })
	equal(s, "the key", variables(d)["AWS_SECRET_ACCESS_KEY"], "keys/AWS_SECRET_ACCESS_KEY")

	s.wantEvent(plane, "Warning SecretInvalid")
	var events eventsv1.EventList
	s.must(cluster.admin.List(t.Context(), &events, client.InNamespace(s.namespace)))
	shown, err := yaml.Marshal([]any{d, await[v1alpha1.DataPlane](s, "default"), events})
	s.must(err)
	equal(s, "a secret is shown", strings.Contains(string(shown), "hunter2"), false)
}

func TestChangeOfStoreNeedsItsOwnAcknowledgement(t *testing.T) {
	t.Parallel()
	s := newSharedSite(t)
	s.runPlane("")
	s.set(plane, "replicas: 2, "+shared("a"))
	s.want(plane, "Ready=False/StoreChangeRefused", "PersistentVolumeClaim/deltagate", "deltagate migrate", `"s3://files/a"`)
	s.wantEvent(plane, "Warning StoreChangeRefused")
	equal(s, "the Deployment's generation", s.wantStore("embedded", "", "deltagate").Generation, 1)
	s.set("DataSource/a", "")
	s.load(sources(1))
	equal(s, "the source's claim", s.want("DataSource/a", ready).PersistentVolumeClaim, "deltagate")

	s.set(plane, "replicas: 0, "+shared("a"))
	s.want(plane, refused)
	equal(s, "the replicas", *s.wantStore("embedded", "", "deltagate").Spec.Replicas, 0)

	const acknowledged = `acknowledgeStore: "s3://files/a", `
	s.set(plane, acknowledged+shared("a"))
	s.want(plane, storeReady)
	equal(s, "the replicas", *s.wantStore("s3://files/a", "s3://files/a", "").Spec.Replicas, 1)
	equal(s, "the claim's deletion", await[corev1.PersistentVolumeClaim](s, "deltagate").DeletionTimestamp, nil)

	s.stop()
	s.startOperator("deltagate:1")
	for spec, name := range map[string]string{
		shared("b"): "s3://files/b", "": "embedded",
		`database: {secretName: db-app}, objectStore: {url: "s3://files/a", endpoint: "http://other"}`: "s3://files/a?endpoint=http://other",
	} {
		s.set(plane, acknowledged+spec)
		s.want(plane, refused, "in s3://files/a.", `"`+name+`"`)
		s.wantStore("s3://files/a", "s3://files/a", "")
	}

	s.set(plane, "acknowledgeStore: embedded")
	s.want(plane, storeReady)
	d := s.wantStore("embedded", "", "deltagate")
	equal(s, "the strategy", d.Spec.Strategy, appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType})
}

func TestStoreInUseOutlivesTheDataPlane(t *testing.T) {
	t.Parallel()
	s := newSharedSite(t)
	s.set(plane, shared("a"))
	s.want(plane, storeReady)
	s.stop()
	s.delete(await[v1alpha1.DataPlane](s, "default"))
	equal(s, "the record's owners", await[corev1.Secret](s, "deltagate-store").OwnerReferences, nil)
	s.startOperator("deltagate:1")
	s.set(plane, "")
	s.want(plane, refused, "in s3://files/a.")
	s.wantNoClaim()
}

func TestOnlyAClaimThatExistsHoldsUpASharedStore(t *testing.T) {
	t.Parallel()
	s := newSharedSite(t)
	s.set(plane, "")
	s.want(plane, "StorageReady=False/ClaimUnbound")
	s.set(plane, shared("a"))
	s.want(plane, refused)
	claim := await[corev1.PersistentVolumeClaim](s, "deltagate")
	s.patch(claim, `{"metadata":{"finalizers":null}}`)
	s.delete(claim)
	s.want(plane, storeReady)
	s.wantStore("s3://files/a", "s3://files/a", "")
	s.wantNoClaim()
}

func TestStoppedMeansThatNoPodHoldsTheStore(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runPlane("")
	pod := await[corev1.Pod](s, "deltagate-pod")
	s.patch(pod, `{"metadata":{"finalizers":["example.com/hold"]}}`)
	s.delete(pod)
	s.set(plane, "replicas: 0")
	s.want(plane, "Ready=False/Stopping")
	equal(s, "the replicas", *await[appsv1.Deployment](s, "deltagate").Spec.Replicas, 0)
	s.patch(pod, `{"metadata":{"finalizers":null}}`)
	s.want(plane, "Ready=False/Stopped")
}

func TestJobsPassPodSecurity(t *testing.T) {
	t.Parallel()
	s := newNamespace(t)
	for _, name := range []string{"migrate", "restore"} {
		text, err := os.ReadFile("../config/jobs/" + name + ".yaml")
		s.must(err)
		var job batchv1.Job
		s.must(yaml.UnmarshalStrict(text, &job))
		pod := &corev1.Pod{Spec: job.Spec.Template.Spec}
		pod.Namespace, pod.Name = s.namespace, name
		s.must(cluster.admin.Create(t.Context(), pod))
	}
}
