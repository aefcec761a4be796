package view

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/text/display"
)

// shownGroups is how many groups of errors fit a glance.
const shownGroups = 10

// Status writes a table each for sources, sinks, pulls and errors.
func Status(out io.Writer, status *api.Status, now time.Time) error {
	t := NewTable(out)
	flow := func(name string, state api.State, f *api.Flow, more ...string) {
		t.Row(append([]string{
			name, string(state), humanize.CommafWithDigits(f.FilesPerSecond, 2), display.Size(int64(f.BytesPerSecond)),
			humanize.Comma(f.Backlog), span(f.Oldest.Time, now), humanize.Comma(f.Errors),
		}, more...)...)
	}
	figures := []string{"STATE", "FILES/S", "BYTES/S", "BACKLOG", "OLDEST", "ERRORS"}
	var notes []string
	t.Row(append([]string{"SOURCE"}, figures...)...)
	for _, source := range status.Sources {
		if flow(source.Name, source.State, &source.Flow); source.Reason != "" {
			notes = append(notes, source.Name+": "+source.Reason)
		}
	}
	if len(status.Sinks) > 0 {
		t.Row()
		t.Row(append(append([]string{"SINK"}, figures...), "FREE")...)
	}
	for _, sink := range status.Sinks {
		name := sink.Kind + "/" + sink.Name
		if flow(name, sink.State, &sink.Flow, space(sink.Space)); sink.Reason != "" {
			note := name + ": " + oneLine(sink.Reason)
			if !sink.NextAttempt.IsZero() {
				note += " (next attempt in " + span(now, sink.NextAttempt.Time) + ")"
			}
			notes = append(notes, note)
		}
	}
	t.pulls(status.Sources, now)
	t.errorGroups(status.ErrorGroups, now)
	if status.Store != nil {
		notes = append(notes, "Free in the store: "+space(status.Store))
	}
	if len(notes) > 0 {
		t.Row()
	}
	for _, note := range notes {
		t.Row(note)
	}
	return t.Flush()
}

func (t *Table) pulls(sources []api.SourceStatus, now time.Time) {
	headed := false
	for _, source := range sources {
		pull := source.Pull
		if pull == nil {
			continue
		}
		if !headed {
			t.Row()
			t.Row("PULL", "LAST RUN", "FILES", "NEXT RUN", "LAST ERROR")
			headed = true
		}
		last, next := "never", "-"
		if !pull.LastRun.IsZero() {
			last = span(pull.LastRun.Time, now) + " ago"
		}
		if pull.Running {
			next = "running"
		} else if !pull.NextRun.IsZero() {
			next = "in " + span(now, pull.NextRun.Time)
		}
		t.Row(source.Name, last, humanize.Comma(pull.LastFiles), next, cmp.Or(oneLine(pull.LastError), "-"))
	}
}

func (t *Table) errorGroups(groups []api.ErrorGroup, now time.Time) {
	if len(groups) > 0 {
		t.Row()
		t.Row("ERRORS", "SINK", "OLDEST", "CAUSE")
	}
	for _, group := range groups[:min(len(groups), shownGroups)] {
		sink := "(imported)"
		if group.Sink != "" {
			sink = group.SinkKind + "/" + group.Sink
		}
		t.Row(humanize.Comma(group.Count), sink, span(group.Oldest.Time, now), group.Cause)
	}
	if len(groups) > shownGroups {
		t.Row(fmt.Sprintf("-o json shows %d more causes.", len(groups)-shownGroups))
	}
}

func space(space *api.Space) string {
	if space == nil {
		return "-"
	}
	text := display.Size(space.FreeBytes) + " of " + display.Size(space.TotalBytes)
	if space.Low {
		text += " (low)"
	}
	return text
}

// span is the time between two instants in its two largest units, such as "6h2m".
func span(from, to time.Time) string {
	const day = 24 * time.Hour
	switch d := max(to.Sub(from), 0); {
	case from.IsZero():
		return "-"
	case d >= 2*day:
		return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
	case d >= time.Hour:
		return strings.TrimSuffix(d.Truncate(time.Minute).String(), "0s")
	default:
		return d.Round(time.Second).String()
	}
}
