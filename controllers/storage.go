package controllers

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/deltagate/deltagate/api/v1alpha1"
)

// storage is the state of an owner's volume.
type storage struct {
	// unusable forbids mounting the claim.
	unusable verdict
	// pending keeps a new pod from starting, but does not end a running one.
	pending verdict
	// mismatch is a difference from the spec that stops nothing.
	mismatch verdict
}

func (s storage) verdict() verdict { return cmp.Or(s.unusable, s.pending, s.mismatch) }

func (p *pass) storage(ctx context.Context, o owner) (s storage) {
	var claim *corev1.PersistentVolumeClaim
	if o.Storage.ExistingClaim != "" {
		claim, s.unusable = p.existingClaim(ctx, o.Storage.ExistingClaim)
	} else if claim, s.unusable = p.ownClaim(ctx, o); s.unusable.ok() {
		s.mismatch = p.resize(ctx, o, claim)
	}
	switch {
	case !s.unusable.ok():
	case claim.DeletionTimestamp != nil:
		s.pending = trouble(v1alpha1.ReasonClaimTerminating, "%s has been deleted, and goes with its files once no pod uses it", idOf(claim))
	case !p.storageNode:
		s.pending = trouble(v1alpha1.ReasonNoStorageNode, "no node has the storage label, so no new pod can start; run: kubectl label node NODE %s=true", v1alpha1.LabelStorageNode)
	case claim.Status.Phase != corev1.ClaimBound:
		s.pending = trouble(v1alpha1.ReasonClaimUnbound, "%s has no volume yet (%s); if that lasts, see: kubectl describe pvc %s",
			idOf(claim), describeClass(claim), claim.Name)
	}
	return s
}

func describeClass(claim *corev1.PersistentVolumeClaim) string {
	if class := claim.Spec.StorageClassName; class != nil && *class != "" {
		return "StorageClass " + *class
	}
	return "no StorageClass"
}

func (p *pass) existingClaim(ctx context.Context, name string) (*corev1.PersistentVolumeClaim, verdict) {
	wish := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace, Name: name}}
	switch err := p.client.Get(ctx, client.ObjectKeyFromObject(wish), wish); {
	case err != nil:
		return nil, trouble(v1alpha1.ReasonClaimNotFound, "there is no %s", idOf(wish))
	case !offered(wish):
		return nil, trouble(v1alpha1.ReasonClaimNotLabelled, "%s %s", idOf(wish), labelHint)
	}
	return wish, verdict{}
}

// ownClaim creates rather than applies, since all of a claim's spec but its size is fixed.
func (p *pass) ownClaim(ctx context.Context, o owner) (*corev1.PersistentVolumeClaim, verdict) {
	wish := o.Claim()
	claim, found, v := find(ctx, p, wish)
	switch {
	case !v.ok():
		return nil, v
	case found && !o.Made(claim):
		v = notOwned(wish)
		v.message += "; to use it, label it " + v1alpha1.LabelUse + "=true and name it in storage.existingClaim"
		return nil, v
	case found:
		return claim, verdict{}
	}
	if err := p.client.Create(ctx, wish); err != nil {
		return nil, p.failed("create", wish, err)
	}
	p.note(o, wish, "Created", "created %s", idOf(wish))
	return wish, verdict{}
}

// resize grows a claim to the spec's size, and says how else it differs from the spec.
func (p *pass) resize(ctx context.Context, o owner, claim *corev1.PersistentVolumeClaim) verdict {
	want, have, class := o.Storage.Size, claim.Spec.Resources.Requests.Storage(), o.Storage.StorageClassName
	// Only a bound claim can grow.
	if want.Cmp(*have) > 0 && claim.Status.Phase == corev1.ClaimBound {
		patch := client.MergeFrom(claim.DeepCopy())
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = *want
		if err := p.client.Patch(ctx, claim, patch); err != nil {
			v := p.failed("grow", claim, err)
			v.reason = v1alpha1.ReasonResizeFailed
			return v
		}
		p.note(o, claim, v1alpha1.ReasonResizing, "asked for %s to grow from %s to %s", idOf(claim), have, want)
	}
	switch capacity := claim.Status.Capacity.Storage(); {
	case class != nil && *class != *cmp.Or(claim.Spec.StorageClassName, new("")):
		return trouble(v1alpha1.ReasonClaimMismatch, "%s has %s, and a claim's class cannot change", idOf(claim), describeClass(claim))
	case want.Cmp(*have) < 0:
		return trouble(v1alpha1.ReasonClaimMismatch, "%s stays at %s, since a claim cannot shrink to %s", idOf(claim), have, want)
	case capacity.Cmp(*want) < 0:
		return trouble(v1alpha1.ReasonResizing, "%s is growing from %s to %s", idOf(claim), capacity, want)
	}
	return verdict{}
}
