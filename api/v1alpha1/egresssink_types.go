package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// EgressSink is a directory that files are delivered to. In a cluster it is a
// Deployment and a claim named deltafi-NAME, and a Service deltafi-NAME-service.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=deltagate
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Storage",type=string,JSONPath=`.status.conditions[?(@.type=="StorageReady")].reason`
// +kubebuilder:printcolumn:name="Delivery",type=string,JSONPath=`.status.conditions[?(@.type=="Delivering")].reason`
// +kubebuilder:printcolumn:name="Space",type=string,JSONPath=`.status.conditions[?(@.type=="SpaceAvailable")].reason`
// +kubebuilder:printcolumn:name="Backlog",type=integer,JSONPath=`.status.backlog`
// +kubebuilder:printcolumn:name="Oldest",type=date,JSONPath=`.status.oldest`
// +kubebuilder:printcolumn:name="Errors",type=integer,JSONPath=`.status.errors`
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=`.status.url`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",fieldPath=".metadata",message="the name must be lower-case letters, digits and hyphens, with no hyphen at either end"
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 47",fieldPath=".metadata",message="the name must be at most 47 characters, so that deltafi-NAME-service can name a Service"
type EgressSink struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says how the sink writes files.
	// +kubebuilder:default={}
	// +optional
	Spec EgressSinkSpec `json:"spec,omitempty"`

	// Status says whether the sink's pod runs, and names its objects.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status EgressSinkStatus `json:"status,omitzero"`
}

// EgressSinkStatus adds the backlog to what every endpoint reports.
type EgressSinkStatus struct {
	EndpointStatus `json:",inline"`
	Flow           `json:",inline"`
}

// EgressSinkSpec says how a sink writes files.
type EgressSinkSpec struct {
	// DropMetadata leaves out the metadata file that is otherwise written beside each file. Defaults to false.
	// +kubebuilder:default=false
	// +optional
	DropMetadata bool `json:"dropMetadata,omitempty"`

	// Retention is the age at which the sink removes a file, such as 7d. Defaults to forever.
	// +optional
	Retention Age `json:"retention,omitempty"`

	// Storage is the volume, mounted at /data/deltafi/NAME. It has no effect outside a cluster.
	// +kubebuilder:default={}
	// +optional
	Storage Storage `json:"storage,omitzero"`

	// Pod adjusts the sink's pod. It has no effect outside a cluster.
	// +optional
	Pod PodSettings `json:"pod,omitzero"`
}

// EgressSinkList is a list of EgressSinks.
// +kubebuilder:object:root=true
type EgressSinkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []EgressSink `json:"items"`
}
