package v1alpha1

// StoreEmbedded is the name of the store on a DataPlane's claim. A shared store is named by its URL and endpoint.
const StoreEmbedded = "embedded"

// Database is the PostgreSQL that holds a shared store's records.
type Database struct {
	// SecretName names a Secret that holds the database's URL, such as the "-app" Secret of a
	// CloudNativePG cluster. It needs the label deltagate.io/use: "true". A new URL replaces the pods.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	SecretName string `json:"secretName"`

	// Key is that of the URL, which is like postgres://USER:PASSWORD@HOST/DATABASE. Defaults to uri.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:default=uri
	// +optional
	Key string `json:"key,omitempty"`

	// CASecretRef names the PEM certificates of the server's CAs. With it sslmode is
	// verify-full, unless the URL gives another.
	// +optional
	CASecretRef *SecretKeyReference `json:"caSecretRef,omitempty"`
}

// ObjectStore is the S3 bucket that holds a shared store's content.
type ObjectStore struct {
	// URL is s3://BUCKET or s3://BUCKET/PREFIX. The bucket must exist.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('^s3://[A-Za-z0-9][-A-Za-z0-9._]{1,61}[A-Za-z0-9](/[^/?#%$[:space:][:cntrl:]]+)*/?$')",message="must be like s3://BUCKET/PREFIX; the endpoint, region and credentials have fields of their own"
	// +required
	URL string `json:"url"`

	// Endpoint is the server, such as https://s3.example.com:9000. Defaults to Amazon's.
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[-A-Za-z0-9._:\\\\[\\\\]]+/?$')",message="must be like https://HOST:PORT, with no user or path"
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// Region of the bucket. By default the bucket is asked.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9_]*$`
	// +optional
	Region string `json:"region,omitempty"`

	// SecretName names a Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and
	// perhaps AWS_SESSION_TOKEN. It needs the label deltagate.io/use: "true". New keys replace the pods.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	SecretName string `json:"secretName,omitempty"`

	// ServiceAccountName is the pods' account, for workload identity in place of keys. The pods
	// get no token for the Kubernetes API, and never use their node's role.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// CASecretRef names the PEM certificates of CAs that are trusted besides the public ones.
	// +optional
	CASecretRef *SecretKeyReference `json:"caSecretRef,omitempty"`
}
