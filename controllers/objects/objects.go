// Package objects builds the Kubernetes objects that resources stand for. Its
// functions are pure: they take no client and change none of their arguments.
package objects

import (
	"cmp"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deltagate/deltagate/api/v1alpha1"
)

// Manager is the operator's name in labels, managed fields and events.
const Manager = "deltagate-operator"

const (
	labelName      = "app.kubernetes.io/name"
	labelComponent = "app.kubernetes.io/component"
	// Argo CD may take app.kubernetes.io/instance as the mark of an application, and prune a claim that has it.
	labelOwner = "deltagate.io/owner"
	// LabelManagedBy is set to Manager on all that the operator makes, pods included.
	LabelManagedBy = "app.kubernetes.io/managed-by"

	// TokenKey is the key of the token in the Secrets that the operator fills.
	TokenKey = "token"
)

// Runtime is what the operator's installation decides for every pod.
type Runtime struct {
	Image       string
	PullPolicy  corev1.PullPolicy
	PullSecrets []string
	// FSGroup is the group that may write to volumes. Nil leaves it to the platform.
	FSGroup *int64
}

// Owner is a resource that has objects of its own.
type Owner struct {
	kind, component string
	resource        metav1.Object
	// Name is that of its Deployment, and of the claim that is made for it.
	Name    string
	Storage v1alpha1.Storage
}

// Selector matches the owner's pods.
func (o Owner) Selector() map[string]string {
	return map[string]string{labelName: "deltagate", labelComponent: o.component, labelOwner: o.resource.GetName()}
}

func (o Owner) labels() map[string]string {
	return merged(o.Selector(), map[string]string{LabelManagedBy: Manager})
}

// Made reports whether the operator made an object for this resource, or for an
// earlier one of the same name. Either mark is enough, so that the other can be repaired.
func (o Owner) Made(object metav1.Object) bool {
	if ref := metav1.GetControllerOf(object); ref != nil {
		return ref.APIVersion == v1alpha1.GroupVersion.String() && ref.Kind == o.kind && ref.Name == o.resource.GetName()
	}
	have := object.GetLabels()
	return maps.Equal(have, merged(have, o.labels()))
}

// lasting is the metadata of an object that outlives its owner.
func (o Owner) lasting(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: o.resource.GetNamespace(), Labels: o.labels()}
}

// owned is the metadata of an object that goes with its owner.
func (o Owner) owned(name string) metav1.ObjectMeta {
	meta := o.lasting(name)
	meta.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: o.kind,
		Name: o.resource.GetName(), UID: o.resource.GetUID(), Controller: new(true),
	}}
	return meta
}

// ClaimName names the claim that the owner's pods mount.
func (o Owner) ClaimName() string { return cmp.Or(o.Storage.ExistingClaim, o.Name) }

// Claim has no owner reference, which would delete the files with the resource.
func (o Owner) Claim() *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: o.lasting(o.Name),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			StorageClassName: o.Storage.StorageClassName,
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: *o.Storage.Size}},
		},
	}
}

func (o Owner) service(name string, ports ...corev1.ServicePort) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: o.owned(name),
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: o.Selector(), Ports: ports},
	}
}

// merged returns a new map in which the values of top win.
func merged(base, top map[string]string) map[string]string {
	out := map[string]string{}
	maps.Copy(out, base)
	maps.Copy(out, top)
	return out
}
