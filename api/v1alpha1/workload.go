package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// LabelUse with the value "true" lets the operator use a Secret or claim that it did not make.
	LabelUse = "deltagate.io/use"
	// LabelStorageNode with the value "true" marks the nodes that may run a pod with a volume.
	LabelStorageNode = "node-role.deltafi.org/storage"
)

// Storage describes a volume. Its claim outlives the resource.
type Storage struct {
	// Size of the claim, such as 500Gi. It can grow if the StorageClass allows
	// that, and never shrinks. Defaults to 10Gi.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]{1,6}([.][0-9]{1,3})?[MGT]i?$') && !quantity(self).isLessThan(quantity('128Mi'))",message="must be a size of at least 128Mi, written like 500Mi, 10Gi or 2T"
	// +kubebuilder:default="10Gi"
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`

	// StorageClassName is the class of a new claim. Defaults to the cluster's default class.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`

	// ExistingClaim names a PersistentVolumeClaim to use as it is, whatever size and
	// storageClassName say. It needs the label deltagate.io/use: "true".
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ExistingClaim string `json:"existingClaim,omitempty"`
}

// PodSettings adjust the pods of a Deployment. A change restarts them.
type PodSettings struct {
	// Resources of the container. Without any, it requests 100m of CPU and 256Mi of memory.
	// +optional
	Resources Resources `json:"resources,omitzero"`

	// NodeSelector is added to node-role.deltafi.org/storage: "true", which only pods with a claim select.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// Tolerations let the pods run on tainted nodes.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// PriorityClassName names the pods' PriorityClass.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`

	// Labels are added to the pods. The operator's own labels win.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations are added to the pods.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Resources are what a container is promised, and what it may use.
// ---
// The schema of the core type admits quantities such as 1e1.5 that cannot be
// decoded, and one of those would keep the operator from listing the whole kind.
type Resources struct {
	// Requests are set aside for the container.
	// +optional
	Requests Amounts `json:"requests,omitzero"`

	// Limits are the most that it may use.
	// +optional
	Limits Amounts `json:"limits,omitzero"`
}

// Amounts are quantities of CPU and memory.
type Amounts struct {
	// CPU in cores, such as 2, "0.5" or 500m.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^[0-9]+([.][0-9]+)?m?$')",message="must be a number of cores, written like 2, \"0.5\" or 500m"
	// +optional
	CPU *resource.Quantity `json:"cpu,omitempty"`

	// Memory in bytes, such as 512Mi or 1G.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^[0-9]+([.][0-9]+)?([KMGT]i|[kMGT])?$')",message="must be a size, written like 512Mi or 1G"
	// +optional
	Memory *resource.Quantity `json:"memory,omitempty"`
}
