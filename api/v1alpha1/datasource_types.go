package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DataSource is a name that senders address, and the routes that its files take.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=deltagate
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Paused",type=boolean,JSONPath=`.spec.paused`
// +kubebuilder:printcolumn:name="Backlog",type=integer,JSONPath=`.status.backlog`
// +kubebuilder:printcolumn:name="Oldest",type=date,JSONPath=`.status.oldest`
// +kubebuilder:printcolumn:name="Errors",type=integer,JSONPath=`.status.errors`
// +kubebuilder:printcolumn:name="Pull",type=string,JSONPath=`.status.conditions[?(@.type=="Pulling")].reason`
// +kubebuilder:printcolumn:name="Last Pull",type=date,JSONPath=`.status.pull.lastRun`,priority=1
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=`.status.url`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",fieldPath=".metadata",message="the name must be at most 63 lower-case letters, digits and hyphens, with no hyphen at either end; other spellings go in spec.aliases"
type DataSource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which files the source takes and where they go. Without it, files are only stored.
	// +kubebuilder:default={}
	// +optional
	Spec DataSourceSpec `json:"spec,omitempty"`

	// Status says whether the data plane takes files for the source, and where.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status DataSourceStatus `json:"status,omitzero"`
}

// DataSourceStatus adds the backlog and the pull to what every endpoint reports.
type DataSourceStatus struct {
	EndpointStatus `json:",inline"`
	Flow           `json:",inline"`

	// Pull says how fetching goes.
	// +optional
	Pull *PullStatus `json:"pull,omitempty"`
}

// PullStatus says how a source's fetching goes.
type PullStatus struct {
	// LastRun is when the pull last ran.
	// +optional
	LastRun *metav1.Time `json:"lastRun,omitempty"`

	// NextRun is when it runs again. A paused source has none.
	// +optional
	NextRun *metav1.Time `json:"nextRun,omitempty"`

	// LastError says why the last run failed, in whole or in part.
	// +optional
	LastError string `json:"lastError,omitempty"`
}

// DataSourceSpec says which files a source takes and where they go.
type DataSourceSpec struct {
	// Aliases are other spellings of the name that senders use, such as Orders_EU.
	// In a conflict, a DataSource's real name wins, then the oldest resource.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:XValidation:rule=`self != '' && self == self.trim() && !self.matches('[[:cntrl:]]')`,message="must not be empty, start or end with a space, or hold a control character"
	// +optional
	Aliases []string `json:"aliases,omitempty"`

	// Paused refuses new files with 503, and stops the pull. Stored files are still delivered. Defaults to false.
	// +kubebuilder:default=false
	// +optional
	Paused bool `json:"paused,omitempty"`

	// Metadata is added to every file. Where the sender gives the same key, the sender's value wins.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	Metadata map[string]string `json:"metadata,omitempty"`

	// MaxFileSize refuses larger files with 413. It is a number of bytes or a
	// quantity, such as 500M or 10Gi. Without it, only free space limits a file.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 1152921504606846976 : self.matches('^[0-9]+([.][0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2})?$') && !quantity(self).isLessThan(quantity('1')) && !quantity(self).isGreaterThan(quantity('1Ei'))",message="must be a size from 1 byte to 1Ei, written like 1048576, 500k, 500M or 10Gi"
	// +optional
	MaxFileSize *resource.Quantity `json:"maxFileSize,omitempty"`

	// RateLimit refuses files beyond a rate with 429.
	// +optional
	RateLimit *RateLimit `json:"rateLimit,omitempty"`

	// MaxErrors refuses new files with 503 while this many have an unacknowledged error. Without it, there is no limit.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxErrors int64 `json:"maxErrors,omitempty"`

	// Retention deletes files by age. What it leaves unset is the DataPlane's, and otherwise forever.
	// +optional
	Retention Retention `json:"retention,omitzero"`

	// Pull fetches files on a schedule. Senders can push files all the same.
	// +optional
	Pull *Pull `json:"pull,omitempty"`

	// Routes each get a copy of every file that meets their condition. A file that takes no route is only stored.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Routes []Route `json:"routes,omitempty"`
}

// RateLimit is what a source takes in each period. Each replica admits an equal share.
// +kubebuilder:validation:XValidation:rule="has(self.files) || has(self.bytes)",message="must have files or bytes, or both"
type RateLimit struct {
	// Files is a number of files.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Files int64 `json:"files,omitempty"`

	// Bytes is a number of bytes or a quantity, such as 10Mi.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 1152921504606846976 : self.matches('^[0-9]+([.][0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2})?$') && !quantity(self).isLessThan(quantity('1')) && !quantity(self).isGreaterThan(quantity('1Ei'))",message="must be a size from 1 byte to 1Ei, written like 1048576, 500k, 500M or 10Gi"
	// +optional
	Bytes *resource.Quantity `json:"bytes,omitempty"`

	// Per is the period. Defaults to 1s.
	// +kubebuilder:default="1s"
	// +optional
	Per Duration `json:"per,omitempty"`
}

// Route sends a source's files to one sink.
// +kubebuilder:validation:XValidation:rule="size(dyn(self)) == size([has(self.name), has(self.to), has(self.flow), has(self.when)].filter(given, given))",fieldPath=".when",message="has no value; leave the field out to take every file"
type Route struct {
	// Name identifies the route in each file's record. It is a DNS label, unique in this DataSource.
	// +required
	Name Name `json:"name"`

	// To is the sink. While it does not exist, files wait for it.
	// +required
	To SinkReference `json:"to"`

	// Flow is the directory at the sink, such as orders or eu/orders. Defaults to the DataSource's name.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self.matches('^[^./][^/]*(/[^./][^/]*)*$')",message="must be a relative path such as orders or eu/orders, with no part that is empty or starts with a dot"
	// +kubebuilder:validation:XValidation:rule=`!self.matches(r'[[:cntrl:]\\]')`,message="must hold no backslash or control character"
	// +kubebuilder:validation:XValidation:rule="size(bytes(self)) <= 255",message="must be at most 255 bytes long"
	// +optional
	Flow string `json:"flow,omitempty"`

	// When is a CEL expression over name, mediaType, size and metadata, such as
	// metadata.env == "prod". Without it, the route takes every file.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	// +nullable
	// +optional
	When string `json:"when,omitempty"`
}

// SinkReference names a sink in the same namespace.
type SinkReference struct {
	// Kind of the sink. Defaults to EgressSink.
	// +kubebuilder:validation:Enum=EgressSink;DataSink
	// +kubebuilder:default=EgressSink
	// +optional
	Kind string `json:"kind,omitempty"`

	// Name of the sink.
	// +required
	Name Name `json:"name"`
}

// DataSourceList is a list of DataSources.
// +kubebuilder:object:root=true
type DataSourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []DataSource `json:"items"`
}
