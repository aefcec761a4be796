package outbound

import (
	"errors"
	"net/netip"
	"slices"
	"syscall"
)

// ErrForbiddenAddress means that a host's name led to an address that is never dialled.
var ErrForbiddenAddress = errors.New("link-local and cloud metadata addresses are never dialled")

// metadataServices hand out a node's credentials, outside the link-local ranges.
var metadataServices = []netip.Prefix{
	netip.MustParsePrefix("100.100.100.200/32"),     // Alibaba Cloud
	netip.MustParsePrefix("168.63.129.16/32"),       // Azure's WireServer
	netip.MustParsePrefix("192.0.0.192/32"),         // Oracle Cloud Classic
	netip.MustParsePrefix("fd00:ec2::/64"),          // AWS, with EKS Pod Identity
	netip.MustParsePrefix("fd20:ce::254/128"),       // Google Cloud
	netip.MustParsePrefix("fd00:c1::a9fe:a9fe/128"), // Oracle Cloud
	netip.MustParsePrefix("fd00:a9fe:a9fe::1/128"),  // Akamai
	netip.MustParsePrefix("fd00:42::42/128"),        // Scaleway
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// guard sees the address that is about to be dialled, so no answer from DNS gets round it.
func guard(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	ip := target.Addr().WithZone("").Unmap()
	if nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	if ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() ||
		slices.ContainsFunc(metadataServices, func(service netip.Prefix) bool { return service.Contains(ip) }) {
		return ErrForbiddenAddress
	}
	return nil
}
