package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Account is a caller of the API: how it is recognised, and what it may do.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=deltagate
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Permissions",type=string,JSONPath=`.spec.permissions`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",fieldPath=".metadata",message="the name must be at most 63 lower-case letters, digits and hyphens, with no hyphen at either end"
type Account struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec holds the permissions and exactly one of tokenSecretRef, passwordSecretRef, certificateSubject and networks.
	// +required
	Spec AccountSpec `json:"spec"`

	// Status says whether the data plane admits the account.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status Status `json:"status,omitzero"`
}

// AccountSpec says how a caller is recognised and what it may do.
// +kubebuilder:validation:XValidation:rule="[has(self.tokenSecretRef), has(self.passwordSecretRef), has(self.certificateSubject), has(self.networks)].exists_one(given, given)",message="must have exactly one of tokenSecretRef, passwordSecretRef, certificateSubject and networks"
// +kubebuilder:validation:XValidation:rule="size(dyn(self)) == size([has(self.permissions), has(self.dataSources), has(self.tokenSecretRef), has(self.passwordSecretRef), has(self.certificateSubject), has(self.networks)].filter(given, given))",fieldPath=".dataSources",message="must name at least one DataSource; leave the field out to allow all of them"
type AccountSpec struct {
	// Permissions are what the account may do. Admin grants all the others.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +required
	Permissions []Permission `json:"permissions"`

	// DataSources limits the account to the DataSources with these names.
	// Without the field it reaches all of them. An empty list is refused.
	// +listType=set
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="must name at least one DataSource; leave the field out to allow all of them"
	// +nullable
	// +optional
	DataSources []Name `json:"dataSources,omitzero"` // omitempty would send an empty list as "all".

	// TokenSecretRef names a bearer token. Whitespace around it is ignored. No two Accounts may share one.
	// +optional
	TokenSecretRef *SecretKeyReference `json:"tokenSecretRef,omitempty"`

	// PasswordSecretRef names a password for basic authentication, with the
	// Account's name as the user. A line end after it is ignored.
	// +optional
	PasswordSecretRef *SecretKeyReference `json:"passwordSecretRef,omitempty"`

	// CertificateSubject is the subject of a client certificate, such as
	// "CN=nifi,O=Example". No two Accounts may share one.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.contains('=')",message="must be a distinguished name such as CN=nifi,O=Example"
	// +optional
	CertificateSubject string `json:"certificateSubject,omitempty"`

	// Networks admits callers that send no credentials from these CIDR ranges
	// or single addresses, such as 10.0.0.0/8, 192.0.2.7 or 2001:db8::/32.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Networks []Network `json:"networks,omitempty"`
}

// Permission is one thing that an account may do.
// +kubebuilder:validation:Enum=Admin;DeltaFileIngress;DeltaFileExport;DeltaFileImport;DeltaFileMetadataWrite;DeltaFileContentView;DeltaFileMetadataView;DeltaFileResume;DeltaFileCancel;DeltaFileAcknowledge;DeltaFileReplay;DeltaFileDelete;StatusView
type Permission string

// Network is a CIDR range or a single address.
// ---
// A new rule can use isCIDR and isIP only from Kubernetes 1.31, so this one
// checks only the shape of an IPv6 address and leaves the rest to compilation.
// +kubebuilder:validation:MaxLength=49
// +kubebuilder:validation:XValidation:rule="self.matches('^((25[0-5]|(2[0-4]|1[0-9]|[1-9])?[0-9])[.]){3}(25[0-5]|(2[0-4]|1[0-9]|[1-9])?[0-9])(/(3[0-2]|[12]?[0-9]))?$') || self.matches('^([0-9a-fA-F]{0,4}:){2,8}[0-9a-fA-F.]*(/(12[0-8]|(1[01]|[1-9])?[0-9]))?$')",message="must be a CIDR range or an IP address, such as 10.0.0.0/8 or 192.0.2.7"
type Network string

// SecretKeyReference names one value of a Secret in the same namespace.
type SecretKeyReference struct {
	// Name of the Secret. In a cluster it needs the label deltagate.io/use: "true".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name"`

	// Key of the value in the Secret.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Key string `json:"key"`
}

// AccountList is a list of Accounts.
// +kubebuilder:object:root=true
type AccountList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Account `json:"items"`
}
