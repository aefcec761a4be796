package v1alpha1

// Endpoint is an HTTP server that a sink or a pull calls.
// ---
// The rules are on the object because an API server quotes a string that breaks one, and a URL may hold a secret.
// +kubebuilder:validation:XValidation:rule="self.url.matches('^(?i:https?)://[^/?#@]+([/?#].*)?$')",fieldPath=".url",message="must be like https://HOST/PATH; a user and password go in credentials"
type Endpoint struct {
	// URL is like https://HOST/PATH. Whoever may read the resource sees it, so secrets go in credentials.
	// +kubebuilder:validation:MaxLength=4096
	// +required
	URL string `json:"url"`

	// Headers go with every request. Those that deltagate sets itself are refused.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Headers map[string]string `json:"headers,omitempty"`

	// Credentials come from Secrets, and go with every request.
	// +optional
	Credentials Credentials `json:"credentials,omitzero"`

	Connection `json:",inline"`
}

// Bucket is a prefix in an S3 bucket that a sink or a pull uses.
// +kubebuilder:validation:XValidation:rule="self.url.matches('^s3://[^/?#@]+([/?].*)?$')",fieldPath=".url",message="must be like s3://BUCKET/PREFIX?endpoint=https://HOST&region=REGION; keys go in credentials"
type Bucket struct {
	// URL is like s3://BUCKET/PREFIX?endpoint=https://HOST:PORT&region=REGION. All but the bucket is optional.
	// +kubebuilder:validation:MaxLength=2048
	// +required
	URL string `json:"url"`

	// Credentials are the keys. Without them requests are anonymous: the data plane's own are never used.
	// +optional
	Credentials *BucketCredentials `json:"credentials,omitempty"`

	Connection `json:",inline"`
}

// Connection is what endpoints and buckets have in common.
type Connection struct {
	// Timeout bounds each wait for the server, not a whole transfer. Defaults to 1m.
	// +kubebuilder:default="1m"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// TLS names the CAs to trust and the certificate to show. It needs https.
	// +optional
	TLS ClientTLS `json:"tls,omitzero"`
}

// Credentials name values in Secrets. A line end after a value is ignored.
// +kubebuilder:validation:XValidation:rule="has(self.user) == has(self.passwordSecretRef)",message="user and passwordSecretRef go together; give both or neither"
// +kubebuilder:validation:XValidation:rule="!has(self.tokenSecretRef) || !has(self.passwordSecretRef)",message="must not have both tokenSecretRef and passwordSecretRef"
type Credentials struct {
	// TokenSecretRef names a bearer token.
	// +optional
	TokenSecretRef *SecretKeyReference `json:"tokenSecretRef,omitempty"`

	// User is the user for basic authentication.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[^:[:cntrl:]]+$')",message="must not be empty, or hold a colon or a control character"
	// +optional
	User string `json:"user,omitempty"`

	// PasswordSecretRef names that user's password.
	// +optional
	PasswordSecretRef *SecretKeyReference `json:"passwordSecretRef,omitempty"`

	// Headers maps the names of headers, such as X-Api-Key, to their values in Secrets.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Headers map[string]SecretKeyReference `json:"headers,omitempty"`
}

// BucketCredentials name a bucket's keys.
type BucketCredentials struct {
	// SecretName names a Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and perhaps
	// AWS_SESSION_TOKEN. In a cluster it needs the label deltagate.io/use: "true".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	SecretName string `json:"secretName"`
}

// ClientTLS names Secrets. In a cluster they need the label deltagate.io/use: "true".
type ClientTLS struct {
	// CASecretRef names the PEM certificates of the CAs to trust, in place of the public ones.
	// +optional
	CASecretRef *SecretKeyReference `json:"caSecretRef,omitempty"`

	// CertificateSecretName names a Secret with a client certificate, under the keys tls.crt and tls.key.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	CertificateSecretName string `json:"certificateSecretName,omitempty"`
}
