package manifest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deltagate/deltagate/api/v1alpha1"
)

// appliedSpec holds the fields whose null the CRDs refuse. A client-side "kubectl apply" removes
// nulls before any rule can see them, and only its copy of the manifest still shows them.
type appliedSpec struct {
	DataSources null
	Retention   struct{ Content, Records null }
	Routes      []appliedRoute
	Pull        struct {
		Directory struct{ SubPath, Include null }
	}
}

type appliedRoute struct {
	Name v1alpha1.Name
	When null
}

// null is true for a field that is present and has no value.
type null bool

func (n *null) UnmarshalJSON(text []byte) error {
	*n = string(text) == "null"
	return nil
}

func lastApplied(resource metav1.Object) appliedSpec {
	var applied struct{ Spec appliedSpec }
	if text := resource.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; strings.Contains(text, "null") {
		_ = json.Unmarshal([]byte(text), &applied) // what is not kubectl's says nothing
	}
	return applied.Spec
}

// refuseNull spares a field that has been set since, in another way.
func (c *compiler) refuseNull(at place, applied null, unset bool) {
	if bool(applied) && unset {
		c.refuse(at, "had no value in the manifest that was applied; give one, or leave the field out")
	}
}

func (c *compiler) refuseNullsOfSource(at place, source *v1alpha1.DataSource) {
	applied, spec := lastApplied(source), source.Spec
	c.refuseNull(at.in("retention.content"), applied.Retention.Content, spec.Retention.Content == "")
	c.refuseNull(at.in("retention.records"), applied.Retention.Records, spec.Retention.Records == "")
	for i, route := range spec.Routes {
		wasNull := slices.Contains(applied.Routes, appliedRoute{route.Name, true})
		c.refuseNull(at.in(fmt.Sprintf("routes[%d].when", i)), null(wasNull), route.When == "")
	}
}
