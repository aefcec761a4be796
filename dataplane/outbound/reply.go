package outbound

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	maxExcerpt = 512
	// maxRead leaves room for a secret that straddles the excerpt's end.
	maxRead = 16 << 10
	// minSecret spares replies the loss of every "1" or "on" that a query holds.
	minSecret = 4
	// maxRetryAfter keeps one mistaken reply from stopping a destination for good.
	maxRetryAfter = 24 * time.Hour
)

// ReplyError is a reply that was not wanted. Its message has the status on the
// first line, and the excerpt on a second.
type ReplyError struct {
	Status int
	// Code is S3's name for the error, if it gave one.
	Code string
	// RetryAfter is zero without a valid Retry-After header, else from a second to a day.
	RetryAfter time.Duration
	// Excerpt is the start of the body: one printable line, without our secrets.
	Excerpt string
}

func (e *ReplyError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.Status, http.StatusText(e.Status)))
	if e.Code != "" {
		text += " (" + e.Code + ")"
	}
	return strings.TrimSpace(text + "\n" + e.Excerpt)
}

// BadReply describes a reply to one of t's requests. The caller still closes its body.
func (t *Transport) BadReply(response *http.Response) *ReplyError {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRead)) // the status is enough
	text := string(body)
	if target, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		text = "redirects are not followed; this one leads to " + PublicURL(target)
	}
	return &ReplyError{Status: response.StatusCode, RetryAfter: retryAfter(response.Header, time.Now()), Excerpt: t.secrets.excerpt(text)}
}

// retryAfter measures a date against the server's own clock, if the reply shows that.
func retryAfter(header http.Header, now time.Time) time.Duration {
	text := header.Get("Retry-After")
	var wait time.Duration
	if seconds, err := strconv.ParseUint(text, 10, 64); err == nil {
		wait = time.Duration(min(seconds, uint64(maxRetryAfter/time.Second))) * time.Second
	} else if date, err := http.ParseTime(text); err == nil {
		if sent, err := http.ParseTime(header.Get("Date")); err == nil {
			now = sent
		}
		wait = date.Sub(now)
	} else {
		return 0
	}
	return min(max(wait, time.Second), maxRetryAfter)
}

// secrets is what an error page that quotes the request must not pass on, longest first.
type secrets []string

func secretsOf(address *url.URL, headers http.Header) secrets {
	found := []string{address.RawQuery}
	for _, values := range address.Query() {
		for _, value := range values {
			found = append(found, value, url.QueryEscape(value))
		}
	}
	for name := range headers {
		found = append(found, headers.Get(name))
	}
	_, credential, _ := strings.Cut(headers.Get("Authorization"), " ")
	if basic, err := base64.StdEncoding.DecodeString(credential); err == nil {
		_, password, _ := strings.Cut(string(basic), ":")
		found = append(found, password)
	}
	return newSecrets(append(found, credential)...)
}

func newSecrets(texts ...string) secrets {
	texts = slices.DeleteFunc(texts, func(text string) bool { return len(text) < minSecret })
	slices.SortFunc(texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return texts
}

// excerpt makes a stranger's text fit for a catalog, a log and a terminal.
func (s secrets) excerpt(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	if len(text) > maxExcerpt {
		text = text[:maxExcerpt] + "…"
	}
	return strings.ToValidUTF8(text, "\ufffd")
}
