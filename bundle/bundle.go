// Package bundle is the data plane's configuration as plain structs: what
// manifests compile to, with every default filled in and every conflict settled.
package bundle

import (
	"net/netip"
	"strings"
)

// Bundle is one complete configuration. It is never changed once it is in use.
type Bundle struct {
	DataSources []DataSource `json:"dataSources,omitempty"`
	EgressSinks []EgressSink `json:"egressSinks,omitempty"`
	Accounts    []Account    `json:"accounts,omitempty"`
	// DataPlane is nil if there is no such resource.
	DataPlane *DataPlane `json:"dataPlane,omitempty"`
	// Digest identifies the bundle's file. One made from manifests has none.
	Digest string `json:"-"`
}

// DataPlane holds the server's own settings that can change while it runs.
type DataPlane struct {
	// TrustedProxies are the networks whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix `json:"trustedProxies,omitempty"`
}

// DataSource is a name that senders address.
type DataSource struct {
	Name string `json:"name"`
	// Aliases holds only the spellings that this source won: none is another
	// source's name or alias.
	Aliases  []string          `json:"aliases,omitempty"`
	Paused   bool              `json:"paused,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	// MaxFileSize is in bytes; zero means no limit.
	MaxFileSize int64   `json:"maxFileSize,omitempty"`
	Routes      []Route `json:"routes,omitempty"`
}

// Route sends a source's files to one sink, which need not exist yet.
type Route struct {
	Name string  `json:"name"`
	To   SinkRef `json:"to"`
	// Flow is the directory at the sink. It is never empty.
	Flow string `json:"flow"`
}

// KindEgressSink is the SinkRef.Kind of an EgressSink.
const KindEgressSink = "EgressSink"

// SinkRef names a sink.
type SinkRef struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// String is the sink's name in the catalog and in logs, such as "EgressSink/archive".
func (r SinkRef) String() string { return r.Kind + "/" + r.Name }

// ParseSinkRef reads what String wrote. A bare name is an EgressSink's.
func ParseSinkRef(text string) SinkRef {
	if kind, name, qualified := strings.Cut(text, "/"); qualified {
		return SinkRef{Kind: kind, Name: name}
	}
	return SinkRef{Kind: KindEgressSink, Name: text}
}

// EgressSink is a directory that files are delivered to.
type EgressSink struct {
	Name         string `json:"name"`
	DropMetadata bool   `json:"dropMetadata,omitempty"`
	// URL and Token address the private API of a sink that runs elsewhere.
	// Without a URL, the data plane runs the sink itself.
	URL   string `json:"url,omitempty"`
	Token string `json:"token,omitempty"`
}

// Ref is how routes name the sink.
func (s EgressSink) Ref() SinkRef { return SinkRef{Kind: KindEgressSink, Name: s.Name} }
