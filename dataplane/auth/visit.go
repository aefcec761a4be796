package auth

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/deltagate/deltagate/dataplane/httpserve"
)

// Visit is Admit for the web UI. It also takes a session, which the API never
// does, and lets another site link to a page; so no GET may change anything.
func (g *Gate) Visit(r *http.Request) (*Caller, error) {
	if r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" {
		r = r.Clone(r.Context())
		r.Header.Del("Sec-Fetch-Site")
	}
	// This holds in every mode: a proxy that signs people in does so with a cookie of its own.
	if _, err := unlessForged(nil, httpserve.CheckOrigin(r)); err != nil {
		return nil, err
	}
	if known := g.accounts.Load(); known != nil {
		if caller := known.bySession(r); caller != nil {
			return caller, nil
		}
	}
	return g.admit(r, g.hostIsOurs)
}

// hostIsOurs reports whether the browser used a name that no stranger can have
// pointed at this server: an address, localhost, or one that a certificate proved.
func (g *Gate) hostIsOurs(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	_, err := netip.ParseAddr(host)
	return err == nil || strings.EqualFold(host, "localhost") || g.OverTLS(r)
}

// OverTLS reports whether the sender used TLS, to this server or to a trusted proxy.
func (g *Gate) OverTLS(r *http.Request) bool {
	scheme, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Proto"), ",")
	return r.TLS != nil || strings.EqualFold(scheme, "https") && g.proxies().trust(parseAddress(r.RemoteAddr))
}

type visitorKey struct{}

// OnBehalfOf marks the requests that are made in process for someone whom Visit has admitted.
func OnBehalfOf(ctx context.Context, visitor *Caller) context.Context {
	return context.WithValue(ctx, visitorKey{}, visitor)
}
