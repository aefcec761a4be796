package rest

import (
	"encoding/json"
	"log/slog"
	"mime"
	"net/http"
	"strings"

	"github.com/deltagate/deltagate/dataplane/auth"
	"github.com/deltagate/deltagate/dataplane/budget"
)

// call is one request and its reply. As an http.ResponseWriter it holds the
// status back until the first byte, so that an early failure can still be told.
type call struct {
	request *http.Request
	caller  *auth.Caller
	memory  budget.Share
	// audit is what the handler adds to the audit log's entry.
	audit []slog.Attr

	out     http.ResponseWriter
	status  int
	started bool
}

func (c *call) Header() http.Header { return c.out.Header() }

func (c *call) WriteHeader(status int) { c.status = status }

func (c *call) Write(p []byte) (int, error) {
	c.start()
	return c.out.Write(p)
}

func (c *call) start() {
	if !c.started {
		c.started = true
		c.out.WriteHeader(c.status)
	}
}

func (c *call) note(attrs ...slog.Attr) { c.audit = append(c.audit, attrs...) }

func (c *call) send(mediaType string, body []byte) error {
	c.Header().Set("Content-Type", mediaType)
	_, err := c.Write(body)
	return err
}

func (c *call) sendText(text string) error { return c.send("text/plain; charset=utf-8", []byte(text)) }

func sendJSON[T any](c *call, value T) error {
	c.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(c).Encode(value)
}

// attach sets the headers of a download. Its bytes and type are a sender's, so
// a browser must neither run them nor guess at them.
func (c *call) attach(name, mediaType string) {
	header := c.Header()
	header.Set("Content-Type", mediaType)
	header.Set("Content-Disposition", disposition(name))
	header.Set("Cache-Control", "no-cache")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
}

// disposition follows RFC 6266. The plain name is always quoted, as DeltaFi's clients expect.
func disposition(name string) string {
	if strings.TrimSpace(name) == "" {
		name = "content"
	}
	plain := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '_'
		}
		return r
	}, name)
	value := `attachment; filename="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(plain) + `"`
	if extended := mime.FormatMediaType("attachment", map[string]string{"filename": name}); strings.Contains(extended, "; filename*=") && plain != name {
		value += strings.TrimPrefix(extended, "attachment")
	}
	return value
}
