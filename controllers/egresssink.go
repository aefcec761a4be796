package controllers

import (
	"cmp"
	"context"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle/manifest"
	"github.com/deltagate/deltagate/controllers/objects"
)

// sinkAddress is how the data plane reaches a sink's private API.
type sinkAddress struct{ url, token string }

// egressSinks returns the address of each sink that may be sent files.
func (p *pass) egressSinks(ctx context.Context) map[string]sinkAddress {
	addresses := map[string]sinkAddress{}
	for _, sink := range p.resources.EgressSinks {
		if address, usable := p.egressSink(ctx, sink); usable {
			addresses[sink.Name] = address
		}
	}
	return addresses
}

func (p *pass) egressSink(ctx context.Context, sink *v1alpha1.EgressSink) (_ sinkAddress, usable bool) {
	build := objects.ForEgressSink(sink)
	o := owner{build.Owner, sink}

	u := p.updateStatus(sink, &sink.Status.Status)
	// The conditions that the operator works out come first in a new status.
	defer u.sinkFlow(p.report, manifest.ID{Kind: v1alpha1.KindEgressSink, Name: sink.Name}, &sink.Status.Flow)

	service, exposed := apply(ctx, p, o, build.Service())
	if exposed.reason == v1alpha1.ReasonNotOwned {
		// The name is taken, as by a DeltaFi. Its Service must get neither files
		// nor a token, and a claim that was made now would stay for good.
		u.moveTo(&sink.Status.EndpointStatus, v1alpha1.EndpointStatus{})
		u.set(v1alpha1.ConditionReady, exposed)
		u.set(v1alpha1.ConditionStorageReady, exposed)
		return sinkAddress{}, false
	}
	token, hasToken := p.token(ctx, o, build.TokenSecret())
	volume := storage{unusable: p.claimTaken(sink)}
	if volume.unusable.ok() {
		volume = p.storage(ctx, o)
	}
	held := cmp.Or(exposed, hasToken, volume.unusable)
	ready := held
	if held.ok() {
		ready = p.deploy(ctx, o, build.Deployment(p.runtime, token), volume)
	}
	if !held.ok() || ready.reason == v1alpha1.ReasonApplyFailed {
		// The pod that is left would go on removing files at an age that the spec no longer has.
		ready = cmp.Or(p.stopIf(ctx, o, build.RemovesAtAnotherAge), ready)
	}

	u.moveTo(&sink.Status.EndpointStatus, endpoint(o, build.URL()))
	u.set(v1alpha1.ConditionReady, ready)
	u.set(v1alpha1.ConditionStorageReady, volume.verdict())
	return sinkAddress{build.APIURL(), token}, hasToken.ok() && o.Made(service)
}

// claimTaken keeps a sink off the store's claim and an older sink's. It would take writes
// to all of the volume without credentials, and its retention would remove the other's files.
func (p *pass) claimTaken(sink *v1alpha1.EgressSink) verdict {
	claim := sink.Spec.Storage.ExistingClaim
	if claim == "" {
		return verdict{}
	}
	if v := p.checkNotStore(claim); !v.ok() {
		return v
	}
	for _, other := range p.resources.EgressSinks {
		age := cmp.Or(other.CreationTimestamp.Compare(sink.CreationTimestamp.Time), cmp.Compare(other.Name, sink.Name))
		if objects.ForEgressSink(other).ClaimName() == claim && (age < 0 || other.Spec.Storage.ExistingClaim == "") {
			return trouble(v1alpha1.ReasonClaimInUse, "PersistentVolumeClaim/%s holds the files of EgressSink/%s; each sink needs its own", claim, other.Name)
		}
	}
	return verdict{}
}
