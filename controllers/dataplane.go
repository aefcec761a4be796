package controllers

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/bundle/manifest"
	"github.com/deltagate/deltagate/controllers/objects"
)

// operatorAccount is no DNS label, so no Account resource can share it.
const operatorAccount = "system:operator"

// planeState is what the status of other resources takes from the data plane.
type planeState struct {
	endpoint v1alpha1.EndpointStatus
	// down says why no resource can be in effect.
	down verdict
}

// dataPlane publishes the bundle whatever else is wrong, because it may hold a revocation.
func (p *pass) dataPlane(ctx context.Context, config *configuration, volumes pullVolumes) planeState {
	plane := p.resources.DataPlane
	if plane == nil {
		p.poller.follow(reporters{})
		return planeState{down: trouble(v1alpha1.ReasonNoDataPlane, "this namespace has no DataPlane/%s", v1alpha1.DataPlaneName)}
	}
	build := objects.ForDataPlane(plane)
	o := owner{build.Owner, plane}

	_, hasAdmin := p.systemAccount(ctx, o, build.AdminSecret(), config.bundle, bundle.AdminAccount, bundle.Admin)
	viewerToken, hasViewer := p.systemAccount(ctx, o, build.StatusSecret(), config.bundle, operatorAccount, bundle.StatusView)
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
		deployed = p.deploy(ctx, o, build.Deployment(p.runtime, store.credentialsHash, volumes.usable), store.storage)
		if build.Shared() {
			_, guarded = apply(ctx, p, o, build.DisruptionBudget())
		}
	} else if stopped {
		// A migration needs the server stopped while the change of store is still refused.
		deployed = p.stopIf(ctx, o, func(*appsv1.Deployment) bool { return true })
	}
	serving, current := p.followRollout(ctx, p.podsOf(o))
	p.poller.follow(p.rollout.reporters(viewerToken))
	if stopped {
		serving = p.stopping(o)
	}

	problem := config.verdict(manifest.ID{Kind: v1alpha1.KindDataPlane, Name: plane.Name})
	ready := worst(published, exposed, held, deployed, guarded, hasAdmin, hasViewer, problem, volumes.refused, config.overflow(), serving, current)
	state := planeState{endpoint: endpoint(o, build.URL())}
	state.endpoint.PersistentVolumeClaim = store.inUse.claim
	u := p.updateStatus(plane, &plane.Status.Status)
	u.changed, plane.Status.Store = plane.Status.Store != store.inUse.store, store.inUse.store
	u.moveTo(&plane.Status.EndpointStatus, state.endpoint)
	u.set(v1alpha1.ConditionReady, ready)
	u.set(v1alpha1.ConditionStorageReady, store.verdict())
	u.storeSpace(p.report, store.inUse.store == v1alpha1.StoreEmbedded)

	// A spec that cannot be rolled out leaves the running pods serving.
	if !cmp.Or(published, serving).ok() || exposed.reason == v1alpha1.ReasonNotOwned {
		state.down = trouble(v1alpha1.ReasonDataPlaneNotReady, "the data plane is not ready; see: kubectl describe dataplane %s", plane.Name)
	}
	return state
}

// systemAccount adds an account to the bundle whose token is in a Secret that the operator fills.
func (p *pass) systemAccount(ctx context.Context, o owner, secret *corev1.Secret, b *bundle.Bundle, name string, may bundle.Permission) (string, verdict) {
	token, v := p.token(ctx, o, secret)
	if v.ok() {
		b.Accounts = append(b.Accounts, bundle.Account{Name: name, Permissions: []bundle.Permission{may}, TokenSHA256: bundle.HashSecret(token)})
	}
	return token, v
}

// published returns the bundle that the operator last wrote, or an empty one.
func (p *pass) published() *bundle.Bundle {
	secret, plane := p.secrets[objects.BundleSecretName], p.resources.DataPlane
	if secret != nil && plane != nil && objects.ForDataPlane(plane).Made(secret) {
		if b, err := bundle.Decode(secret.Data[objects.BundleKey]); err == nil {
			p.rollout.remember(b)
			return b
		}
	}
	return &bundle.Bundle{}
}

// publish writes the bundle, less what does not fit in a Secret.
func (p *pass) publish(ctx context.Context, o owner, build objects.DataPlane, config *configuration) verdict {
	config.tooLarge = fit(config.bundle, config.previous, bundleLimit)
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
