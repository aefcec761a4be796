package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DataPlaneName is the name of a namespace's one DataPlane.
const DataPlaneName = "default"

// DataPlane is the server that takes, stores and delivers the files of all
// DataSources in its namespace: a Deployment and a Service named deltagate, with a
// claim of that name or with PostgreSQL and S3.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=deltagate
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Storage",type=string,JSONPath=`.status.conditions[?(@.type=="StorageReady")].reason`
// +kubebuilder:printcolumn:name="Space",type=string,JSONPath=`.status.conditions[?(@.type=="SpaceAvailable")].reason`
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=`.status.url`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Store",type=string,JSONPath=`.status.store`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'default'",fieldPath=".metadata",message="the name must be default, since a namespace has one DataPlane"
type DataPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says where the server keeps files and whom it trusts.
	// +kubebuilder:default={}
	// +optional
	Spec DataPlaneSpec `json:"spec,omitempty"`

	// Status says whether every pod runs the current configuration.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status DataPlaneStatus `json:"status,omitzero"`
}

// DataPlaneStatus adds the store to what every endpoint reports.
type DataPlaneStatus struct {
	EndpointStatus `json:",inline"`

	// Store names the store in use: "embedded", or a bucket's URL. It differs
	// from the spec's while a change is refused.
	// +optional
	Store string `json:"store,omitempty"`
}

// DataPlaneSpec says where the server keeps files and whom it trusts.
// +kubebuilder:validation:XValidation:rule="has(self.database) == has(self.objectStore)",message="database and objectStore go together; give both or neither"
// +kubebuilder:validation:XValidation:rule="!has(self.replicas) || self.replicas <= 1 || has(self.database)",fieldPath=".replicas",message="the embedded store serves one pod; more replicas need database and objectStore"
type DataPlaneSpec struct {
	// Replicas is the number of pods. 0 stops the server, and more than 1 needs
	// database and objectStore. Defaults to 1.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:default=1
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Database and objectStore together are a shared store, in place of the embedded one.
	// +optional
	Database *Database `json:"database,omitempty"`

	// ObjectStore holds the content of the files whose records are in the database.
	// +optional
	ObjectStore *ObjectStore `json:"objectStore,omitempty"`

	// AcknowledgeStore allows a change to the store that it names, though no file moves with it.
	// The condition of a refused change gives the value.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	AcknowledgeStore string `json:"acknowledgeStore,omitempty"`

	// Storage is the volume of the embedded store, which holds every file and its record.
	// +kubebuilder:default={}
	// +kubebuilder:validation:XValidation:rule="(has(self.existingClaim) ? self.existingClaim : '') == (has(oldSelf.existingClaim) ? oldSelf.existingClaim : '')",message="existingClaim cannot change, since stored files would stay behind; to move to another claim, delete the DataPlane and make it again"
	// +optional
	Storage Storage `json:"storage,omitzero"`

	// Ingress set to false (or off) refuses all senders with 503 and stops all pulls.
	// Stored files are still delivered. Defaults to true.
	// +kubebuilder:default=true
	// +optional
	Ingress *bool `json:"ingress,omitempty"`

	// Retention stands in for what a DataSource's own leaves unset. Defaults to forever.
	// +optional
	Retention Retention `json:"retention,omitzero"`

	// Volumes are the claims that DataSources may pull files from. A change replaces the pods.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, b.claimName == a.claimName))",message="must not name a claim twice"
	// +optional
	Volumes []Volume `json:"volumes,omitempty"`

	// Auth is "required", or "none" to admit everyone as an administrator, behind
	// a proxy of your own. Defaults to required.
	// +kubebuilder:validation:Enum=required;none
	// +kubebuilder:default=required
	// +optional
	Auth string `json:"auth,omitempty"`

	// TrustedProxies are the CIDR ranges or addresses, such as an ingress controller's,
	// whose X-Forwarded-For is believed. A request that another proxy forwards
	// matches no Account's networks. A change restarts no pod.
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +optional
	TrustedProxies []Network `json:"trustedProxies,omitempty"`

	// TLS makes the pods serve HTTPS, and moves the Service from port 80 to 443.
	// +optional
	TLS *ServerTLS `json:"tls,omitempty"`

	// ExternalURL is where senders reach the server, such as https://gate.example.com.
	// It is only shown, in each status. Defaults to the Service's address.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/?#@[:space:][:cntrl:]]+(/[^?#[:space:][:cntrl:]]*)?$')",message="must be a URL such as https://gate.example.com, with no user, query or fragment"
	// +optional
	ExternalURL string `json:"externalURL,omitempty"`

	// Pod adjusts the server's pods.
	// +optional
	Pod PodSettings `json:"pod,omitzero"`
}

// Volume is a claim that the data plane's pods mount for directory pulls.
type Volume struct {
	// Name is what a pull calls the volume.
	// +required
	Name Name `json:"name"`

	// ClaimName names a PersistentVolumeClaim, other than the store's. It needs the label deltagate.io/use: "true".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	ClaimName string `json:"claimName"`

	// ReadOnly must be false for a pull with deleteAfter. Kubernetes may then give
	// the volume's files to the pods' group. Defaults to true.
	// +kubebuilder:default=true
	// +optional
	ReadOnly *bool `json:"readOnly,omitempty"`
}

// ServerTLS names Secrets that have the label deltagate.io/use: "true". New content in them restarts no pod.
type ServerTLS struct {
	// SecretName names a Secret with the keys tls.crt and tls.key.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	SecretName string `json:"secretName"`

	// ClientCASecretRef names the PEM certificates of the CAs that issue Accounts' client certificates.
	// +optional
	ClientCASecretRef *SecretKeyReference `json:"clientCASecretRef,omitempty"`
}

// DataPlaneList is a list of DataPlanes.
// +kubebuilder:object:root=true
type DataPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []DataPlane `json:"items"`
}
