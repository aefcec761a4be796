package outbound

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/deltagate/deltagate/bundle"
)

// Bucket is a prefix in an object store. Pass the Client's errors through Explain.
type Bucket struct {
	bundle.BucketURL
	// Client makes one attempt at each request.
	Client    *minio.Client
	transport *Transport
}

// OpenBucket checks spec, and makes no request yet.
func OpenBucket(spec bundle.Bucket) (*Bucket, error) {
	at, err := bundle.ParseBucketURL(spec.URL, "")
	if err != nil {
		return nil, err
	}
	transport, err := NewTransport(bundle.Endpoint{URL: "https://" + at.Host, Timeout: spec.Timeout, TLS: spec.TLS})
	if err != nil {
		return nil, err
	}
	id, key, token := strings.TrimSpace(spec.AccessKeyID), strings.TrimSpace(spec.SecretAccessKey), strings.TrimSpace(spec.SessionToken)
	transport.secrets = newSecrets(id, key, token)
	client, err := minio.New(at.Host, &minio.Options{
		Creds: credentials.NewStaticV4(id, key, token), Secure: at.Secure, Region: at.Region,
		Transport: bucketTransport{transport}, MaxRetries: 1,
	})
	if err != nil {
		return nil, fmt.Errorf("the object store's endpoint: %w", err)
	}
	return &Bucket{BucketURL: at, Client: client, transport: transport}, nil
}

// Close drops the idle connections.
func (b *Bucket) Close() { b.transport.Close() }

// Explain turns a refusal into a *ReplyError, and takes the URL out of any other error.
func (b *Bucket) Explain(err error) error {
	if call, ok := errors.AsType[*url.Error](err); ok {
		return call.Err
	}
	if response, ok := errors.AsType[minio.ErrorResponse](err); ok && response.StatusCode != 0 {
		hidden := b.transport.secrets
		reply := &ReplyError{Status: response.StatusCode, Excerpt: hidden.excerpt(response.Message)}
		// For a reply that is not S3's, minio-go gives the status line as the code.
		if !strings.Contains(response.Code, " ") {
			reply.Code = hidden.excerpt(response.Code)
		}
		return reply
	}
	return err
}

// bucketTransport saves the Retry-After that minio-go would drop.
type bucketTransport struct{ *Transport }

func (t bucketTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Transport.RoundTrip(request)
	if err == nil && response.StatusCode/100 != 2 && response.Header.Get("Retry-After") != "" {
		defer response.Body.Close()
		return nil, t.BadReply(response)
	}
	return response, err
}
