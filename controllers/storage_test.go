package controllers_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const storageReady = "StorageReady=True/Ready"

func (s *site) claimSize(name string) string {
	return await[corev1.PersistentVolumeClaim](s, name).Spec.Resources.Requests.Storage().String()
}

func (s *site) wantNoDeployment(name string) {
	s.t.Helper()
	err := cluster.admin.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, &appsv1.Deployment{})
	equal(s, "no Deployment "+name, apierrors.IsNotFound(err), true)
}

func TestClaimGrowsNeverShrinksAndOutlivesItsResource(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.apply(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: growing}, provisioner: test, allowVolumeExpansion: true}`)
	s.set(sink, "storage: {size: 1Gi, storageClassName: growing}")
	s.run("deltafi-a")
	s.want(sink, storageReady)

	s.set(sink, "storage: {size: 2Gi, storageClassName: growing}")
	s.want(sink, "StorageReady=False/Resizing", "from 1Gi to 2Gi")
	claim := s.bind("deltafi-a")
	s.want(sink, storageReady)

	s.set(sink, "storage: {size: 1Gi}")
	s.want(sink, "StorageReady=False/ClaimMismatch", "cannot shrink")
	s.set(sink, "storage: {size: 2Gi, storageClassName: other}")
	s.want(sink, "StorageReady=False/ClaimMismatch", "StorageClass growing")
	s.want(sink, ready)
	equal(s, "the size", s.claimSize("deltafi-a"), "2Gi")

	s.delete(s.parse(resource(sink, "")))
	s.set(sink, "storage: {size: 2Gi}")
	s.want(sink, storageReady)
	equal(s, "the claim", await[corev1.PersistentVolumeClaim](s, "deltafi-a").UID, claim.UID)

	s.delete(claim)
	s.want(sink, "StorageReady=False/ClaimTerminating")
}

func TestClaimThatCannotGrowStopsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runPlane("")
	s.set(plane, "storage: {size: 20Gi}")
	s.want(plane, "StorageReady=False/ResizeFailed", "resize")
	s.wantEvent(plane, "Warning ResizeFailed")
	s.set("DataSource/a", "")
	s.load(sources(1))
	s.want("DataSource/a", ready)
	s.want(plane, ready)
	equal(s, "the size", s.claimSize("deltagate"), "10Gi")
}

func TestExistingClaimNeedsTheLabel(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set(sink, "storage: {existingClaim: mine}")
	s.want(sink, "Ready=False/ClaimNotFound", "mine")
	s.apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: mine}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}`)
	s.want(sink, "Ready=False/ClaimNotLabelled", "deltagate.io/use")
	s.wantNoDeployment("deltafi-a")

	s.patch(s.bind("mine"), `{"metadata":{"labels":{"deltagate.io/use":"true"}}}`)
	equal(s, "the claim in the status", s.want(sink, storageReady).PersistentVolumeClaim, "mine")
	equal(s, "the mounted claim", s.newPod("deltafi-a").Spec.Volumes[0].PersistentVolumeClaim.ClaimName, "mine")
	equal(s, "the size", s.claimSize("mine"), "1Gi")
}

func TestDataPlaneCannotLeaveItsClaim(t *testing.T) {
	t.Parallel()
	s := newNamespace(t)
	s.set(plane, "")
	if err := s.tryApply(resource(plane, "storage: {existingClaim: other}")); err == nil || !strings.Contains(err.Error(), "would stay behind") {
		t.Errorf("got %v, want a refusal", err)
	}
}

// All sites share the node, so this test runs alone.
func TestNoStorageNode(t *testing.T) {
	s := newSite(t)
	s.runPlane("")
	s.patch(s.parse(storageNode), `{"metadata":{"labels":null}}`)
	s.set(sink, "")
	s.want(sink, "Ready=False/NoStorageNode", "kubectl label node")
	s.want(plane, "StorageReady=False/NoStorageNode")
	s.wantEvent(plane, "Warning NoStorageNode")

	s.apply(storageNode)
	s.want(plane, storageReady)
	s.wantEvent(plane, "Normal Ready")
}
