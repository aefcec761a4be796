// Package manifest is the one path from resources to a bundle. It reads
// manifest files, holds them to the CRDs as an API server would, and compiles
// typed resources, whether they come from files or from a cluster.
package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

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
	Accounts    []*v1alpha1.Account
	// Unusable names further resources that exist but have no valid spec. Such
	// an Account admits nobody, and no alias takes such a DataSource's name.
	Unusable []ID
}

// SecretLookup returns the data of a Secret, and whether there is one to use.
type SecretLookup func(name string) (data map[string][]byte, found bool)

// Compile settles what lies between resources: aliases, references and
// credentials. It always returns a usable bundle, sorted by name, that shares
// no memory with its input. In a conflict the older resource wins, then the
// one listed first.
func Compile(resources Resources, secrets SecretLookup) (*bundle.Bundle, []Problem) {
	c := compiler{
		secrets:     secrets,
		exists:      map[ID]bool{},
		aliases:     map[string]string{},
		credentials: map[credential]string{},
	}
	var b bundle.Bundle
	if plane := resources.DataPlane; plane != nil {
		id := ID{v1alpha1.KindDataPlane, plane.Name}
		b.DataPlane = &bundle.DataPlane{TrustedProxies: c.networks(id, "spec.trustedProxies", plane.Spec.TrustedProxies)}
	}
	for _, id := range resources.Unusable {
		switch id.Kind {
		case v1alpha1.KindAccount:
			b.Accounts = append(b.Accounts, bundle.Account{Name: id.Name})
		case v1alpha1.KindDataSource:
			c.exists[id] = true
		}
	}
	for _, sink := range resources.EgressSinks {
		c.exists[ID{v1alpha1.KindEgressSink, sink.Name}] = true
		b.EgressSinks = append(b.EgressSinks, bundle.EgressSink{Name: sink.Name, DropMetadata: sink.Spec.DropMetadata})
	}
	for _, source := range resources.DataSources {
		c.exists[ID{v1alpha1.KindDataSource, source.Name}] = true
	}
	for _, source := range oldestFirst(resources.DataSources) {
		b.DataSources = append(b.DataSources, c.dataSource(source))
	}
	for _, account := range oldestFirst(resources.Accounts) {
		b.Accounts = append(b.Accounts, c.account(account))
	}
	slices.SortFunc(b.DataSources, func(x, y bundle.DataSource) int { return cmp.Compare(x.Name, y.Name) })
	slices.SortFunc(b.EgressSinks, func(x, y bundle.EgressSink) int { return cmp.Compare(x.Name, y.Name) })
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
	secrets SecretLookup
	exists  map[ID]bool
	// aliases and credentials name the resource that won each.
	aliases     map[string]string
	credentials map[credential]string
	problems    []Problem
}

func (c *compiler) report(id ID, field string, reason Reason, message string) {
	c.problems = append(c.problems, Problem{Resource: id, Field: field, Reason: reason, Message: message})
}

func (c *compiler) dataSource(source *v1alpha1.DataSource) bundle.DataSource {
	id, spec := ID{v1alpha1.KindDataSource, source.Name}, source.Spec
	out := bundle.DataSource{Name: source.Name, Paused: spec.Paused, Metadata: maps.Clone(spec.Metadata)}
	if spec.MaxFileSize != nil {
		out.MaxFileSize = spec.MaxFileSize.Value()
	}
	for i, alias := range spec.Aliases {
		owner := c.aliases[alias]
		if c.exists[ID{v1alpha1.KindDataSource, alias}] {
			owner = alias
		}
		switch owner {
		case "":
			c.aliases[alias] = source.Name
			out.Aliases = append(out.Aliases, alias)
		case source.Name:
		default:
			c.report(id, fmt.Sprintf("spec.aliases[%d]", i), ReasonAliasConflict,
				fmt.Sprintf("%q already belongs to DataSource/%s, which gets the files sent to it", alias, owner))
		}
	}
	for i, route := range spec.Routes {
		sink := ID{cmp.Or(route.To.Kind, v1alpha1.KindEgressSink), string(route.To.Name)}
		if !c.exists[sink] {
			c.report(id, fmt.Sprintf("spec.routes[%d].to.name", i), ReasonSinkNotFound,
				fmt.Sprintf("there is no usable %s; files wait until there is", sink))
		}
		out.Routes = append(out.Routes, bundle.Route{
			Name: string(route.Name),
			To:   bundle.SinkRef{Kind: sink.Kind, Name: sink.Name},
			Flow: cmp.Or(route.Flow, source.Name),
		})
	}
	return out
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
