package s3

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const urlForm = "s3://BUCKET/PREFIX?endpoint=https://HOST:PORT&region=REGION"

// Open returns the store at an s3:// URL, and makes no request yet. Parts of
// large uploads wait in spoolDir when memory is short.
func Open(address, spoolDir string) (*Store, error) {
	// No message quotes the URL, in case someone has put a secret into it.
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Scheme != "s3" || s3utils.CheckValidBucketName(parsed.Host) != nil {
		return nil, errors.New("the object store's URL must be like " + urlForm)
	}
	if parsed.User != nil {
		return nil, errors.New("the object store's URL takes no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	query := parsed.Query()
	for key := range query {
		if key != "endpoint" && key != "region" {
			return nil, fmt.Errorf("the object store's URL has the unknown parameter %.30q; it must be like %s", key, urlForm)
		}
	}
	endpoint, err := url.Parse(cmp.Or(query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("the object store's endpoint must be like https://HOST:PORT")
	}

	s := &Store{bucket: parsed.Host, spools: spools{dir: spoolDir}}
	if prefix := strings.Trim(parsed.Path, "/"); prefix != "" {
		s.prefix = prefix + "/"
	}
	if s.transport, err = newTransport(); err != nil {
		return nil, err
	}
	s.client, err = minio.NewCore(endpoint.Host, &minio.Options{
		Creds: credentials.New(provider()), Secure: endpoint.Scheme == "https", Transport: s.transport,
		// Without a region, minio-go asks the bucket once.
		Region:     cmp.Or(query.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: 3,
	})
	return s, err
}

// provider picks from AWS's usual chain. minio-go's own Chain would hide why a
// source failed, by going on without credentials.
func provider() credentials.Provider {
	shared := &credentials.FileAWSCredentials{}
	switch {
	case os.Getenv("AWS_ACCESS_KEY_ID") != "":
		return &credentials.EnvAWS{}
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		return &credentials.IAM{Endpoint: os.Getenv("AWS_ENDPOINT_URL_STS")}
	case hasKeys(shared):
		return shared
	case strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") &&
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") == "" && os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") == "":
		return &credentials.EnvAWS{} // which has none
	}
	return &credentials.IAM{} // the container's role, or else the machine's
}

func hasKeys(provider credentials.Provider) bool {
	value, err := provider.RetrieveWithCredContext(nil)
	return err == nil && value.AccessKeyID != ""
}

// transport counts requests, since users pay for them.
type transport struct {
	*http.Transport
	requests atomic.Int64
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	t.requests.Add(1)
	return t.Transport.RoundTrip(r)
}

func newTransport() (*transport, error) {
	base, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	base.MaxIdleConnsPerHost, base.WriteBufferSize = 64, 32<<10
	if bundle := os.Getenv("AWS_CA_BUNDLE"); bundle != "" {
		pem, err := os.ReadFile(bundle)
		if err != nil {
			return nil, fmt.Errorf("AWS_CA_BUNDLE: %w", err)
		}
		// The system's CAs stay, for a public STS beside a private store.
		roots, err := x509.SystemCertPool()
		if err != nil || !roots.AppendCertsFromPEM(pem) {
			return nil, errors.Join(fmt.Errorf("AWS_CA_BUNDLE: %s gives no PEM certificate", bundle), err)
		}
		base.TLSClientConfig.RootCAs = roots
	}
	return &transport{Transport: base}, nil
}
