// Package v1alpha1 holds the resources of the deltagate.io API group.
//
// Defaults and validation are written here only, as markers. They become the
// CRDs, which an API server and "deltagate validate" both apply.
//
// An API server drops a null, as from a list whose entries are all commented out.
// Where leaving a field out means "all", the field is therefore nullable, so that
// a rule can refuse the null. Since has() is false for one, that rule compares the
// number of keys with the number of fields that have a value: it must list them all.
//
// +kubebuilder:object:generate=true
// +groupName=deltagate.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of this group.
const (
	KindDataPlane  = "DataPlane"
	KindDataSource = "DataSource"
	KindEgressSink = "EgressSink"
	KindDataSink   = "DataSink"
	KindAccount    = "Account"
)

// GroupVersion is the apiVersion of every resource in this package.
var GroupVersion = schema.GroupVersion{Group: "deltagate.io", Version: "v1alpha1"}

// AddToScheme registers the kinds of this group.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&DataPlane{}, &DataPlaneList{},
		&DataSource{}, &DataSourceList{},
		&EgressSink{}, &EgressSinkList{},
		&DataSink{}, &DataSinkList{},
		&Account{}, &AccountList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Name is a DNS label: lower-case letters, digits and hyphens.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",message="must be lower-case letters, digits and hyphens, with no hyphen at either end"
type Name string
