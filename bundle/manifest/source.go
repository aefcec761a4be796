package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/bundle/condition"
)

// dataSource falls back on the last good spec of a bad source, and is not usable without one.
func (c *compiler) dataSource(source *v1alpha1.DataSource) (_ bundle.DataSource, usable bool) {
	at, spec, before := specOf(v1alpha1.KindDataSource, source.Name), source.Spec, len(c.problems)
	last, known := c.lastGood[source.Name]
	out := bundle.DataSource{
		Name: source.Name, Paused: spec.Paused, Metadata: maps.Clone(spec.Metadata), MaxErrors: spec.MaxErrors,
		RateLimit: c.rateLimit(at.in("rateLimit"), spec.RateLimit),
		Retention: c.sourceRetention(at.in("retention"), spec.Retention),
	}
	if spec.MaxFileSize != nil {
		out.MaxFileSize = spec.MaxFileSize.Value()
	}
	for i, route := range spec.Routes {
		out.Routes = append(out.Routes, c.route(at.in(fmt.Sprintf("routes[%d]", i)), route, last))
	}
	c.refuseNullsOfSource(at, source)
	bad := c.failedSince(before)
	out.Pull = c.pull(at.in("pull"), source)
	switch {
	case !bad:
		out.Aliases = c.claimAliases(at, spec.Aliases)
	case known:
		out = FallBack(last, out)
		out.Aliases, out.Retention = c.claimAliases(at, last.Aliases), KeepAll()
	}
	return out, !bad || known
}

// FallBack returns a source's last good spec in place of one that cannot be
// used. A pull that differs stops, since its credentials may have been revoked.
func FallBack(last, wished bundle.DataSource) bundle.DataSource {
	if !reflect.DeepEqual(last.Pull, wished.Pull) {
		last.Pull = nil
	}
	return last
}

func (c *compiler) claimAliases(at place, aliases []string) (won []string) {
	for i, alias := range aliases {
		owner := c.aliases[alias]
		if c.exists[ID{v1alpha1.KindDataSource, alias}] {
			owner = alias
		}
		switch owner {
		case "":
			c.aliases[alias] = at.id.Name
			won = append(won, alias)
		case at.id.Name:
		default:
			c.report(at.id, fmt.Sprintf("spec.aliases[%d]", i), ReasonAliasConflict,
				fmt.Sprintf("%q already belongs to DataSource/%s, which gets the files sent to it", alias, owner))
		}
	}
	return won
}

func (c *compiler) route(at place, route v1alpha1.Route, last bundle.DataSource) bundle.Route {
	sink := ID{cmp.Or(route.To.Kind, v1alpha1.KindEgressSink), string(route.To.Name)}
	if !c.exists[sink] {
		message := fmt.Sprintf("there is no usable %s; files wait until there is", sink)
		if sink.Kind == v1alpha1.KindEgressSink && c.exists[ID{v1alpha1.KindDataSink, sink.Name}] {
			message += "; for the DataSink of that name, add kind: DataSink"
		}
		c.report(at.id, at.in("to.name").field, ReasonSinkNotFound, message)
	}
	// The operator compiles every resource at every change, and CEL would be most of that work.
	checked := slices.ContainsFunc(last.Routes, func(old bundle.Route) bool { return old.When == route.When })
	if route.When != "" && !checked {
		if _, err := condition.Compile(route.When); err != nil {
			c.refuse(at.in("when"), "%v", err)
		}
	}
	return bundle.Route{
		Name: string(route.Name), To: bundle.SinkRef{Kind: sink.Kind, Name: sink.Name},
		Flow: cmp.Or(route.Flow, at.id.Name), When: route.When,
	}
}

func (c *compiler) rateLimit(at place, spec *v1alpha1.RateLimit) *bundle.RateLimit {
	if spec == nil {
		return nil
	}
	replicas := 1.0
	if c.cluster != nil {
		replicas = float64(max(c.cluster.Replicas, 1))
	}
	out := &bundle.RateLimit{Files: float64(spec.Files) / replicas, Per: c.period(at.in("per"), spec.Per)}
	if spec.Bytes != nil {
		out.Bytes = float64(spec.Bytes.Value()) / replicas
	}
	return out
}
