package ui

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/auth"
	"github.com/deltagate/deltagate/dataplane/httpserve"
)

const (
	// apiURL is never dialled.
	apiURL = "http://localhost"
	// apiPatience outlasts an action on millions of files. A visitor who leaves ends the call sooner.
	apiPatience  = 24 * time.Hour
	maxFormBytes = 1 << 20
	noticeCookie = "deltagate_notice"
)

// visit is one request from a browser.
type visit struct {
	ui      *UI
	out     http.ResponseWriter
	request *http.Request
	// page is sent once the handler has returned.
	page bytes.Buffer

	// The rest is set once the visitor is admitted.
	caller    *auth.Caller
	ctx       context.Context
	transport http.RoundTripper
	api       *client.Client
}

func (v *visit) admit(caller *auth.Caller) (err error) {
	v.caller, v.ctx = caller, auth.OnBehalfOf(v.request.Context(), caller)
	v.transport = httpserve.InProcess{Handler: v.ui.API, RemoteAddr: v.from(), Log: v.ui.Log}
	v.api, err = client.New(client.Config{URL: apiURL, Transport: v.transport, Timeout: apiPatience})
	return err
}

func (v *visit) from() string {
	if sender := v.ui.Gate.Sender(v.request); sender.IsValid() {
		return sender.String()
	}
	return v.request.RemoteAddr
}

// byScript reports whether the page's script asks, which takes only a part of the reply.
func (v *visit) byScript() bool { return v.request.Header.Get("X-Requested-With") != "" }

// may decides only what a page offers. The API decides what happens.
func (v *visit) may(permission bundle.Permission) bool {
	return v.caller != nil && v.caller.May(permission)
}

func (v *visit) mayBrowseSinks() bool {
	return v.may(bundle.DeltaFileContentView) && v.caller.Scope == nil
}

// choices returns the status for a form that offers its sources or sinks. It
// is empty if it cannot be had, and the form then takes a typed name.
func (v *visit) choices() *api.Status {
	if v.may(bundle.StatusView) && !v.byScript() {
		if status, err := v.api.Status(v.ctx, ""); err == nil {
			return status
		}
	}
	return &api.Status{}
}

func (v *visit) readForm() error {
	v.request.Body = http.MaxBytesReader(v.out, v.request.Body, maxFormBytes)
	if err := v.request.ParseForm(); err != nil {
		return refuse(http.StatusBadRequest, "cannot read the address or the form, which may hold up to 1 MiB: %v", err)
	}
	return nil
}

// audit logs what the API never sees.
func (v *visit) audit(action string, status int, err error) {
	var account string
	if v.caller != nil {
		account = v.caller.Account
	}
	entry := v.ui.Audit.With("action", action, "account", account, "from", v.from(), "status", status)
	if err != nil {
		entry = entry.With("error", err.Error())
	}
	entry.LogAttrs(context.Background(), slog.LevelInfo, "audit")
}

func (v *visit) forbid(err error) error {
	v.audit("page", http.StatusForbidden, err)
	return refuse(http.StatusForbidden, "%v", err)
}

// ownSite refuses what another site caused, a followed link included.
func ownSite(handle handler) handler {
	return func(v *visit) error {
		if err := httpserve.CheckOrigin(v.request); err != nil {
			return v.forbid(err)
		}
		return handle(v)
	}
}

// redirect sends the visitor to one of our pages, which shows the notice once.
func (v *visit) redirect(target, notice string) error {
	if notice != "" {
		v.ui.Gate.SetCookie(v.out, v.request, noticeCookie, url.QueryEscape(notice), time.Minute)
	}
	v.out.Header().Set("Location", localPath(target))
	v.out.WriteHeader(http.StatusSeeOther)
	return nil
}

func (v *visit) takeNotice() string {
	cookie, err := v.request.Cookie(noticeCookie)
	// A page that refreshes itself in another tab must leave the notice alone.
	if err != nil || v.byScript() {
		return ""
	}
	v.ui.Gate.SetCookie(v.out, v.request, noticeCookie, "", -time.Second)
	notice, _ := url.QueryUnescape(cookie.Value) // empty if it is not ours
	return notice
}

// localPath returns target if it stays on this server, and otherwise the first page.
func localPath(target string) string {
	if _, err := url.Parse(target); err != nil || !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") || strings.HasPrefix(target, `/\`) {
		return "/"
	}
	return target
}

// refuse returns an error that is shown as the API's refusals are.
func refuse(status int, format string, args ...any) error {
	return &client.Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// explain returns the status of err, and what the visitor may know of it.
func (v *visit) explain(err error) (status int, message string) {
	if refused, ok := errors.AsType[*client.Error](err); ok {
		return refused.Status, refused.Message
	}
	if v.request.Context().Err() == nil {
		v.ui.Log.Error("page failed", "page", v.request.Pattern, "error", err)
	}
	return http.StatusInternalServerError, "internal error; the server's log has the cause"
}

func (v *visit) fail(err error) {
	status, message := v.explain(err)
	if err := render(v, status, frame{Template: "failure", Title: http.StatusText(status)}, message); err != nil {
		http.Error(v.out, message, status)
	}
}
