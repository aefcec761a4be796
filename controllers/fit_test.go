package controllers

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/bundle/manifest"
)

func drawBundle(t *rapid.T) *bundle.Bundle {
	b := &bundle.Bundle{}
	filler := func() string { return strings.Repeat("x", rapid.SampledFrom([]int{1, 50, 400}).Draw(t, "size")) }
	aliased := rapid.IntRange(0, 3).Draw(t, "aliased")
	for i, name := range []string{"a", "b", "c", "d"} {
		if rapid.Bool().Draw(t, "source") {
			source := bundle.DataSource{Name: name, Metadata: map[string]string{"k": filler()}}
			if rapid.Bool().Draw(t, "retention") {
				source.Retention.Records = new(time.Hour)
			}
			if i == aliased {
				source.Aliases = []string{"Alias"}
			}
			b.DataSources = append(b.DataSources, source)
		}
		if rapid.Bool().Draw(t, "account") {
			b.Accounts = append(b.Accounts, bundle.Account{Name: name, CertificateSubject: filler()})
		}
	}
	return b
}

func TestFitKeepsTheLimitAndBringsNothingBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit, published := rapid.IntRange(0, 2000).Draw(t, "limit"), &bundle.Bundle{}
		for range 4 {
			next := drawBundle(t)
			wished, before := entriesOf(next), entriesOf(published)
			undone := fit(next, published, limit)

			size, got := 0, entriesOf(next)
			for id, e := range got {
				size += e.size
				if _, exists := wished[id]; !exists || id.Kind == "Account" && e != wished[id] {
					t.Fatalf("%s has fallen back", id)
				}
			}
			for id, e := range wished {
				if undone[id] == (got[id] == e) || undone[id] && before[id] == e {
					t.Fatalf("%s is misreported, or was undone though it had not changed", id)
				}
			}
			aliased := slices.DeleteFunc(slices.Clone(next.DataSources), func(s bundle.DataSource) bool { return len(s.Aliases) == 0 })
			if size > limit || len(aliased) > 1 {
				t.Fatalf("%d bytes in a limit of %d, and %d sources with the one alias", size, limit, len(aliased))
			}
			published = next
		}
	})
}

func TestSourceThatOutgrowsTheBundleIsNotLeftToTheDefaultRetention(t *testing.T) {
	day, year := bundle.Retention{Records: new(24 * time.Hour)}, bundle.Retention{Records: new(365 * 24 * time.Hour)}
	for _, c := range []struct{ was, wished, want bundle.Retention }{{year, year, year}, {day, year, manifest.KeepAll()}} {
		next := &bundle.Bundle{DataSources: []bundle.DataSource{{Name: "a", Retention: c.wished, Metadata: map[string]string{"k": strings.Repeat("x", 1000)}}}}
		fit(next, &bundle.Bundle{DataSources: []bundle.DataSource{{Name: "a", Retention: c.was}}}, 500)
		if want := []bundle.DataSource{{Name: "a", Retention: c.want}}; !reflect.DeepEqual(next.DataSources, want) {
			t.Errorf("got %+v, want %+v", next.DataSources, want)
		}
	}
}
