package bundle

import "time"

// Endpoint is a URL that the data plane calls.
type Endpoint struct {
	URL string `json:"url"`
	// Headers go with every request. They include the credentials.
	Headers map[string]string `json:"headers,omitempty"`
	// Timeout bounds each wait for the server, not a whole transfer.
	Timeout time.Duration `json:"timeout"`
	TLS     TLS           `json:"tls,omitzero"`
}

// Bucket is a prefix in an object store. Without keys, requests are anonymous:
// the data plane's own credentials are never used.
type Bucket struct {
	// URL is like s3://BUCKET/PREFIX?endpoint=https://HOST&region=REGION.
	URL             string `json:"url"`
	AccessKeyID     string `json:"accessKeyID,omitempty"`
	SecretAccessKey string `json:"secretAccessKey,omitempty"`
	SessionToken    string `json:"sessionToken,omitempty"`
	// Timeout bounds each wait for the server, not a whole transfer.
	Timeout time.Duration `json:"timeout"`
	TLS     TLS           `json:"tls,omitzero"`
}

// TLS holds PEM text. A CA replaces the system's roots.
type TLS struct {
	CA          string `json:"ca,omitempty"`
	Certificate string `json:"certificate,omitempty"`
	Key         string `json:"key,omitempty"`
}
