package controllers

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/controllers/objects"
)

// objectID names an object in the namespace.
type objectID struct{ kind, name string }

func idOf(object client.Object) objectID {
	return objectID{reflect.TypeOf(object).Elem().Name(), object.GetName()}
}

func (id objectID) String() string { return id.kind + "/" + id.name }

// application is what was applied to an object, and the version that came of it.
// While both stay the same there is nothing to write.
type application struct {
	wish    [sha256.Size]byte
	version string
}

// owner is a resource, for events, with the builder of its objects.
type owner struct {
	objects.Owner
	resource client.Object
}

// offered reports whether someone has let the operator use their Secret or claim.
func offered(object metav1.Object) bool { return object.GetLabels()[v1alpha1.LabelUse] == "true" }

func controlledByUs(object metav1.Object) bool {
	ref := metav1.GetControllerOf(object)
	return ref != nil && ref.APIVersion == v1alpha1.GroupVersion.String()
}

func notOwned(object client.Object) verdict {
	return trouble(v1alpha1.ReasonNotOwned, "%s exists and was not made for this resource, so it is left alone; delete it, or use another name or namespace", idOf(object))
}

// failed also has the pass tried again.
func (p *pass) failed(action string, object client.Object, err error) verdict {
	err = fmt.Errorf("%s %s: %w", action, idOf(object), err)
	p.errs = append(p.errs, err)
	return trouble(v1alpha1.ReasonApplyFailed, "cannot %v", err)
}

// find reads the object that is named like wish. Before it calls one missing it
// asks the API server, since the cache may not have seen someone else's yet.
func find[T client.Object](ctx context.Context, p *pass, wish T) (current T, found bool, v verdict) {
	current = reflect.New(reflect.TypeOf(wish).Elem()).Interface().(T)
	err := p.client.Get(ctx, client.ObjectKeyFromObject(wish), current)
	if apierrors.IsNotFound(err) {
		err = p.live.Get(ctx, client.ObjectKeyFromObject(wish), current)
	}
	if client.IgnoreNotFound(err) != nil {
		v = p.failed("read", wish, err)
	}
	return current, err == nil, v
}

// apply makes an object as wished, unless it is someone else's, and returns it as it then is.
func apply[T client.Object](ctx context.Context, p *pass, o owner, wish T) (T, verdict) {
	current, found, v := find(ctx, p, wish)
	if !v.ok() {
		return current, v
	}
	if found && !o.Made(current) {
		return current, notOwned(wish)
	}
	// The UID fails the request if the object has been replaced since it was read.
	wish.SetUID(current.GetUID())
	text, err := json.Marshal(wish)
	if err != nil {
		return current, p.failed("encode", wish, err)
	}
	id, before := idOf(wish), application{sha256.Sum256(text), current.GetResourceVersion()}
	if p.applied[id] == before {
		p.applying[id] = before
		return current, verdict{}
	}

	generation := current.GetGeneration()
	if err := p.serverSideApply(ctx, wish, current); err != nil {
		p.applying[id] = p.applied[id] // so that the next try still counts as an update
		return current, p.failed("apply", wish, err)
	}
	p.applying[id] = application{before.wish, current.GetResourceVersion()}
	if !found {
		p.note(o, current, "Created", "created %s", id)
	} else if current.GetGeneration() > generation && p.applied[id].version != "" {
		p.note(o, current, "Updated", "updated %s to match the spec", id)
	}
	return current, verdict{}
}

// serverSideApply leaves the result in current.
func (p *pass) serverSideApply(ctx context.Context, wish, current client.Object) error {
	if err := p.dropRollingUpdate(ctx, wish, current); err != nil {
		return err
	}
	kind, err := p.client.GroupVersionKindFor(wish)
	if err != nil {
		return err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(wish)
	if err != nil {
		return err
	}
	delete(fields, "status")
	object := &unstructured.Unstructured{Object: fields}
	object.SetGroupVersionKind(kind)
	if err := p.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.ForceOwnership); err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, current)
}

// dropRollingUpdate removes defaults that belong to nobody, so that an apply
// would keep them, and that the API server refuses beside Recreate.
func (p *pass) dropRollingUpdate(ctx context.Context, wish, current client.Object) error {
	want, ok := wish.(*appsv1.Deployment)
	if !ok || want.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType || current.(*appsv1.Deployment).Spec.Strategy.RollingUpdate == nil {
		return nil
	}
	return p.client.Patch(ctx, current, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}`)))
}

func (p *pass) note(o owner, object client.Object, reason, format string, args ...any) {
	p.events.Eventf(o.resource, object, corev1.EventTypeNormal, reason, "Apply", format, args...)
}
