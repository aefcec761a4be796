package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle/manifest"
	"github.com/deltagate/deltagate/controllers/objects"
)

// reconciler runs one pass at a time. What it remembers only saves requests:
// a new one reaches the same result.
type reconciler struct {
	// client reads from the cache, and live from the API server.
	client  client.Client
	live    client.Reader
	events  events.EventRecorder
	runtime objects.Runtime

	applied map[objectID]application
	rollout rollout
	poller  *poller
	drifts  driftBudget
}

// pass is one look at the whole namespace. A step that fails holds up only its own resource.
type pass struct {
	*reconciler
	namespace string

	resources   manifest.Resources
	secrets     map[string]*corev1.Secret
	pods        []corev1.Pod
	storageNode bool
	// report is nil until the poller has something to say.
	report *report

	applying map[objectID]application
	statuses []*statusUpdate
	// errs are the failures that a later pass may not have.
	errs []error
	// again is when to look again though nothing changes; zero means never.
	again time.Duration
}

// Reconcile makes the sinks, then the bundle that addresses them, then the data plane that runs it.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	p := &pass{reconciler: r, namespace: request.Namespace, report: r.poller.latest.Load(), applying: map[objectID]application{}}
	if err := p.read(ctx); err != nil {
		return reconcile.Result{}, fmt.Errorf("read the namespace: %w", err)
	}
	sinks := p.egressSinks(ctx)
	volumes := p.pullVolumes(ctx)
	config := p.compile(sinks, volumes)
	plane := p.dataPlane(ctx, config, volumes)
	p.reportDataSinks(config, plane)
	p.reportDataSources(config, plane)
	p.reportAccounts(config, plane)
	p.writeStatuses(ctx)
	r.applied = p.applying

	err := errors.Join(p.errs...)
	if err != nil && p.again > 0 {
		// Returning it would back off, and one bad resource would delay the others' status.
		log.FromContext(ctx).Error(err, "part of the pass failed")
		err = nil
	}
	return reconcile.Result{RequeueAfter: p.again}, err
}

func (p *pass) lookAgainIn(delay time.Duration) {
	if p.again == 0 || delay < p.again {
		p.again = delay
	}
}

func (p *pass) read(ctx context.Context) error {
	var (
		planes   v1alpha1.DataPlaneList
		sources  v1alpha1.DataSourceList
		sinks    v1alpha1.EgressSinkList
		remotes  v1alpha1.DataSinkList
		accounts v1alpha1.AccountList
		secrets  corev1.SecretList
		pods     corev1.PodList
		nodes    = metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NodeList"}}
	)
	for _, list := range []client.ObjectList{&planes, &sources, &sinks, &remotes, &accounts, &secrets, &pods, &nodes} {
		if err := p.client.List(ctx, list); err != nil {
			return err
		}
	}
	p.resources = manifest.Resources{
		DataSources: present(sources.Items), EgressSinks: present(sinks.Items), DataSinks: present(remotes.Items), Accounts: present(accounts.Items),
	}
	if found := present(planes.Items); len(found) > 0 {
		p.resources.DataPlane = found[0]
	}
	p.secrets = map[string]*corev1.Secret{}
	for _, secret := range present(secrets.Items) {
		p.secrets[secret.Name] = secret
	}
	p.pods, p.storageNode = pods.Items, len(nodes.Items) > 0
	return nil
}

// present leaves out what is being deleted, so that no finalizer delays a
// revocation. It sorts by name, because order settles ties and the cache has none.
func present[T any, P interface {
	*T
	metav1.Object
}](items []T) []P {
	var out []P
	for i := range items {
		if item := P(&items[i]); item.GetDeletionTimestamp() == nil {
			out = append(out, item)
		}
	}
	slices.SortFunc(out, func(x, y P) int { return strings.Compare(x.GetName(), y.GetName()) })
	return out
}
