package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
)

// Load validates and compiles files as one configuration. The bundle has what
// can be used of it; the problems are in order of file and line.
func Load(files []File) (*bundle.Bundle, []Problem) {
	return new(loader).load(files)
}

// loader remembers one load for the next, so that a mistake deletes nothing.
type loader struct {
	previous resourceSet
	last     bundle.Bundle
}

// resourceSet holds resources in the order in which they were first added.
type resourceSet struct {
	list []*resource
	byID map[ID]*resource
}

func (s *resourceSet) add(r *resource) {
	if s.byID == nil {
		s.byID = map[ID]*resource{}
	}
	s.list, s.byID[r.id] = append(s.list, r), r
}

func (l *loader) load(files []File) (*bundle.Bundle, []Problem) {
	var current resourceSet
	var problems []Problem
	// A doubtful file may still hold resources that were not recognised in it.
	doubtful := map[string]bool{}
	for _, file := range files {
		found, certain := current.addFile(file)
		problems, doubtful[file.Name] = append(problems, found...), !certain
	}
	anyDoubt := slices.Contains(slices.Collect(maps.Values(doubtful)), true)
	current = l.withFallbacks(current, doubtful, anyDoubt)

	resources := current.resources()
	resources.LastGood = l.last.DataSources
	b, found := Compile(resources, current.secret)
	if anyDoubt {
		SuspendDefaultRetention(b)
	}
	// Of a bad DataPlane only the switch is kept, since the rest grants trust or deletes.
	badPlane := slices.Contains(resources.Unusable, ID{v1alpha1.KindDataPlane, v1alpha1.DataPlaneName})
	if badPlane && l.last.DataPlane != nil && l.last.DataPlane.IngressOff {
		b.DataPlane = &bundle.DataPlane{IngressOff: true}
	}
	for _, p := range found {
		problems = append(problems, current.byID[p.Resource].locate(p))
	}
	slices.SortStableFunc(problems, func(x, y Problem) int {
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line))
	})

	for _, r := range current.list {
		// Only specs that may be fallen back on are worth their memory.
		r.node, r.dataPlane, r.dataSink, r.account, r.secret = nil, nil, nil, nil, nil
		// The mistake that calls for one may be in a longer retention.
		if r.dataSource != nil {
			r.dataSource.Spec.Retention = v1alpha1.Retention{Content: v1alpha1.Forever, Records: v1alpha1.Forever}
		}
		if r.egressSink != nil {
			r.egressSink.Spec.Retention = v1alpha1.Forever
		}
	}
	l.previous, l.last = current, *b
	return b, slices.Compact(problems)
}

// addFile also reports whether it is certain which resources the file holds.
func (s *resourceSet) addFile(file File) (problems []Problem, certain bool) {
	documents, err := parse(file)
	if err != nil {
		p := Problem{File: file.Name, Reason: ReasonUnreadable, Message: err.Error()}
		if syntax, ok := errors.AsType[*syntaxError](err); ok {
			p.Line = syntax.line
		}
		return []Problem{p}, false
	}
	certain = true
	for _, doc := range documents {
		r, found := decode(file.Name, doc)
		problems = append(problems, found...)
		if slices.ContainsFunc(found, func(p Problem) bool { return obscuresIdentity(doc, r.id, p) }) {
			certain = false
		}
		first := s.byID[r.id]
		switch {
		case first == nil:
			s.add(r)
		case r.id.Name != "":
			first.content = content{}
			problems = append(problems, r.locate(Problem{
				Field: "metadata.name", Reason: ReasonDuplicate,
				Message: fmt.Sprintf("is also defined at %s; neither is used", first.locate(Problem{Field: "metadata.name"}).place()),
			}))
		}
	}
	return problems, certain
}

// obscuresIdentity reports whether, given p, the document could be any of our resources.
func obscuresIdentity(doc document, id ID, p Problem) bool {
	if slices.Contains(kinds, id.Kind) {
		return id.Name == "" || p.Field == "metadata.name"
	}
	return id.Kind == "" || doc.object["apiVersion"] == v1alpha1.GroupVersion.String()
}

// withFallbacks gives each bad resource what is remembered of it, and keeps
// those that have gone missing from a doubtful file or directory.
func (l *loader) withFallbacks(current resourceSet, doubtful map[string]bool, anyDoubt bool) resourceSet {
	var missing bool
	for _, old := range l.previous.list {
		r := current.byID[old.id]
		// An Account may have moved to any doubtful file, and its bare name grants nothing.
		held := doubtful[old.file] || doubtful[filepath.Dir(old.file)] || (anyDoubt && old.id.Kind == v1alpha1.KindAccount)
		switch {
		case r == nil && held:
			current.add(old)
			missing = true
		case r != nil && r.dataSource == nil && r.egressSink == nil:
			r.dataSource, r.egressSink = old.dataSource, old.egressSink
		}
	}
	if missing {
		// Order settles conflicts, and a broken file must not lose those that it had won.
		slices.SortStableFunc(current.list, l.previous.order())
	}
	return current
}

// order compares resources by their place in s, with strangers last.
func (s *resourceSet) order() func(x, y *resource) int {
	rank := map[ID]int{}
	for i, r := range s.list {
		rank[r.id] = i - len(s.list)
	}
	return func(x, y *resource) int { return cmp.Compare(rank[x.id], rank[y.id]) }
}

func (s *resourceSet) resources() Resources {
	var out Resources
	for _, r := range s.list {
		switch {
		case r.dataPlane != nil:
			out.DataPlane = r.dataPlane
		case r.dataSource != nil:
			out.DataSources = append(out.DataSources, r.dataSource)
		case r.egressSink != nil:
			out.EgressSinks = append(out.EgressSinks, r.egressSink)
		case r.dataSink != nil:
			out.DataSinks = append(out.DataSinks, r.dataSink)
		case r.account != nil:
			out.Accounts = append(out.Accounts, r.account)
		case r.secret == nil:
			out.Unusable = append(out.Unusable, r.id)
		}
	}
	return out
}

func (s *resourceSet) secret(name string) (map[string][]byte, bool) {
	if r := s.byID[ID{kindSecret, name}]; r != nil {
		return r.secret, r.secret != nil
	}
	return nil, false
}
