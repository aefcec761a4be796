package httpserve

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// IsLoopback reports whether there is a listener, and only this machine can reach it.
func IsLoopback(listener net.Listener) bool {
	if listener == nil {
		return false
	}
	addr, ok := listener.Addr().(*net.TCPAddr)
	return ok && addr.IP.IsLoopback()
}

// CheckLocal refuses what a web page could make a browser send to a loopback
// port: a request under a rebound DNS name, or one from another origin. Reads
// are refused too, since the Egress Sink writes on any method.
func CheckLocal(r *http.Request) error {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	if addr, _ := netip.ParseAddr(host); host != "localhost" && !addr.IsLoopback() {
		return fmt.Errorf("this server answers only to localhost and loopback addresses, not to Host %q", r.Host)
	}
	return CheckOrigin(r)
}

var crossOrigin http.CrossOriginProtection

// CheckOrigin refuses a browser's request that a page of another origin caused.
func CheckOrigin(r *http.Request) error {
	// CrossOriginProtection lets every GET pass.
	probe := http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}
	if err := crossOrigin.Check(&probe); err != nil {
		return fmt.Errorf("requests from another Origin are refused: %w", err)
	}
	return nil
}

// GuardLoopback answers 403 to the requests that CheckLocal refuses, if the listener is on loopback.
func GuardLoopback(listener net.Listener, next http.Handler) http.Handler {
	if !IsLoopback(listener) {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := CheckLocal(r); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
