package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The types of condition.
const (
	// ConditionReady says that a resource works as written. Every kind has it.
	ConditionReady = "Ready"
	// ConditionServing says that every pod of the data plane runs a DataSource's spec.
	ConditionServing = "Serving"
	// ConditionStorageReady says that a DataPlane or EgressSink has the volume that it asks for
	// and a node for it, or the Secrets of its shared store.
	ConditionStorageReady = "StorageReady"
)

// The types of condition that come from the data plane's own reports. Ready does not depend on them.
const (
	// ConditionDelivering says that an EgressSink or DataSink takes files.
	ConditionDelivering = "Delivering"
	// ConditionAccepting says that a DataSource is not paused or at its maxErrors, and that ingress is on.
	ConditionAccepting = "Accepting"
	// ConditionPulling says that the last run of a DataSource's pull had no error.
	ConditionPulling = "Pulling"
	// ConditionSpaceAvailable says that a tenth or more of a DataPlane's or EgressSink's volume is free for files.
	ConditionSpaceAvailable = "SpaceAvailable"
)

// The reasons that the operator gives, besides those of compilation.
const (
	ReasonReady              = "Ready"
	ReasonPropagating        = "Propagating"
	ReasonStarting           = "Starting"
	ReasonStopping           = "Stopping"
	ReasonStopped            = "Stopped"
	ReasonStoreChangeRefused = "StoreChangeRefused"
	ReasonResizing           = "Resizing"
	ReasonClaimUnbound       = "ClaimUnbound"
	ReasonClaimNotFound      = "ClaimNotFound"
	ReasonClaimNotLabelled   = "ClaimNotLabelled"
	ReasonClaimTerminating   = "ClaimTerminating"
	ReasonClaimMismatch      = "ClaimMismatch"
	ReasonResizeFailed       = "ResizeFailed"
	ReasonNoStorageNode      = "NoStorageNode"
	ReasonSecretNotLabelled  = "SecretNotLabelled"
	ReasonNotOwned           = "NotOwned"
	ReasonApplyFailed        = "ApplyFailed"
	ReasonUnschedulable      = "Unschedulable"
	ReasonPodFailing         = "PodFailing"
	ReasonPodUnreachable     = "PodUnreachable"
	ReasonBundleTooLarge     = "BundleTooLarge"
	ReasonNoDataPlane        = "NoDataPlane"
	ReasonDataPlaneNotReady  = "DataPlaneNotReady"
	ReasonClaimIsStore       = "ClaimIsStore"
	ReasonClaimInUse         = "ClaimInUse"
	ReasonPaused             = "Paused"
	ReasonRefusing           = "Refusing"
	ReasonIngressOff         = "IngressOff"
	ReasonSinkDown           = "SinkDown"
	ReasonNotConfigured      = "NotConfigured"
	ReasonPullFailed         = "PullFailed"
	ReasonVolumeLow          = "VolumeLow"
	ReasonNoReport           = "NoReport"
)

// Status is what the operator reports of every kind.
type Status struct {
	// ObservedGeneration is the metadata.generation that this status describes.
	// It is -1 until the operator has seen the resource.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions say whether the resource works, and why not.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// EndpointStatus is the status of a resource that takes files.
type EndpointStatus struct {
	Status `json:",inline"`

	// URL is where files are sent.
	// +optional
	URL string `json:"url,omitempty"`

	// Deployment names the Deployment whose pods take the files.
	// +optional
	Deployment string `json:"deployment,omitempty"`

	// PersistentVolumeClaim names the claim that holds the files. A shared store has none.
	// +optional
	PersistentVolumeClaim string `json:"persistentVolumeClaim,omitempty"`
}

// Flow holds the figures of a source or sink. They follow the data plane with a delay, and are absent while it gives none.
type Flow struct {
	// Backlog counts the deliveries that wait.
	// +optional
	Backlog *int64 `json:"backlog,omitempty"`

	// Oldest is when the first of their files came in.
	// +optional
	Oldest *metav1.Time `json:"oldest,omitempty"`

	// Errors counts what has failed and is not acknowledged.
	// +optional
	Errors *int64 `json:"errors,omitempty"`
}
