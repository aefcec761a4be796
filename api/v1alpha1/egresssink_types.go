package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// EgressSink is a directory that files are delivered to.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=deltagate
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",fieldPath=".metadata",message="the name must be lower-case letters, digits and hyphens, with no hyphen at either end"
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 47",fieldPath=".metadata",message="the name must be at most 47 characters, so that deltafi-NAME-service can name a Service"
type EgressSink struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says how the sink writes files.
	// +kubebuilder:default={}
	// +optional
	Spec EgressSinkSpec `json:"spec,omitempty"`
}

// EgressSinkSpec says how a sink writes files.
type EgressSinkSpec struct {
	// DropMetadata leaves out the metadata file that is otherwise written beside each file. Defaults to false.
	// +kubebuilder:default=false
	// +optional
	DropMetadata bool `json:"dropMetadata,omitempty"`
}

// EgressSinkList is a list of EgressSinks.
// +kubebuilder:object:root=true
type EgressSinkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []EgressSink `json:"items"`
}
