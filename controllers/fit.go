package controllers

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/bundle/manifest"
)

// bundleLimit is the room for resources in a Secret. The rest is for the DataPlane's settings.
const bundleLimit = corev1.MaxSecretSize - 16<<10

// entry describes a resource as it is encoded in a bundle.
type entry struct {
	sum  [sha256.Size]byte
	size int
}

type entries map[manifest.ID]entry

func sourceID(s bundle.DataSource) manifest.ID {
	return manifest.ID{Kind: v1alpha1.KindDataSource, Name: s.Name}
}

func sinkID(s bundle.EgressSink) manifest.ID {
	return manifest.ID{Kind: v1alpha1.KindEgressSink, Name: s.Name}
}

func dataSinkID(s bundle.DataSink) manifest.ID {
	return manifest.ID{Kind: v1alpha1.KindDataSink, Name: s.Name}
}

func accountID(a bundle.Account) manifest.ID {
	return manifest.ID{Kind: v1alpha1.KindAccount, Name: a.Name}
}

func entriesOf(b *bundle.Bundle) entries {
	all := entries{}
	addEntries(all, b.DataSources, sourceID)
	addEntries(all, b.EgressSinks, sinkID)
	addEntries(all, b.DataSinks, dataSinkID)
	addEntries(all, b.Accounts, accountID)
	return all
}

func addEntries[T any](all entries, list []T, id func(T) manifest.ID) {
	for _, item := range list {
		text, _ := json.Marshal(item) // Encode reports any failure
		all[id(item)] = entry{sha256.Sum256(text), len(text) + len(",")}
	}
}

// fit undoes as few changes in next as keep its entries within limit, the largest
// first, and returns whose they are. Such a DataSource stays as it was published.
// Any other resource is left out, so that no credential falls back.
func fit(next, published *bundle.Bundle, limit int) map[manifest.ID]bool {
	now, before := entriesOf(next), entriesOf(published)
	fallback := func(id manifest.ID) int {
		if id.Kind == v1alpha1.KindDataSource {
			return before[id].size
		}
		return 0
	}
	var changed []manifest.ID
	size := 0
	for id, e := range now {
		if size += e.size; e != before[id] {
			changed = append(changed, id)
		}
	}
	slices.SortFunc(changed, func(x, y manifest.ID) int {
		return cmp.Or(cmp.Compare(now[y].size-before[y].size, now[x].size-before[x].size), cmp.Compare(y.Name, x.Name), cmp.Compare(y.Kind, x.Kind))
	})
	undone := map[manifest.ID]bool{}
	for _, id := range changed {
		if size > limit {
			size, undone[id] = size-now[id].size+fallback(id), true
			if id.Kind == v1alpha1.KindDataSource {
				manifest.SuspendDefaultRetention(next)
			}
		}
	}

	next.Accounts = slices.DeleteFunc(next.Accounts, func(a bundle.Account) bool { return undone[accountID(a)] })
	next.EgressSinks = slices.DeleteFunc(next.EgressSinks, func(s bundle.EgressSink) bool { return undone[sinkID(s)] })
	next.DataSinks = slices.DeleteFunc(next.DataSinks, func(s bundle.DataSink) bool { return undone[dataSinkID(s)] })
	next.DataSources = restore(next.DataSources, published.DataSources, undone, limit-size)
	return undone
}

// restore puts the undone sources back as they were published. They may grow by room bytes in all.
func restore(next, published []bundle.DataSource, undone map[manifest.ID]bool, room int) []bundle.DataSource {
	const keepAllBytes = 80
	old := map[string]bundle.DataSource{}
	for _, source := range published {
		old[source.Name] = source
	}
	var out []bundle.DataSource
	for _, source := range next {
		if previous, existed := old[source.Name]; !undone[sourceID(source)] {
			out = append(out, source)
		} else if existed {
			previous = manifest.FallBack(previous, source)
			// The store remembers a source's own ages, and goes by them once the source is deleted.
			switch {
			case reflect.DeepEqual(previous.Retention, source.Retention), reflect.DeepEqual(previous.Retention, manifest.KeepAll()):
			case room >= keepAllBytes:
				previous.Retention, room = manifest.KeepAll(), room-keepAllBytes
			default:
				previous.Retention = bundle.Retention{} // keeps every file while the default is suspended
			}
			// An alias that the source has given up may be another's by now.
			previous.Aliases = slices.DeleteFunc(slices.Clone(previous.Aliases), func(alias string) bool { return !slices.Contains(source.Aliases, alias) })
			out = append(out, previous)
		}
	}
	return out
}
