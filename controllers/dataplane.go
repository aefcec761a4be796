package controllers

import (
	"cmp"
	"context"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/bundle/manifest"
	"github.com/deltagate/deltagate/controllers/objects"
)

// planeState is what the status of other resources takes from the data plane.
type planeState struct {
	endpoint v1alpha1.EndpointStatus
	// down says why no resource can be in effect.
	down verdict
}

// dataPlane publishes the bundle whatever else is wrong, because it may hold a revocation.
func (p *pass) dataPlane(ctx context.Context, config *configuration) planeState {
	plane := p.resources.DataPlane
	if plane == nil {
		return planeState{down: trouble(v1alpha1.ReasonNoDataPlane, "this namespace has no DataPlane/%s", v1alpha1.DataPlaneName)}
	}
	build := objects.ForDataPlane(plane)
	o := owner{build.Owner, plane}

	token, hasAdmin := p.token(ctx, o, build.AdminSecret())
	if hasAdmin.ok() {
		config.bundle.Accounts = append(config.bundle.Accounts,
			bundle.Account{Name: bundle.AdminAccount, Permissions: []bundle.Permission{bundle.Admin}, TokenSHA256: bundle.HashSecret(token)})
	}
	published := p.publish(ctx, o, build, config)
	store := p.store(ctx, o, build)

	// The Service changes only with the pods, since TLS changes both.
	var exposed, guarded, deployed verdict
	held := cmp.Or(store.unusable, p.checkTLS(plane.Spec.TLS))
	if published.reason == v1alpha1.ReasonNotOwned {
		held = published
	}
	if held.ok() {
		held = p.record(ctx, o, build, &store)
	}
	stopped := *plane.Spec.Replicas == 0
	if held.ok() {
		_, exposed = apply(ctx, p, o, build.Service())
		deployed = p.deploy(ctx, o, build.Deployment(p.runtime, store.credentialsHash), store.storage)
		if build.Shared() {
			_, guarded = apply(ctx, p, o, build.DisruptionBudget())
		}
	} else if stopped {
		// A migration needs the server stopped while the change of store is still refused.
		deployed = p.stop(ctx, o)
	}
	serving, current := p.followRollout(ctx, p.podsOf(o))
	if stopped {
		serving = p.stopping(o)
	}

	problem := config.verdict(manifest.ID{Kind: v1alpha1.KindDataPlane, Name: plane.Name})
	ready := worst(published, exposed, held, deployed, guarded, hasAdmin, problem, config.overflow(), serving, current)
	state := planeState{endpoint: endpoint(o, build.URL())}
	state.endpoint.PersistentVolumeClaim = store.inUse.claim
	moved := moveTo(&plane.Status.EndpointStatus, state.endpoint) || plane.Status.Store != store.inUse.store
	plane.Status.Store = store.inUse.store
	p.reportConditions(plane, &plane.Status.Status, moved,
		finding{v1alpha1.ConditionReady, ready}, finding{v1alpha1.ConditionStorageReady, store.verdict()})

	// A spec that cannot be rolled out leaves the running pods serving.
	if !cmp.Or(published, serving).ok() || exposed.reason == v1alpha1.ReasonNotOwned {
		state.down = trouble(v1alpha1.ReasonDataPlaneNotReady, "the data plane is not ready; see: kubectl describe dataplane %s", plane.Name)
	}
	return state
}

// publish writes the bundle, less what does not fit in a Secret.
func (p *pass) publish(ctx context.Context, o owner, build objects.DataPlane, config *configuration) verdict {
	previous := &bundle.Bundle{}
	if secret := p.secrets[objects.BundleSecretName]; secret != nil && o.Made(secret) {
		if decoded, err := bundle.Decode(secret.Data[objects.BundleKey]); err == nil {
			previous = decoded
			p.rollout.remember(previous)
		}
	}
	config.tooLarge = fit(config.bundle, previous, bundleLimit)
	file, err := config.bundle.Encode()
	if err != nil {
		return p.failed("encode", build.BundleSecret(nil), err)
	}
	config.bundle.Digest = bundle.DigestOf(file)
	secret, v := apply(ctx, p, o, build.BundleSecret(file))
	if v.ok() {
		p.rollout.publish(config.bundle, secret.ResourceVersion)
	}
	return v
}
