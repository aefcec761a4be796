package catalogtest

import (
	"maps"
	"strings"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// due returns the names of the files that are due, in order, and takes none.
func (f *fixture) due(sink string, after catalog.Position) string {
	f.Helper()
	var names []string
	_, err := f.catalog.Claim(f.Context(), catalog.Claim{
		Sink: sink, After: after, Now: deltafile.SeqAt(time.Now()), Limit: 100,
		Offer: func(task *deltafile.Task) (take, more bool) {
			names = append(names, task.File.Name)
			return false, task.File.Name != "stop"
		},
	})
	f.must(err)
	return strings.Join(names, " ")
}

func outbox(f *fixture) {
	one, two, three := f.file("one", "a", "b"), f.file("two", "a"), f.file("three", "a")
	f.insert(one, two, three, f.file("stop", "c"), f.file("unseen", "c"))
	postpone := func(until time.Time) {
		one.Deliveries[0].Due = deltafile.SeqAt(until)
		f.settle(one, 0, deltafile.InFlight, "try later")
	}
	postpone(time.Now().Add(time.Hour))
	notYet := f.due("a", catalog.Start)
	postpone(epoch.Add(time.Hour))
	afterTwo := catalog.PositionOf(&deltafile.Task{File: *two, Delivery: two.Deliveries[0]})
	for _, c := range []struct{ got, want string }{
		{notYet, "two three"},
		{f.due("a", catalog.Start), "two three one"},
		{f.due("a", afterTwo), "three one"},
		{f.due("b", catalog.Start), "one"},
		{f.due("c", catalog.Start), "stop"},
	} {
		if c.got != c.want {
			f.Errorf("due are %q, want %q", c.got, c.want)
		}
	}
	f.settle(two, 0, deltafile.Complete, "")
	f.settle(one, 1, deltafile.Error, "no")
	backlogs := map[string][2]int64{}
	err := f.catalog.CountBacklog(f.Context(), func(t catalog.Tally) { backlogs[t.Sink] = [2]int64{t.Count, int64(t.Oldest)} })
	want := map[string][2]int64{"a": {2, int64(one.Seq)}, "c": {2, int64(deltafile.SeqAt(epoch.Add(4 * time.Second)))}}
	if err != nil || !maps.Equal(backlogs, want) {
		f.Errorf("the backlogs are %v and %v, want %v", backlogs, err, want)
	}
}

func stages(f *fixture) {
	for _, first := range deltafile.Stages {
		for _, second := range deltafile.Stages {
			file := f.file("file", "a", "b")
			f.insert(file)
			f.settle(file, 0, first, "")
			f.settle(file, 1, second, "")
			want := deltafile.StageOf(file.Deliveries)
			if found := f.search(deltafile.Filter{Stage: want, CreatedAfter: file.Seq.Time().Add(-time.Millisecond)}); found != "file" {
				f.Errorf("%s and %s do not make %s", first, second, want)
			}
			if first != deltafile.InFlight {
				f.settle(file, 0, deltafile.InFlight, "a late outcome")
				if got := f.get(file).Deliveries[0].State; got != first {
					f.Errorf("a late outcome changed %s to %s", first, got)
				}
			}
		}
	}
}

func acknowledgements(f *fixture) {
	file := f.file("file", "a", "b")
	f.insert(file)
	acknowledge := func(at time.Time, want string) {
		f.Helper()
		f.update(func(tx *catalog.Tx) error { return tx.Acknowledge([]int64{int64(file.Seq)}, at, "seen") })
		if got := f.get(file); got.AcknowledgedReason != want || got.Acknowledged.IsZero() != (want == "") {
			f.Errorf("acknowledged at %v for %q, want %q", got.Acknowledged, got.AcknowledgedReason, want)
		}
	}
	afterErrors := epoch.Add(2 * time.Hour)
	acknowledge(afterErrors, "")
	f.settle(file, 0, deltafile.Error, "no")
	acknowledge(epoch, "")
	acknowledge(afterErrors, "seen")
	f.settle(file, 1, deltafile.Error, "no")
	acknowledge(epoch, "")
}
