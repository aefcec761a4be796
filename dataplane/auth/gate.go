package auth

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/httpserve"
)

// Mode says when credentials are needed.
type Mode string

const (
	// Auto is open to this machine while it listens on loopback and has never had an Account.
	Auto Mode = "auto"
	// Required always asks for credentials.
	Required Mode = "required"
	// None admits everyone as an administrator, for use behind the user's own proxy.
	None Mode = "none"
)

// ParseMode reads a Mode.
func ParseMode(text string) (Mode, error) {
	mode := Mode(strings.ToLower(text))
	if mode != Auto && mode != Required && mode != None {
		return "", fmt.Errorf("%q is none of auto, required and none", text)
	}
	return mode, nil
}

// Gate admits requests. Set its fields, then call Configure, before the first one.
type Gate struct {
	Mode     Mode
	Loopback bool
	// Proxies are trusted whatever the bundle says.
	Proxies Proxies
	// AdminToken supplies the administrator's token once one is needed.
	AdminToken func() (string, error)

	// accounts is nil while the gate is open.
	accounts atomic.Pointer[accounts]
	trusted  atomic.Pointer[Proxies]
}

// Trust replaces the proxies that are trusted besides g.Proxies.
func (g *Gate) Trust(proxies Proxies) { g.trusted.Store(new(slices.Concat(g.Proxies, proxies))) }

// Sender returns the address that a request comes from, as Proxies.Sender does.
func (g *Gate) Sender(r *http.Request) netip.Addr { return g.proxies().Sender(r) }

func (g *Gate) proxies() Proxies { return *cmp.Or(g.trusted.Load(), &g.Proxies) }

// Configure replaces the accounts. A gate that has closed stays closed, so
// that revoking the last Account does not let everybody in. It takes effect
// even if it fails, but then without an administrator.
func (g *Gate) Configure(specs []bundle.Account) error {
	if g.Mode == None || g.Mode == Auto && g.Loopback && len(specs) == 0 && !g.Closed() {
		return nil
	}
	token, err := g.AdminToken()
	g.accounts.Store(newAccounts(specs, token))
	return err
}

// Closed reports whether callers need credentials.
func (g *Gate) Closed() bool { return g.accounts.Load() != nil }

// Admit returns the caller, or fails with deltafile.Anonymous or deltafile.Forbidden.
func (g *Gate) Admit(r *http.Request) (*Caller, error) {
	// A page can rebind its own name to this server and so pass any check of
	// its origin; but a browser always names an origin when it posts.
	return g.admit(r, func(r *http.Request) bool { return r.Header.Get("Origin") == "" })
}

// admit lets an address vouch for a request only if notRebound says so.
func (g *Gate) admit(r *http.Request, notRebound func(*http.Request) bool) (*Caller, error) {
	known := g.accounts.Load()
	// Wrong credentials never fall back to a weaker kind.
	if header := r.Header.Get("Authorization"); header != "" && known != nil {
		return known.byAuthorization(r, header)
	}
	if caller, ok := r.Context().Value(visitorKey{}).(*Caller); ok {
		return caller, nil
	}
	if known == nil {
		if g.Mode == None {
			return anyone, nil
		}
		return unlessForged(anyone, httpserve.CheckLocal(r))
	}
	if r.TLS != nil && len(r.TLS.VerifiedChains) > 0 {
		if caller := known.bySubject[bundle.SubjectOf(r.TLS.VerifiedChains[0][0])]; caller != nil {
			return unlessForged(caller, httpserve.CheckOrigin(r))
		}
	}
	if caller := known.byAddress(g.Sender(r)); caller != nil && notRebound(r) {
		return unlessForged(caller, httpserve.CheckOrigin(r))
	}
	return nil, deltafile.Anonymous.Errorf(`credentials are required: send "Authorization: Bearer TOKEN", a user and password, or the client certificate of an Account`)
}

func (a *accounts) byAuthorization(r *http.Request, header string) (*Caller, error) {
	if user, password, ok := r.BasicAuth(); ok {
		if caller := a.byPassword[login{user, bundle.HashSecret(httpserve.Text(password))}]; caller != nil {
			return unlessForged(caller, httpserve.CheckOrigin(r))
		}
		return nil, deltafile.Anonymous.Errorf("the user or password is wrong")
	}
	scheme, token, _ := strings.Cut(header, " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
		return nil, deltafile.Anonymous.Errorf(`the Authorization header must be "Bearer TOKEN", or Basic with a user and password`)
	}
	if caller := a.byToken[bundle.HashSecret(token)]; caller != nil {
		return caller, nil
	}
	return nil, deltafile.Anonymous.Errorf("the token is wrong or has been revoked")
}

// unlessForged guards the credentials that a browser attaches by itself, to
// requests that any web page can cause.
func unlessForged(caller *Caller, forgery error) (*Caller, error) {
	if forgery != nil {
		return nil, deltafile.Forbidden.Errorf("%w", forgery)
	}
	return caller, nil
}
