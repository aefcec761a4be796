package auth

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Proxies are the networks whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

var forwardingHeaders = []string{"X-Forwarded-For", "Forwarded", "X-Real-Ip", "X-Forwarded-Host", "X-Forwarded-Proto"}

func (p Proxies) trust(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
}

// Sender returns the address that a request comes from. It is invalid if the
// request was forwarded but cannot be traced: the peer is then some proxy, and
// its own address must not vouch for whoever is behind it.
func (p Proxies) Sender(r *http.Request) netip.Addr {
	addr := parseAddress(r.RemoteAddr)
	if !slices.ContainsFunc(forwardingHeaders, func(name string) bool { return r.Header[name] != nil }) {
		return addr
	}
	if !p.trust(addr) {
		return netip.Addr{}
	}
	// Each proxy appends its peer, so all that lies left of the first stranger is that stranger's word.
	hops := strings.Split(strings.Join(r.Header["X-Forwarded-For"], ","), ",")
	for _, hop := range slices.Backward(hops) {
		if addr = parseAddress(strings.TrimSpace(hop)); !p.trust(addr) {
			break
		}
	}
	return addr
}

func parseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		text = withPort.Addr().String()
	}
	addr, _ := netip.ParseAddr(text) // invalid on failure, and so in no network
	return addr.Unmap().WithZone("")
}
