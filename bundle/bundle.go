// Package bundle is the data plane's configuration as plain structs: what
// manifests compile to, with every default filled in and every conflict settled.
package bundle

import (
	"net/netip"
	"strings"
	"time"

	"github.com/deltagate/deltagate/api/duration"
)

// Bundle is one complete configuration. It is never changed once it is in use.
type Bundle struct {
	DataSources []DataSource `json:"dataSources,omitempty"`
	EgressSinks []EgressSink `json:"egressSinks,omitempty"`
	DataSinks   []DataSink   `json:"dataSinks,omitempty"`
	Accounts    []Account    `json:"accounts,omitempty"`
	// DataPlane is nil if there is no such resource.
	DataPlane *DataPlane `json:"dataPlane,omitempty"`
	// Digest identifies the bundle's file. One made from manifests has none.
	Digest string `json:"-"`
}

// Sinks returns every sink that is configured.
func (b *Bundle) Sinks() (refs []SinkRef) {
	for _, sink := range b.EgressSinks {
		refs = append(refs, sink.Ref())
	}
	for _, sink := range b.DataSinks {
		refs = append(refs, sink.Ref())
	}
	return refs
}

// DataPlane holds the server's own settings that can change while it runs.
type DataPlane struct {
	// TrustedProxies are the networks whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix `json:"trustedProxies,omitempty"`
	// IngressOff refuses all senders and stops all pulls.
	IngressOff bool `json:"ingressOff,omitempty"`
	// Retention stands in for what a source's own leaves unset.
	Retention Retention `json:"retention,omitzero"`
}

// Retention says at what age a file loses its content, and its record too. Nil is unset.
type Retention struct {
	Content *time.Duration `json:"content,omitempty"`
	Records *time.Duration `json:"records,omitempty"`
}

// Forever is the age that no file reaches.
const Forever = duration.Longest

// RateLimit is what one replica admits in each period. Zero is no limit.
type RateLimit struct {
	Files float64       `json:"files,omitempty"`
	Bytes float64       `json:"bytes,omitempty"`
	Per   time.Duration `json:"per"`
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
	MaxFileSize int64      `json:"maxFileSize,omitempty"`
	RateLimit   *RateLimit `json:"rateLimit,omitempty"`
	// MaxErrors is the number of unacknowledged errors that stops ingress; zero means no limit.
	MaxErrors int64 `json:"maxErrors,omitempty"`
	// Retention is the source's own, without the DataPlane's default.
	Retention Retention `json:"retention,omitzero"`
	Routes    []Route   `json:"routes,omitempty"`
	Pull      *Pull     `json:"pull,omitempty"`
}

// Route sends a source's files to one sink, which need not exist yet.
type Route struct {
	Name string  `json:"name"`
	To   SinkRef `json:"to"`
	// Flow is the directory at the sink. It is never empty.
	Flow string `json:"flow"`
	// When is empty, or an expression that condition.Compile accepts.
	When string `json:"when,omitempty"`
}

// The values of SinkRef.Kind.
const (
	KindEgressSink = "EgressSink"
	KindDataSink   = "DataSink"
)

// SinkRef names a sink.
type SinkRef struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// String is the sink's name in the catalog and in logs, such as "EgressSink/archive".
func (r SinkRef) String() string { return r.Kind + "/" + r.Name }

// ParseSinkRef reads what String wrote.
func ParseSinkRef(text string) SinkRef {
	kind, name, _ := strings.Cut(text, "/")
	return SinkRef{Kind: kind, Name: name}
}

// SinksCalled returns each SinkRef.String that a person may mean by a name, with
// or without its kind and in any letter case. There is none for an unknown kind.
func SinksCalled(text string) (sinks []string) {
	typedKind, name, qualified := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "/")
	if !qualified {
		name = typedKind
	}
	for _, kind := range []string{KindEgressSink, KindDataSink} {
		if !qualified || strings.EqualFold(kind, typedKind) {
			sinks = append(sinks, SinkRef{Kind: kind, Name: name}.String())
		}
	}
	return sinks
}

// EgressSink is a directory that files are delivered to.
type EgressSink struct {
	Name         string `json:"name"`
	DropMetadata bool   `json:"dropMetadata,omitempty"`
	// Retention is the age at which a sink that the data plane runs removes a file; zero means never.
	Retention time.Duration `json:"retention,omitempty"`
	// URL and Token address the private API of a sink that runs elsewhere.
	// Without a URL, the data plane runs the sink itself.
	URL   string `json:"url,omitempty"`
	Token string `json:"token,omitempty"`
}

// Ref is how routes name the sink.
func (s EgressSink) Ref() SinkRef { return SinkRef{Kind: KindEgressSink, Name: s.Name} }
