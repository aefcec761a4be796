package catalogtest

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// search returns the names of the files that match, oldest first.
func (f *fixture) search(filter deltafile.Filter) string {
	f.Helper()
	files, _, err := f.catalog.Search(f.Context(), catalog.Query{Filter: filter, OldestFirst: true, Limit: 100})
	f.must(err)
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	return strings.Join(names, " ")
}

func filters(f *fixture) {
	type pairs = map[string]string
	a, b, c, d := f.file("a.csv", "x", "z"), f.file("dir/é.CSV", "y"), f.file("r[1]%_.txt"), f.file("imported")
	a.Metadata, b.Metadata = deltafile.NewPairs(pairs{"env": "prod", "n": "1"}), deltafile.NewPairs(pairs{"env": "production"})
	a.Seq += 500 * deltafile.SeqTick // half a millisecond that is never shown
	b.DataSource, d.Stage, d.Imported, d.Acknowledged = "logs", deltafile.Error, epoch, epoch
	f.insert(a, b, c)
	f.settle(a, 0, deltafile.Error, "HTTP 400: Bad 100%\nthe reply")
	f.update(func(tx *catalog.Tx) error {
		_, err := tx.InsertImported(*d, &deltafile.Import{Record: []byte("{}"), ErrorCause: "HTTP 503\nÜberlastet"})
		return err
	})
	f.update(func(tx *catalog.Tx) error { return tx.SetAnnotations(c, deltafile.NewPairs(pairs{"env": "prod"})) })

	type filter = deltafile.Filter
	for _, test := range []struct {
		filter filter
		want   string
	}{
		{filter{}, "a.csv dir/é.CSV r[1]%_.txt imported"},
		{filter{DIDs: []uuid.UUID{b.DID, a.DID, uuid.New()}}, "a.csv dir/é.CSV"},
		{filter{DIDs: []uuid.UUID{}}, ""},
		{filter{DataSources: []string{"logs", "none"}}, "dir/é.CSV"},
		{filter{DataSources: []string{}}, ""},
		{filter{Scope: deltafile.Scope{"logs"}}, "dir/é.CSV"},
		{filter{Scope: deltafile.Scope{"logs"}, DataSources: []string{"orders"}}, ""},
		{filter{Scope: deltafile.Scope{"logs"}, DIDs: []uuid.UUID{a.DID}}, ""},
		{filter{CreatedAfter: epoch.Add(time.Second), CreatedBefore: epoch.Add(3 * time.Second)}, "dir/é.CSV"},
		{filter{CreatedBefore: epoch.Add(time.Second + time.Microsecond)}, "a.csv"},
		{filter{CreatedAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}, ""},
		{filter{Name: "*.csv"}, "a.csv"},
		{filter{Name: "dir/?.*"}, "dir/é.CSV"},
		{filter{Name: "[!a-h]*"}, "r[1]%_.txt imported"},
		{filter{Name: "r[1]%_.txt"}, "r[1]%_.txt"},
		{filter{Name: "%"}, ""},
		{filter{Name: "a.csv' OR '1'='1"}, ""},
		{filter{Stage: deltafile.Error}, "a.csv imported"},
		{filter{Stage: deltafile.InFlight}, "dir/é.CSV"},
		{filter{Sinks: []string{"y"}}, "dir/é.CSV"},
		{filter{Sinks: []string{"z"}, Stage: deltafile.InFlight}, "a.csv"},
		{filter{Sinks: []string{"z"}, Stage: deltafile.Error}, ""},
		{filter{Sinks: []string{"z"}, ErrorCause: "http"}, ""},
		{filter{Sinks: []string{"x", "y"}, Stage: deltafile.Error}, "a.csv"},
		{filter{ErrorCause: "http"}, "a.csv imported"},
		{filter{ErrorCause: "üBER"}, "imported"},
		{filter{ErrorCause: "%"}, "a.csv"},
		{filter{ExactCause: new("HTTP 400: Bad 100%")}, "a.csv"},
		{filter{ExactCause: new("HTTP 400: Bad 100%"), Sinks: []string{"z"}}, ""},
		{filter{ExactCause: new("HTTP 400")}, ""},
		{filter{ExactCause: new("the reply")}, ""},
		{filter{ExactCause: new("HTTP 503")}, "imported"},
		{filter{ExactCause: new("http 503")}, ""},
		{filter{ExactCause: new("")}, ""},
		{filter{Imported: new(true)}, "imported"},
		{filter{Imported: new(false), Stage: deltafile.Error}, "a.csv"},
		{filter{Acknowledged: new(true)}, "imported"},
		{filter{Acknowledged: new(false), Stage: deltafile.Error}, "a.csv"},
		{filter{Metadata: pairs{"env": "prod"}}, "a.csv"},
		{filter{Metadata: pairs{"env": "prod", "n": "2"}}, ""},
		{filter{Annotations: pairs{"env": "prod"}}, "r[1]%_.txt"},
	} {
		if got := f.search(test.filter); got != test.want {
			f.Errorf("%+v\n\tfinds %q, want %q", test.filter, got, test.want)
		}
	}
}

func paging(f *fixture) {
	var files []*deltafile.DeltaFile
	var want []string
	for i := range 21 {
		file := f.file(strconv.Itoa(i))
		if i < 8 { // enough to end pages early
			file.Metadata = deltafile.NewPairs(map[string]string{"k": strings.Repeat("v", 1<<20)})
		}
		files, want = append(files, file), append(want, file.Name)
	}
	f.insert(files...)
	for _, oldestFirst := range []bool{true, false} {
		var got []string
		query := catalog.Query{Filter: deltafile.Filter{CreatedAfter: epoch}, OldestFirst: oldestFirst, Limit: 7}
		for more := true; more; {
			var page []*deltafile.DeltaFile
			var err error
			page, more, err = f.catalog.Search(f.Context(), query)
			if err != nil || len(page) == 0 || len(page) > query.Limit {
				f.Fatalf("a page has %d files, %v", len(page), err)
			}
			for _, file := range page {
				got, query.After = append(got, file.Name), &file.Seq
			}
		}
		if !slices.Equal(got, want) {
			f.Errorf("got %v, want %v", got, want)
		}
		slices.Reverse(want)
	}
}
