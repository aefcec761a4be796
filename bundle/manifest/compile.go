// Package manifest is the one path from resources to a bundle. It reads
// manifest files, holds them to the CRDs as an API server would, and compiles
// typed resources, whether they come from files or from a cluster.
package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
)

// Resources are objects that have passed their CRD's defaulting and validation.
type Resources struct {
	// DataPlane may be nil.
	DataPlane   *v1alpha1.DataPlane
	DataSources []*v1alpha1.DataSource
	EgressSinks []*v1alpha1.EgressSink
	DataSinks   []*v1alpha1.DataSink
	Accounts    []*v1alpha1.Account
	// Unusable names further resources that exist but have no valid spec. Such
	// an Account admits nobody, and no alias takes such a DataSource's name.
	Unusable []ID
	// LastGood are the DataSources of the bundle in effect, for bad ones to fall back on.
	LastGood []bundle.DataSource
	// Cluster is nil for a data plane that runs alone.
	Cluster *Cluster
}

// Cluster is what the operator knows of the data plane's pods.
type Cluster struct {
	Replicas int32
	// Volumes are those of the DataPlane that may be used, by name.
	Volumes map[string]Mount
}

// Mount is a volume as the pods see it.
type Mount struct {
	Path     string
	ReadOnly bool
}

// SecretLookup returns the data of a Secret, and whether there is one to use.
type SecretLookup func(name string) (data map[string][]byte, found bool)

// Compile settles what lies between resources: aliases, references and
// credentials. It always returns a usable bundle, sorted by name, that shares
// no memory with the resources. In a conflict the older resource wins, then the
// one listed first.
func Compile(resources Resources, secrets SecretLookup) (*bundle.Bundle, []Problem) {
	c := compiler{
		secrets:     secrets,
		cluster:     resources.Cluster,
		lastGood:    map[string]bundle.DataSource{},
		exists:      map[ID]bool{},
		aliases:     map[string]string{},
		credentials: map[credential]string{},
	}
	var b bundle.Bundle
	if plane := resources.DataPlane; plane != nil {
		b.DataPlane = c.dataPlane(plane)
	}
	for _, source := range resources.LastGood {
		c.lastGood[source.Name] = source
	}
	for _, id := range resources.Unusable {
		switch id.Kind {
		case v1alpha1.KindAccount:
			b.Accounts = append(b.Accounts, bundle.Account{Name: id.Name})
		case v1alpha1.KindDataSource:
			c.exists[id] = true
			SuspendDefaultRetention(&b)
		}
	}
	for _, sink := range resources.EgressSinks {
		c.exists[ID{v1alpha1.KindEgressSink, sink.Name}] = true
		b.EgressSinks = append(b.EgressSinks, c.egressSink(sink))
	}
	for _, sink := range resources.DataSinks {
		if compiled, usable := c.dataSink(sink); usable {
			c.exists[ID{v1alpha1.KindDataSink, sink.Name}] = true
			b.DataSinks = append(b.DataSinks, compiled)
		}
	}
	for _, source := range resources.DataSources {
		c.exists[ID{v1alpha1.KindDataSource, source.Name}] = true
	}
	for _, source := range oldestFirst(resources.DataSources) {
		if compiled, usable := c.dataSource(source); usable {
			b.DataSources = append(b.DataSources, compiled)
		} else {
			SuspendDefaultRetention(&b)
		}
	}
	for _, account := range oldestFirst(resources.Accounts) {
		b.Accounts = append(b.Accounts, c.account(account))
	}
	slices.SortFunc(b.DataSources, func(x, y bundle.DataSource) int { return cmp.Compare(x.Name, y.Name) })
	slices.SortFunc(b.EgressSinks, func(x, y bundle.EgressSink) int { return cmp.Compare(x.Name, y.Name) })
	slices.SortFunc(b.DataSinks, func(x, y bundle.DataSink) int { return cmp.Compare(x.Name, y.Name) })
	slices.SortFunc(b.Accounts, func(x, y bundle.Account) int { return cmp.Compare(x.Name, y.Name) })
	return &b, c.problems
}

// Default is the configuration without manifests: a DataSource "default" that
// is routed to an EgressSink "egress-sink", if that is enabled.
func Default(sinkEnabled, dropMetadata bool) *bundle.Bundle {
	b := &bundle.Bundle{DataSources: []bundle.DataSource{{Name: "default"}}}
	if sinkEnabled {
		sink, source := bundle.EgressSink{Name: "egress-sink", DropMetadata: dropMetadata}, &b.DataSources[0]
		b.EgressSinks = []bundle.EgressSink{sink}
		source.Routes = []bundle.Route{{Name: sink.Name, To: sink.Ref(), Flow: source.Name}}
	}
	return b
}

type compiler struct {
	secrets  SecretLookup
	cluster  *Cluster
	lastGood map[string]bundle.DataSource
	// defaults is the DataPlane's retention.
	defaults bundle.Retention
	exists   map[ID]bool
	// aliases and credentials name the resource that won each.
	aliases     map[string]string
	credentials map[credential]string
	problems    []Problem
}

func (c *compiler) report(id ID, field string, reason Reason, message string) {
	c.problems = append(c.problems, Problem{Resource: id, Field: field, Reason: reason, Message: message})
}

// failedSince reports whether there is an error after the first n problems.
func (c *compiler) failedSince(n int) bool {
	return slices.ContainsFunc(c.problems[n:], func(p Problem) bool { return !p.Warning() })
}

// place is a field of a resource.
type place struct {
	id    ID
	field string
}

func specOf(kind, name string) place { return place{ID{kind, name}, "spec"} }

func (p place) in(field string) place { return place{p.id, joinField(p.field, field)} }

func (c *compiler) refuse(at place, format string, args ...any) {
	c.report(at.id, at.field, ReasonInvalid, fmt.Sprintf(format, args...))
}

// duration stops at a century, so that nobody overflows by adding to it.
func (c *compiler) duration(at place, text v1alpha1.Duration) time.Duration {
	d, err := text.Parse()
	if err != nil {
		c.refuse(at, "%v", err)
	}
	return min(d, 100*365*24*time.Hour)
}

// period is a duration above zero.
func (c *compiler) period(at place, text v1alpha1.Duration) time.Duration {
	d := c.duration(at, text)
	if d == 0 {
		c.refuse(at, "must be above zero")
	}
	return d
}

func (c *compiler) dataPlane(plane *v1alpha1.DataPlane) *bundle.DataPlane {
	at, spec := specOf(v1alpha1.KindDataPlane, plane.Name), plane.Spec
	c.defaults = c.retention(at.in("retention"), spec.Retention)
	return &bundle.DataPlane{
		TrustedProxies: c.networks(at.id, "spec.trustedProxies", spec.TrustedProxies),
		IngressOff:     spec.Ingress != nil && !*spec.Ingress, Retention: c.defaults,
	}
}

// oldestFirst counts an object without a creationTimestamp as not yet created.
func oldestFirst[T metav1.Object](objects []T) []T {
	return slices.SortedStableFunc(slices.Values(objects), func(x, y T) int {
		a, b := x.GetCreationTimestamp().Time, y.GetCreationTimestamp().Time
		if a.IsZero() != b.IsZero() {
			return b.Compare(a)
		}
		return a.Compare(b)
	})
}
