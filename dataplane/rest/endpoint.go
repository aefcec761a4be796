package rest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// requestWeight is about what a request in flight holds beyond its headers: its
// connection, its stack and its buffers.
const requestWeight = 64 << 10

// endpoint does for one route what all have in common.
type endpoint struct {
	api    *API
	route  Route
	meters meters
	// lasting thins the log of trouble that meets every request.
	lasting rate.Sometimes
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	c := &call{out: w, request: r, status: http.StatusOK, memory: e.api.Memory.Share()}
	defer c.memory.Release()

	err := e.run(c)
	broken := err != nil && c.started
	if err != nil {
		c.fail(err, e.route.traits&plainErrors != 0)
	}
	e.meters.observe(c.status, time.Since(start))
	e.log(c, err)
	if broken {
		// It is too late for a status, and a clean end would pass for success.
		panic(http.ErrAbortHandler)
	}
	c.start()
}

func (e *endpoint) run(c *call) (err error) {
	if e.route.Permission != "" || !e.api.Gate.Closed() {
		if c.caller, err = e.api.Gate.Admit(c.request); err != nil {
			return err
		}
	}
	if e.route.Permission != "" {
		if err := cmp.Or(c.caller.Require(e.route.Permission), c.memory.Grow(requestWeight+headerWeight(c.request))); err != nil {
			return err
		}
	}
	return e.route.handle(e.api, c)
}

// headerWeight counts headers three times over: as sent, decoded and encoded.
func headerWeight(r *http.Request) int {
	size := 3 * len(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			size += 3*(len(name)+len(value)) + budget.EntryWeight
		}
	}
	return size
}

func (e *endpoint) log(c *call, err error) {
	r := c.request
	if err != nil && r.Context().Err() == nil {
		report := func() { e.api.Log.Error("request failed", "action", e.route.action, "error", err) }
		class, refused := deltafile.RefusalOf(err)
		if _, outage := errors.AsType[*deltafile.Outage](err); outage || class == deltafile.Full {
			e.lasting.Do(report)
		} else if !refused {
			report()
		}
	}
	denied := errors.Is(err, deltafile.Anonymous) || errors.Is(err, deltafile.Forbidden)
	if !denied && e.route.traits&audited == 0 {
		return
	}
	account, from := "", r.RemoteAddr
	if c.caller != nil {
		account = c.caller.Account
	}
	if sender := e.api.Gate.Sender(r); sender.IsValid() {
		from = sender.String()
	}
	// No query, header or body is logged: they may hold secrets or users' data.
	attrs := append([]slog.Attr{
		slog.String("action", e.route.action), slog.String("account", account),
		slog.String("from", from), slog.Int("status", c.status),
	}, c.audit...)
	if err != nil {
		attrs = append(attrs, slog.String("error", message(err)))
	}
	e.api.Audit.LogAttrs(context.Background(), slog.LevelInfo, "audit", attrs...)
}
