package controllers_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
)

const (
	patience = time.Minute
	podIP    = "192.0.2.1"
	plane    = "DataPlane/default"
)

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func equal[T any](s *site, what string, got, want T) {
	s.t.Helper()
	if !reflect.DeepEqual(got, want) {
		s.t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func (s *site) eventually(check func() error) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			s.t.Fatalf("gave up: %v", err)
		}
	}
}

func (s *site) parse(text string) *unstructured.Unstructured {
	s.t.Helper()
	object := &unstructured.Unstructured{}
	s.must(yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", " ")), &object.Object))
	object.SetNamespace(s.namespace)
	return object
}

func (s *site) tryApply(text string) error {
	return cluster.admin.Apply(s.t.Context(), client.ApplyConfigurationFromUnstructured(s.parse(text)), client.FieldOwner("user"), client.ForceOwnership)
}

func (s *site) apply(manifests string) {
	s.t.Helper()
	for text := range strings.SplitSeq(strings.TrimPrefix(manifests, "---\n"), "---\n") {
		s.must(s.tryApply(text))
	}
}

// resource takes an id such as "DataSource/a".
func resource(id, spec string) string {
	kind, name, _ := strings.Cut(id, "/")
	return fmt.Sprintf("{apiVersion: deltagate.io/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, spec)
}

func (s *site) set(id, spec string) {
	s.t.Helper()
	s.apply(resource(id, spec))
}

func (s *site) setSecret(name string, labelled bool, data string) {
	s.t.Helper()
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {deltagate.io/use: "%t"}}, stringData: {%s}}`, name, labelled, data))
}

// await returns an object once it exists and passes every check.
func await[T any, P interface {
	*T
	client.Object
}](s *site, name string, checks ...func(P) bool) (object P) {
	s.t.Helper()
	s.eventually(func() error {
		object = new(T)
		err := cluster.admin.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, object)
		if err == nil && slices.ContainsFunc(checks, func(check func(P) bool) bool { return !check(object) }) {
			err = fmt.Errorf("%s is not as wanted: %.3000v", name, fmt.Sprint(object))
		}
		return err
	})
	return object
}

func (s *site) patch(object client.Object, patch string) {
	s.t.Helper()
	s.must(cluster.admin.Patch(s.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (s *site) patchStatus(object client.Object, status string) {
	s.t.Helper()
	s.must(cluster.admin.Status().Patch(s.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))))
}

func (s *site) delete(object client.Object) {
	s.t.Helper()
	s.must(cluster.admin.Delete(s.t.Context(), object))
}

// want waits for a condition of the current generation, given as "Ready=False/Starting", whose message has the parts.
func (s *site) want(id, condition string, parts ...string) (status v1alpha1.EndpointStatus) {
	s.t.Helper()
	conditionType, _, _ := strings.Cut(condition, "=")
	s.eventually(func() error {
		object := s.parse(resource(id, ""))
		s.must(cluster.admin.Get(s.t.Context(), client.ObjectKeyFromObject(object), object))
		s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object["status"].(map[string]any), &status))
		c := meta.FindStatusCondition(status.Conditions, conditionType)
		if c == nil || status.ObservedGeneration != object.GetGeneration() || c.ObservedGeneration != object.GetGeneration() ||
			fmt.Sprintf("%s=%s/%s", c.Type, c.Status, c.Reason) != condition ||
			slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(c.Message, part) }) {
			return fmt.Errorf("want %s %s %q, got %+v", id, condition, parts, status)
		}
		return nil
	})
	return status
}

const ready = "Ready=True/Ready"

// wantEvent waits for an event given as "Warning NoStorageNode".
func (s *site) wantEvent(id, event string) {
	s.t.Helper()
	s.eventually(func() error {
		var list eventsv1.EventList
		s.must(cluster.admin.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
		if !slices.ContainsFunc(list.Items, func(e eventsv1.Event) bool {
			return e.Regarding.Kind+"/"+e.Regarding.Name == id && e.Type+" "+e.Reason == event
		}) {
			return fmt.Errorf("%s has no event %s", id, event)
		}
		return nil
	})
}

// bind does the work of a provisioner.
func (s *site) bind(name string) *corev1.PersistentVolumeClaim {
	s.t.Helper()
	claim := await[corev1.PersistentVolumeClaim](s, name)
	s.patchStatus(claim, fmt.Sprintf(`{"phase":"Bound","capacity":{"storage":%q}}`, claim.Spec.Resources.Requests.Storage()))
	return claim
}

// newPod does the work of a ReplicaSet. The namespace admits only what passes Pod Security "restricted".
func (s *site) newPod(deployment string) *corev1.Pod {
	s.t.Helper()
	template := await[appsv1.Deployment](s, deployment).Spec.Template
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = s.namespace, deployment+"-pod"
	s.must(cluster.admin.Create(s.t.Context(), pod))
	return pod
}

// run does the work of a provisioner, a kubelet and the Deployment controller.
func (s *site) run(deployment string) *corev1.Pod {
	s.t.Helper()
	s.bind(deployment)
	pod, d := s.newPod(deployment), await[appsv1.Deployment](s, deployment)
	s.patchStatus(pod, `{"phase":"Running","podIP":"`+podIP+`","conditions":[{"type":"Ready","status":"True"}]}`)
	s.patchStatus(d, fmt.Sprintf(`{"observedGeneration":%d,"replicas":1,"updatedReplicas":1,"readyReplicas":1}`, d.Generation))
	return pod
}

// published waits for a bundle that passes the check.
func (s *site) published(check func(*bundle.Bundle) bool) (b *bundle.Bundle) {
	s.t.Helper()
	await(s, "deltagate-bundle", func(secret *corev1.Secret) bool {
		var err error
		b, err = bundle.Decode(secret.Data["bundle.json"])
		return err == nil && check(b)
	})
	return b
}

// load has the data plane's pod report such a bundle.
func (s *site) load(check func(*bundle.Bundle) bool) *bundle.Bundle {
	s.t.Helper()
	b := s.published(check)
	s.loaded.Store(&b.Digest)
	return b
}

func sources(n int) func(*bundle.Bundle) bool {
	return func(b *bundle.Bundle) bool { return len(b.DataSources) == n }
}

// admitted waits until the published bundle has just these accounts with permissions besides the operator's, and loads it.
func (s *site) admitted(names ...string) *bundle.Bundle {
	s.t.Helper()
	return s.load(func(b *bundle.Bundle) bool {
		var got []string
		for _, account := range b.Accounts {
			if len(account.Permissions) > 0 && account.Name != "system:operator" {
				got = append(got, account.Name)
			}
		}
		return slices.Equal(got, names)
	})
}

func (s *site) runPlane(spec string) {
	s.t.Helper()
	s.set(plane, spec)
	s.load(func(*bundle.Bundle) bool { return true })
	s.run("deltagate")
	s.want(plane, ready)
}
