package outbound

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	// Client makes one attempt at each request. Reader makes three, for callers
	// with no retries of their own: S3 answers some requests with a 500 or 503.
	Client, Reader *minio.Client
	transport      *Transport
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
	client := func(attempts int) (*minio.Client, error) {
		return minio.New(at.Host, &minio.Options{
			Creds: credentials.NewStaticV4(id, key, token), Secure: at.Secure, Region: at.Region,
			Transport: bucketTransport{transport}, MaxRetries: attempts,
		})
	}
	b := &Bucket{BucketURL: at, transport: transport}
	if b.Client, err = client(1); err == nil {
		b.Reader, err = client(3)
	}
	if err != nil {
		return nil, fmt.Errorf("the object store's endpoint: %w", err)
	}
	return b, nil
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

type ifMatchKey struct{}

// IfMatch makes the request of a call with this context conditional on an
// object's ETag. minio-go has no such option for a delete.
func IfMatch(ctx context.Context, etag string) context.Context {
	return context.WithValue(ctx, ifMatchKey{}, etag)
}

// maxDocument holds a page of a thousand of the longest keys, several times over.
const maxDocument = 16 << 20

// bucketTransport makes up for what minio-go lacks.
type bucketTransport struct{ *Transport }

func (t bucketTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if etag, conditional := request.Context().Value(ifMatchKey{}).(string); conditional {
		request = request.Clone(request.Context())
		request.Header.Set("If-Match", `"`+etag+`"`)
	}
	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// minio-go would drop the Retry-After.
	if response.StatusCode/100 != 2 && response.Header.Get("Retry-After") != "" {
		defer response.Body.Close()
		return nil, t.BadReply(response)
	}
	// MinIO drops the connection without notice after it has refused an upload so,
	// which would fail the next request. Closing the body unread gives it up first.
	if response.StatusCode == http.StatusPreconditionFailed && request.Method == http.MethodPut {
		_ = response.Body.Close() // the status says it all
		response.Body = http.NoBody
	}
	// It fails on an object whose Expires is no date, such as the common "0".
	response.Header.Del("Expires")
	// It holds a document whole, however long. Only an object's content is asked for without a query.
	if request.Method != http.MethodGet || request.URL.RawQuery != "" || response.StatusCode/100 != 2 {
		response.Body = &document{response.Body, maxDocument}
	}
	return response, nil
}

type document struct {
	io.ReadCloser
	left int
}

func (d *document) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if d.left -= n; d.left < 0 {
		return 0, errors.New("the object store's reply is longer than the limit of 16 MiB")
	}
	return n, err
}
