// Package controllers is the operator: it keeps the objects and the bundle of one
// namespace in step with that namespace's resources.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/controllers/objects"
)

// The operator may delete nothing. What has to go, goes with its owner.
//
// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch
// +kubebuilder:rbac:namespace=deltagate,groups=deltagate.io,resources=accounts;dataplanes;datasinks;datasources;egresssinks,verbs=list;watch
// +kubebuilder:rbac:namespace=deltagate,groups=deltagate.io,resources=accounts/status;dataplanes/status;datasinks/status;datasources/status;egresssinks/status,verbs=update
// +kubebuilder:rbac:namespace=deltagate,groups="",resources=persistentvolumeclaims;secrets;services,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:namespace=deltagate,groups=apps,resources=deployments,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:namespace=deltagate,groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:namespace=deltagate,groups="",resources=pods,verbs=list;watch;patch
// +kubebuilder:rbac:namespace=deltagate,groups="";events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:namespace=deltagate,groups=coordination.k8s.io,resources=leases,verbs=create
// +kubebuilder:rbac:namespace=deltagate,groups=coordination.k8s.io,resources=leases,resourceNames=deltagate-operator,verbs=get;update

// gather is how long a change waits for others, so that a burst makes few bundles.
const gather = 50 * time.Millisecond

// Options describe an operator.
type Options struct {
	Namespace string
	Runtime   objects.Runtime
	// MetricsAddress and ProbeAddress are "0" for off.
	MetricsAddress, ProbeAddress string
	LeaderElection               bool
	// Pods carries the requests to the data plane's pods.
	Pods http.RoundTripper
	// ReportInterval is how often a pod is asked for backlogs and errors. Zero means 15 s.
	ReportInterval time.Duration
	Log            *slog.Logger
}

// NewScheme knows the kinds that the operator handles.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), policyv1.AddToScheme(scheme),
		apiextensionsv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))
}

// Run reconciles until ctx ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	scheme, err := NewScheme()
	if err != nil {
		return err
	}
	mgr, err := manager.New(config, manager.Options{
		Scheme:                        scheme,
		Logger:                        logr.FromSlogHandler(options.Log.Handler()),
		Cache:                         cacheOptions(options.Namespace),
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:        options.ProbeAddress,
		LeaderElection:                options.LeaderElection,
		LeaderElectionID:              objects.Manager,
		LeaderElectionNamespace:       options.Namespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return fmt.Errorf("connect to the cluster (are the CRDs installed?): %w", err)
	}
	err = errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping), watch(mgr, options))
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// cacheOptions keep every Secret, claim, Service and Deployment of the namespace
// in view, so that a status can tell a missing one from someone else's.
func cacheOptions(namespace string) cache.Options {
	return cache.Options{
		DefaultNamespaces: map[string]cache.Config{namespace: {}},
		DefaultTransform:  cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Pod{}:    {Label: labels.SelectorFromSet(labels.Set{objects.LabelManagedBy: objects.Manager})},
			nodeMetadata():   {Label: labels.SelectorFromSet(labels.Set{v1alpha1.LabelStorageNode: "true"})},
			&corev1.Secret{}: {Transform: forgetOthersData},
		},
	}
}

func nodeMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
}

// forgetOthersData keeps the content of Secrets that are none of the operator's business out of its memory.
func forgetOthersData(object any) (any, error) {
	if secret, ok := object.(*corev1.Secret); ok {
		// An annotation of "kubectl apply" repeats the data.
		secret.ManagedFields, secret.Annotations = nil, nil
		if !offered(secret) && secret.Labels[objects.LabelManagedBy] != objects.Manager && !controlledByUs(secret) {
			secret.Data = nil
		}
	}
	return object, nil
}

// watch has every change ask for the same pass, because one bundle is made of all resources.
func watch(mgr manager.Manager, options Options) error {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	request := reconcile.Request{NamespacedName: types.NamespacedName{Namespace: options.Namespace, Name: v1alpha1.DataPlaneName}}
	changed := handler.Funcs{
		CreateFunc: func(_ context.Context, _ event.CreateEvent, q queue) { q.AddAfter(request, gather) },
		UpdateFunc: func(_ context.Context, _ event.UpdateEvent, q queue) { q.AddAfter(request, gather) },
		DeleteFunc: func(_ context.Context, _ event.DeleteEvent, q queue) { q.AddAfter(request, gather) },
	}
	pods := &http.Client{Transport: options.Pods, CheckRedirect: noRedirects}
	poller := newPoller(pods, cmp.Or(options.ReportInterval, defaultReportInterval), options.Log)
	if err := mgr.Add(poller); err != nil {
		return err
	}
	reported := handler.TypedEnqueueRequestsFromMapFunc(func(context.Context, *report) []reconcile.Request { return []reconcile.Request{request} })
	b := builder.ControllerManagedBy(mgr).Named("deltagate").
		WithOptions(controller.Options{
			SkipNameValidation: new(true), // a process may call Run more than once
			RateLimiter:        workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](gather, time.Minute),
		}).
		WatchesRawSource(source.Channel(poller.news, reported)).
		WatchesMetadata(nodeMetadata(), changed, builder.WithPredicates(predicate.LabelChangedPredicate{}))
	for _, kind := range []client.Object{
		&v1alpha1.DataPlane{}, &v1alpha1.DataSource{}, &v1alpha1.EgressSink{}, &v1alpha1.DataSink{}, &v1alpha1.Account{},
		&appsv1.Deployment{}, &corev1.Service{}, &corev1.PersistentVolumeClaim{}, &corev1.Secret{}, &corev1.Pod{},
		&policyv1.PodDisruptionBudget{},
	} {
		b = b.Watches(kind, changed)
	}
	return b.Complete(&reconciler{
		client: client.WithFieldOwner(mgr.GetClient(), objects.Manager), live: mgr.GetAPIReader(),
		events: mgr.GetEventRecorder(objects.Manager), runtime: options.Runtime,
		rollout: rollout{http: pods}, poller: poller,
	})
}
