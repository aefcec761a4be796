package rest

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

var answers = map[deltafile.Refusal]struct {
	status     int
	retryAfter string // in seconds
}{
	deltafile.Invalid:     {status: http.StatusBadRequest},
	deltafile.Anonymous:   {status: http.StatusUnauthorized},
	deltafile.Forbidden:   {status: http.StatusForbidden},
	deltafile.NotFound:    {status: http.StatusNotFound},
	deltafile.Conflict:    {status: http.StatusConflict},
	deltafile.TooLarge:    {status: http.StatusRequestEntityTooLarge},
	deltafile.Full:        {status: http.StatusRequestEntityTooLarge, retryAfter: "60"},
	deltafile.Unsupported: {status: http.StatusUnsupportedMediaType},
	deltafile.KeyReused:   {status: http.StatusUnprocessableEntity},
	deltafile.Limited:     {status: http.StatusTooManyRequests},
	deltafile.Unavailable: {status: http.StatusServiceUnavailable, retryAfter: "5"},
}

// message returns what the caller may know of err.
func message(err error) string {
	if _, refused := deltafile.RefusalOf(err); refused || errors.Is(err, content.ErrDamaged) {
		return deltafile.Public(err)
	}
	return "internal error; the server's log has the cause"
}

// fail answers with err, unless the reply has begun.
func (c *call) fail(err error, plain bool) {
	class, refused := deltafile.RefusalOf(err)
	answer := answers[class]
	if c.status = answer.status; !refused {
		c.status = http.StatusInternalServerError
	}
	if c.started {
		return
	}
	header := c.Header()
	clear(header)
	header.Set("X-Content-Type-Options", "nosniff")
	if later, ok := errors.AsType[*deltafile.Later](err); ok {
		answer.retryAfter = strconv.FormatInt(int64(later.Wait/time.Second)+1, 10)
	}
	if answer.retryAfter != "" {
		header.Set("Retry-After", answer.retryAfter)
	}
	if class == deltafile.Anonymous {
		header["Www-Authenticate"] = []string{`Bearer realm="deltagate"`, `Basic realm="deltagate", charset="UTF-8"`}
	}
	// Nothing more can be done for a caller who does not take the answer.
	if plain {
		_ = c.sendText(message(err) + "\n")
	} else {
		_ = sendJSON(c, api.Failure{Error: message(err), Timestamp: api.Time{Time: time.Now()}})
	}
}
