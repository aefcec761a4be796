// Package client is the Go client of deltagate's REST API. Content and archives
// are streamed. It never retries by itself: see Temporary.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// DefaultTimeout is how long a server may be silent, unless Config says otherwise.
const DefaultTimeout = 2 * time.Minute

const files = "/deltafile"

// Config says where a server is and who calls it.
type Config struct {
	// URL is what precedes /api/v2, such as https://files.example.com.
	URL string
	// Set Token, or User and Password, or neither.
	Token          string
	User, Password string
	// TLS may be nil. See LoadTLS.
	TLS *tls.Config
	// Timeout bounds each wait for the server, not a whole transfer.
	Timeout time.Duration
	// Transport, if set, carries the requests in place of the network, and TLS is not used.
	Transport http.RoundTripper
}

// Client is safe for concurrent use.
type Client struct {
	url           string
	authorization string
	timeout       time.Duration
	// A bare transport follows no redirect, so credentials reach no other address.
	transport http.RoundTripper
}

// New checks config. It makes no request.
func New(config Config) (*Client, error) {
	// The URL stays out of the messages, since it may hold a password.
	switch base, err := url.Parse(config.URL); {
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || strings.ContainsAny(config.URL, "?#"):
		return nil, errors.New("the server's URL must be like http://HOST:PORT or https://HOST")
	case base.User != nil:
		return nil, errors.New("the server's URL must not hold a user or password; give them separately")
	case base.Scheme == "http" && config.TLS != nil && len(config.TLS.Certificates) > 0:
		return nil, errors.New("a client certificate needs an https URL")
	}
	authorization, err := config.authorization()
	if err != nil {
		return nil, err
	}
	if config.Transport == nil {
		config.Transport = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSClientConfig:     config.TLS,
			MaxIdleConnsPerHost: 64,
			IdleConnTimeout:     30 * time.Second,
			DisableCompression:  true,
		}
	}
	return &Client{
		url:           strings.TrimSuffix(strings.TrimRight(config.URL, "/"), "/api/v2"),
		authorization: authorization,
		timeout:       cmp.Or(config.Timeout, DefaultTimeout),
		transport:     config.Transport,
	}, nil
}

func (c Config) authorization() (string, error) {
	switch {
	case c.Token != "" && c.User != "":
		return "", errors.New("give a token or a user and password, not both")
	case (c.User == "") != (c.Password == ""):
		return "", errors.New("a user and a password go together")
	case c.User != "":
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(c.User+":"+c.Password)), nil
	case !fitsHeader(c.Token):
		return "", errors.New("the token must be one line of text, with no space around it")
	case c.Token != "":
		return "Bearer " + c.Token, nil
	}
	return "", nil
}

// Close drops idle connections.
func (c *Client) Close() { (&http.Client{Transport: c.transport}).CloseIdleConnections() }

type request struct {
	method, path string
	header       http.Header
	// A request has a small body, or a stream of that size (negative if unknown), or neither.
	body   []byte
	stream io.Reader
	size   int64
	// patient waits for the reply without limit, once the stream is sent.
	patient bool
}

func get(path string) request {
	return request{method: http.MethodGet, path: path, header: http.Header{}}
}

func post(path, mediaType string) request {
	return request{method: http.MethodPost, path: path, header: http.Header{"Content-Type": {mediaType}}}
}

func postJSON[T any](path string, value T) (r request, err error) {
	r = post(path, "application/json")
	r.body, err = json.Marshal(value)
	return r, err
}

// do returns a reply with a status of 200 or 206, which the caller closes.
func (c *Client) do(ctx context.Context, r request) (*reply, error) {
	watch := newWatch(ctx, c.url, c.timeout)
	out, err := http.NewRequestWithContext(watch.ctx, r.method, c.url+"/api/v2"+r.path, bytes.NewReader(r.body))
	if err != nil {
		watch.end()
		return nil, err
	}
	out.Header = r.header
	out.Header.Set("User-Agent", "deltagate")
	if c.authorization != "" {
		out.Header.Set("Authorization", c.authorization)
	}
	if r.stream != nil {
		out.Body, out.GetBody, out.ContentLength = &upload{watch: watch, request: r}, nil, r.size
	}
	response, err := c.transport.RoundTrip(out) //nolint:bodyclose // reply closes it
	if err != nil {
		defer watch.end()
		return nil, watch.explain(err)
	}
	answer := &reply{Response: response, watch: watch}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		defer answer.Close()
		return nil, refusal(answer)
	}
	return answer, nil
}

func (c *Client) readAll(ctx context.Context, r request) ([]byte, error) {
	answer, err := c.do(ctx, r)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	return io.ReadAll(answer)
}

func readJSON[T any](ctx context.Context, c *Client, r request) (*T, error) {
	data, err := c.readAll(ctx, r)
	if err != nil {
		return nil, err
	}
	value := new(T)
	if json.Unmarshal(data, value) != nil {
		return nil, c.foreign(data)
	}
	return value, nil
}

// foreign reports a 200 that deltagate would not send, such as a proxy's login page.
func (c *Client) foreign(body []byte) error {
	return fmt.Errorf("%s does not answer as deltagate does; check the URL. It said %.80q", c.url, body)
}
