package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DataSink is a destination elsewhere: an HTTP server, a NiFi, a DeltaFi or an S3 bucket.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=deltagate
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Delivery",type=string,JSONPath=`.status.conditions[?(@.type=="Delivering")].reason`
// +kubebuilder:printcolumn:name="Backlog",type=integer,JSONPath=`.status.backlog`
// +kubebuilder:printcolumn:name="Oldest",type=date,JSONPath=`.status.oldest`
// +kubebuilder:printcolumn:name="Errors",type=integer,JSONPath=`.status.errors`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.status=="False")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",fieldPath=".metadata",message="the name must be at most 63 lower-case letters, digits and hyphens, with no hyphen at either end"
type DataSink struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says where files go, with exactly one of http and s3.
	// +required
	Spec DataSinkSpec `json:"spec"`

	// Status says whether the destination takes files, and how many wait.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status DataSinkStatus `json:"status,omitzero"`
}

// DataSinkStatus says whether a destination takes files, and how many wait.
type DataSinkStatus struct {
	Status `json:",inline"`
	Flow   `json:",inline"`
}

// DataSinkSpec says where files go, and how.
// +kubebuilder:validation:XValidation:rule="has(self.http) != has(self.s3)",message="must have exactly one of http and s3"
type DataSinkSpec struct {
	// HTTP sends files to a server.
	// +optional
	HTTP *HTTPSink `json:"http,omitempty"`

	// S3 puts files into a bucket.
	// +optional
	S3 *Bucket `json:"s3,omitempty"`

	// Paused makes files wait. Defaults to false.
	// +kubebuilder:default=false
	// +optional
	Paused bool `json:"paused,omitempty"`

	// Concurrency is the most requests that each replica has in flight. Defaults to 16.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=256
	// +kubebuilder:default=16
	// +optional
	Concurrency int32 `json:"concurrency,omitempty"`

	// Retry says when a file becomes an error.
	// +kubebuilder:default={}
	// +optional
	Retry Retry `json:"retry,omitzero"`
}

// Retry says when a file becomes an error.
type Retry struct {
	// GiveUpAfter is how long one file may keep failing. Files that wait for a
	// destination that is down never become errors. Defaults to 24h.
	// +kubebuilder:default="24h"
	// +optional
	GiveUpAfter Duration `json:"giveUpAfter,omitempty"`
}

// HTTPSink is a server that takes files.
// +kubebuilder:validation:XValidation:rule="!has(self.dataSource) || self.format == 'deltafi'",fieldPath=".dataSource",message="is only for the format deltafi"
type HTTPSink struct {
	Endpoint `json:",inline"`

	// Format is raw (the content, with a DeltafiMetadata header), flowfile (for NiFi)
	// or deltafi (for the ingress of a DeltaFi or a deltagate). Defaults to raw.
	// +kubebuilder:validation:Enum=raw;flowfile;deltafi
	// +kubebuilder:default=raw
	// +optional
	Format string `json:"format,omitempty"`

	// Method of the requests. Defaults to POST.
	// +kubebuilder:validation:Enum=POST;PUT;PATCH
	// +kubebuilder:default=POST
	// +optional
	Method string `json:"method,omitempty"`

	// DataSource is the source to address in the format deltafi. Defaults to the route's flow.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule=`self != '' && self == self.trim() && !self.matches('[[:cntrl:]]')`,message="must not be empty, start or end with a space, or hold a control character"
	// +optional
	DataSource string `json:"dataSource,omitempty"`
}

// DataSinkList is a list of DataSinks.
// +kubebuilder:object:root=true
type DataSinkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []DataSink `json:"items"`
}
