// Package outbound is how the data plane calls servers that a user's resource
// names. Such calls get nothing of the process's own: no credentials, no proxy
// and no way to the node's metadata service.
package outbound

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/deltagate/deltagate/bundle"
)

const (
	defaultTimeout = time.Minute
	// idleConnections is the highest concurrency that a sink may have.
	idleConnections = 256
	maxReplyHeaders = 4 << 20
)

// Transport is an http.RoundTripper for one endpoint. Call RoundTrip itself: an
// http.Client would follow redirects, and quote the whole URL in its errors.
type Transport struct {
	base    *http.Transport
	url     *url.URL
	headers http.Header
	timeout time.Duration
	secrets secrets
}

// NewTransport checks the endpoint, and makes no request yet.
func NewTransport(endpoint bundle.Endpoint) (*Transport, error) {
	address, err := url.Parse(strings.TrimSpace(endpoint.URL))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, errors.New("the URL must be like https://HOST/PATH")
	}
	secure, err := tlsConfig(endpoint.TLS)
	if err != nil {
		return nil, err
	}
	t := &Transport{url: address, headers: http.Header{}, timeout: cmp.Or(endpoint.Timeout, defaultTimeout)}
	if password, _ := address.User.Password(); address.User != nil {
		t.headers.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(address.User.Username()+":"+password)))
		address.User = nil
	}
	for name, value := range endpoint.Headers {
		// A Secret made from a file ends in a newline.
		value = strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("the header %.100q holds a character that HTTP does not allow", name)
		}
		t.headers.Set(name, value)
	}
	t.secrets = secretsOf(address, t.headers)
	t.base = &http.Transport{
		DialContext:     (&net.Dialer{Timeout: t.timeout, Control: guard}).DialContext,
		TLSClientConfig: secure, TLSHandshakeTimeout: t.timeout,
		MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: 90 * time.Second,
		MaxResponseHeaderBytes: maxReplyHeaders, DisableCompression: true,
	}
	return t, nil
}

func tlsConfig(spec bundle.TLS) (*tls.Config, error) {
	config := &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(4)}
	if spec.CA != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(spec.CA)) {
			return nil, errors.New("the CA holds no PEM certificate")
		}
	}
	if spec.Certificate != "" || spec.Key != "" {
		pair, err := tls.X509KeyPair([]byte(spec.Certificate), []byte(spec.Key))
		if err != nil {
			return nil, fmt.Errorf("read the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// URL returns a copy of the endpoint's URL, without a user or password.
func (t *Transport) URL() *url.URL {
	address := *t.url
	return &address
}

// PublicURL leaves out the user and the query, which may hold a secret.
func PublicURL(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// Close drops the idle connections.
func (t *Transport) Close() { t.base.CloseIdleConnections() }

// RoundTrip fails when the server keeps it waiting for the endpoint's timeout:
// to connect, to take more of the body, to answer, or to send more of the reply.
// The endpoint's headers replace the request's, and go to no other origin.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	w := watch(request.Context(), t.timeout, request.URL.Host)
	request = request.WithContext(w.ctx)
	if len(t.headers) > 0 && request.URL.Scheme == t.url.Scheme && strings.EqualFold(request.URL.Host, t.url.Host) {
		header := make(http.Header, len(request.Header)+len(t.headers))
		maps.Copy(header, request.Header)
		maps.Copy(header, t.headers)
		request.Header, request.Host = header, cmp.Or(t.headers.Get("Host"), request.Host)
	}
	w.follow(request)
	response, err := t.base.RoundTrip(request)
	if err != nil {
		defer w.end()
		return nil, w.explain(err, t.secrets)
	}
	w.answered()
	response.Body = &replyBody{ReadCloser: response.Body, watchdog: w}
	return response, nil
}
