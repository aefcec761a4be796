package client

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/deltagate/deltagate/api"
)

// Error is a server's refusal.
type Error struct {
	Status int
	// Message is the server's reason. It may quote what users sent.
	Message string
	// RetryAfter is how long the server asked to be left alone; zero if it did not say.
	RetryAfter time.Duration

	invited bool // there was a Retry-After, if only of zero
}

func (e *Error) Error() string { return fmt.Sprintf("%s (HTTP %d)", e.Message, e.Status) }

// ConnectionError is a request that got no whole answer. It may still have taken effect.
type ConnectionError struct {
	URL string
	Err error
}

func (e *ConnectionError) Error() string { return fmt.Sprintf("connection to %s: %v", e.URL, e.Err) }

func (e *ConnectionError) Unwrap() error { return e.Err }

// Handshake reports whether TLS failed because of how one side is set up.
func (e *ConnectionError) Handshake() bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](e.Err)
	_, plain := errors.AsType[tls.RecordHeaderError](e.Err)
	op, _ := errors.AsType[*net.OpError](e.Err)
	return untrusted || plain || op != nil && op.Op == "remote error" // how crypto/tls marks the peer's alerts
}

// Status returns the HTTP status of a refusal, and zero for any other error.
func Status(err error) int {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused.Status
	}
	return 0
}

// Temporary reports whether the same request may succeed later. Repeat an
// ingest only under the same IdempotencyKey.
func Temporary(err error) bool {
	if broken, ok := errors.AsType[*ConnectionError](err); ok {
		return !broken.Handshake()
	}
	refused, ok := errors.AsType[*Error](err)
	return ok && (refused.Status >= 500 || refused.Status == http.StatusTooManyRequests || refused.Status == http.StatusRequestTimeout ||
		refused.Status == http.StatusRequestEntityTooLarge && (refused.invited || refused.RetryAfter > 0))
}

func refusal(answer *reply) *Error {
	body, _ := io.ReadAll(io.LimitReader(answer, 4<<10)) // the status stands without its reason
	refused := &Error{Status: answer.StatusCode, Message: strings.TrimSpace(string(body))}
	var failure api.Failure
	switch location, err := answer.Location(); {
	case err == nil && answer.StatusCode/100 == 3:
		refused.Message = fmt.Sprintf("the server redirects to %s://%s, and redirects are not followed; use the final URL", location.Scheme, location.Host)
	case json.Unmarshal(body, &failure) == nil && failure.Error != "":
		refused.Message = failure.Error
	case refused.Message == "" || strings.HasPrefix(answer.Header.Get("Content-Type"), "text/html"):
		refused.Message = http.StatusText(answer.StatusCode)
	}

	wait := answer.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(wait, 10, 31); err == nil {
		refused.RetryAfter, refused.invited = time.Duration(seconds)*time.Second, true
	} else if at, err := http.ParseTime(wait); err == nil {
		refused.RetryAfter, refused.invited = max(0, time.Until(at)), true
	}
	return refused
}
