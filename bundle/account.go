package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"net/netip"
)

// Permission is one thing that an account may do. The names are DeltaFi's.
type Permission string

// The permissions. Admin grants all the others.
const (
	Admin                  Permission = "Admin"
	DeltaFileIngress       Permission = "DeltaFileIngress"
	DeltaFileExport        Permission = "DeltaFileExport"
	DeltaFileImport        Permission = "DeltaFileImport"
	DeltaFileMetadataWrite Permission = "DeltaFileMetadataWrite"
	DeltaFileContentView   Permission = "DeltaFileContentView"
	DeltaFileMetadataView  Permission = "DeltaFileMetadataView"
	DeltaFileResume        Permission = "DeltaFileResume"
	DeltaFileCancel        Permission = "DeltaFileCancel"
	DeltaFileAcknowledge   Permission = "DeltaFileAcknowledge"
	DeltaFileReplay        Permission = "DeltaFileReplay"
	DeltaFileDelete        Permission = "DeltaFileDelete"
	StatusView             Permission = "StatusView"
)

// AdminAccount is the account of the generated token. It is no DNS label, so no
// Account resource can share it.
const AdminAccount = "system:admin"

// Account is a caller and what it may do. It has at most one kind of credential.
// An account whose manifest is bad has only a name: it admits nobody, but still
// shows that the server is meant to be closed.
type Account struct {
	Name        string       `json:"name"`
	Permissions []Permission `json:"permissions,omitempty"`
	// DataSources limits the account to these sources; none means all.
	DataSources []string `json:"dataSources,omitempty"`
	// TokenSHA256 and PasswordSHA256 come from HashSecret.
	TokenSHA256        string         `json:"tokenSHA256,omitempty"`
	PasswordSHA256     string         `json:"passwordSHA256,omitempty"`
	CertificateSubject string         `json:"certificateSubject,omitempty"`
	Networks           []netip.Prefix `json:"networks,omitempty"`
}

// HashSecret is the form in which a bundle holds a token or password: its SHA-256, in hex.
func HashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// ParseNetwork reads a CIDR range or a single address.
func ParseNetwork(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen()), nil
	}
	prefix, err := netip.ParsePrefix(text)
	// An IPv4 caller is never matched by the IPv6 spelling of its range.
	const mappedBits = 96
	if prefix.Addr().Is4In6() && prefix.Bits() >= mappedBits {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-mappedBits)
	}
	return prefix, err
}
