package manifest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
)

const day = 24 * time.Hour

func sinkRetention(age string) (*bundle.Bundle, []Problem) {
	return loadText(doc("EgressSink", "s", fmt.Sprintf("retention: %q", age)))
}

func TestAgesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"72h": 3 * day, "7d": 7 * day, "7D": 7 * day, "1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour, "2w": 14 * day, "72h0m0s": 3 * day,
		"90m": 90 * time.Minute, "0.0000000001s": 1, "forever": 0, "Forever": 0, "99999999999999999999d": 0,
	} {
		b, problems := sinkRetention(text)
		equal(t, problems, nil)
		equal(t, b.EgressSinks[0].Retention, want)
	}
	for _, typo := range []string{"", "7", "0", "0s", "0d0h", "-7d", "6M", "6mo", "1y", "7 d", "7days", "7dd", "12h1d", "1d12", "1,5d", "1e3d", "5ms", "never", "7d\n"} {
		b, problems := sinkRetention(typo)
		equal(t, b.EgressSinks, nil)
		contains(t, fmt.Sprint(problems), "must be forever, or a duration above zero")
	}
}

func TestSchemaAndFlagAgreeOnAges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`([019]{1,2}([.][05])?(w|d|h|m|s|ms|D|M|y)?){1,3}`).Draw(t, "age")
		_, err := v1alpha1.Age(text).Parse()
		var set resourceSet
		problems, _ := set.addFile(File{Data: []byte(doc("EgressSink", "s", fmt.Sprintf("retention: %q", text)))})
		if (err == nil) != (len(problems) == 0) {
			t.Fatalf("Parse says %v, and the schema says %v", err, problems)
		}
	})
}

func TestDefaultForRecordsDoesNotCutContentShort(t *testing.T) {
	b := mustLoad(t, doc("DataPlane", "default", "retention: {content: 1d, records: 7d}")+
		doc("DataSource", "a", "retention: {content: forever}")+doc("DataSource", "b", "retention: {content: 2d}"))
	equal(t, b.DataPlane.Retention, bundle.Retention{Content: new(day), Records: new(7 * day)})
	equal(t, b.DataSources, []bundle.DataSource{{Name: "a", Retention: KeepAll()}, {Name: "b", Retention: bundle.Retention{Content: new(2 * day)}}})
}

func TestNoMistakeDeletesAFile(t *testing.T) {
	plane := doc("DataPlane", "default", "ingress: off, retention: {records: 1d}")
	good := doc("DataSource", "a", "retention: {records: 7d}") + doc("EgressSink", "s", "retention: 7d")
	typo := strings.ReplaceAll(good, "7d", "70 days")

	w := watch(t, map[string]string{"plane.yaml": plane, "m.yaml": good})
	w.write("m.yaml", typo)
	equal(t, w.settle().DataSources[0].Retention, KeepAll())
	equal(t, w.bundle.EgressSinks[0].Retention, 0)
	equal(t, w.bundle.DataPlane.Retention.Records, new(day))
	w.write("plane.yaml", strings.ReplaceAll(plane, "1d", "1y"))
	equal(t, w.settle().DataPlane, &bundle.DataPlane{IngressOff: true})

	// After a restart there is no last good spec to keep the default away.
	for _, bad := range []string{typo, doc("DataSorce", "a", ""), doc("DataSource", "a", "retention: {content: 7d, records: 2d}"), "{"} {
		b, _ := Load([]File{{Name: "plane.yaml", Data: []byte(plane)}, {Name: "m.yaml", Data: []byte(bad)}})
		equal(t, b, &bundle.Bundle{DataPlane: &bundle.DataPlane{IngressOff: true}})
	}
}
