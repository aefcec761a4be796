package controllers

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle/manifest"
)

// inEffect says why the data plane does not run a resource's spec.
func (p *pass) inEffect(id manifest.ID, config *configuration, plane planeState) verdict {
	switch {
	case config.tooLarge[id]:
		return trouble(v1alpha1.ReasonBundleTooLarge, "the configuration must fit in a Secret of 1 MiB, which has no room for this spec; shorten it, or delete other resources")
	case !plane.down.ok():
		return plane.down
	case !p.rollout.runs(id):
		return trouble(v1alpha1.ReasonPropagating, "waiting for every pod of the data plane to load this spec")
	}
	return verdict{}
}

func (p *pass) reportDataSources(config *configuration, plane planeState) {
	for _, source := range p.resources.DataSources {
		id := manifest.ID{Kind: v1alpha1.KindDataSource, Name: source.Name}
		serving := p.inEffect(id, config, plane)
		if slices.ContainsFunc(config.problems[id], func(p manifest.Problem) bool { return p.Reason == manifest.ReasonInvalid }) {
			serving = trouble(manifest.ReasonInvalid, "this spec is not in effect; the last good one stays, if there was any, and retention deletes nothing meanwhile")
		}
		if !p.soonOver(serving, source, &source.Status.Status) {
			u := p.updateStatus(source, &source.Status.Status)
			u.moveTo(&source.Status.EndpointStatus, plane.endpoint)
			u.set(v1alpha1.ConditionReady, worst(config.verdict(id), serving))
			u.set(v1alpha1.ConditionServing, serving)
			u.sourceFlow(p.report, source)
		}
	}
}

func (p *pass) reportDataSinks(config *configuration, plane planeState) {
	for _, sink := range p.resources.DataSinks {
		id := manifest.ID{Kind: v1alpha1.KindDataSink, Name: sink.Name}
		if serving := p.inEffect(id, config, plane); !p.soonOver(serving, sink, &sink.Status.Status) {
			u := p.updateStatus(sink, &sink.Status.Status)
			u.set(v1alpha1.ConditionReady, worst(config.verdict(id), serving))
			u.sinkFlow(p.report, id, &sink.Status.Flow)
		}
	}
}

func (p *pass) reportAccounts(config *configuration, plane planeState) {
	for _, account := range p.resources.Accounts {
		id := manifest.ID{Kind: v1alpha1.KindAccount, Name: account.Name}
		if serving := p.inEffect(id, config, plane); !p.soonOver(serving, account, &account.Status) {
			p.updateStatus(account, &account.Status).set(v1alpha1.ConditionReady, worst(config.verdict(id), serving))
		}
	}
}

// soonOver spares a resource a status that would hold for less than a second,
// unless its last one would then vouch for what the pods do not run. A new
// generation outdates that status by itself, but a changed Secret does not.
func (p *pass) soonOver(serving verdict, resource client.Object, last *v1alpha1.Status) bool {
	vouches := last.ObservedGeneration == resource.GetGeneration() &&
		(meta.IsStatusConditionTrue(last.Conditions, v1alpha1.ConditionReady) || meta.IsStatusConditionTrue(last.Conditions, v1alpha1.ConditionServing))
	return serving.reason == v1alpha1.ReasonPropagating && p.rollout.fresh() && !vouches
}
