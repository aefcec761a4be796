package servertest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/deltagate/deltagate/api"
)

// Header is a request's headers.
type Header = map[string]string

// Reply is a whole reply.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	t testing.TB
}

var description = sync.OnceValues(func() (routers.Router, error) {
	spec, err := openapi3.NewLoader().LoadFromData(api.OpenAPI)
	if err != nil {
		return nil, err
	}
	return gorillamux.NewRouter(spec)
})

// Do sends a request, and holds the reply against the OpenAPI description.
func (s *Server) Do(t testing.TB, method, path string, header Header, body string) *Reply {
	t.Helper()
	return s.Stream(t, method, path, header, strings.NewReader(body))
}

// Stream is Do for any body. One of unknown length goes in chunks.
func (s *Server) Stream(t testing.TB, method, path string, header Header, body io.Reader) *Reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, body)
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range header {
		request.Header.Set(name, value)
	}
	request.Host = header["Host"]
	response, err := s.Client.Do(request)
	if err != nil {
		t.Fatalf("%s %.100s: %v", method, path, err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatalf("%s %.100s: %v", method, path, err)
	}
	if err := conforms(request, response, data); err != nil {
		t.Errorf("the %d from %s %.100s breaks the OpenAPI description: %.600v", response.StatusCode, method, path, err)
	}
	return &Reply{Status: response.StatusCode, Header: response.Header, Body: string(data), t: t}
}

func conforms(request *http.Request, response *http.Response, body []byte) error {
	router, err := description()
	if err != nil {
		return err
	}
	route, parameters, err := router.FindRoute(request)
	if err != nil {
		return err
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route},
		Status:                 response.StatusCode,
		Header:                 response.Header,
		Body:                   io.NopCloser(bytes.NewReader(body)),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true},
	})
}

// Want fails the test unless the reply has the status, and its body all the parts.
func (r *Reply) Want(status int, parts ...string) *Reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("got %d %.400q, want %d", r.Status, r.Body, status)
	}
	for _, part := range parts {
		if !strings.Contains(r.Body, part) {
			r.t.Fatalf("got %d %.400q, want it to contain %q", r.Status, r.Body, part)
		}
	}
	return r
}

// Decode returns the JSON of a reply, which must be a 200.
func Decode[T any](r *Reply) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Want(http.StatusOK).Body), &value); err != nil {
		r.t.Fatal(err)
	}
	return value
}

// Eventually waits until condition holds, for state that gives no signal.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
