// Package view lays out records for people.
package view

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/text/display"
)

// Rows are aligned in blocks, so that a long list needs no more memory than a short one.
const blockRows = 1000

// Table aligns rows of users' text.
type Table struct {
	out  *tabwriter.Writer
	rows int
	err  error
}

// NewTable returns a table. Flush it after the last row.
func NewTable(out io.Writer) *Table { return &Table{out: tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)} }

// Row adds a row. Flush reports any failure to write it.
func (t *Table) Row(cells ...string) {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		safe[i] = display.Line(cell)
	}
	_, err := fmt.Fprintln(t.out, strings.Join(safe, "\t"))
	if t.rows++; t.rows%blockRows == 0 {
		err = cmp.Or(err, t.out.Flush())
	}
	t.err = cmp.Or(t.err, err)
}

// Flush writes what is held back.
func (t *Table) Flush() error { return cmp.Or(t.err, t.out.Flush()) }

// File adds a file's row to a list, after a heading if it is the first.
func (t *Table) File(file *api.DeltaFile) {
	if t.rows == 0 {
		t.Row("DID", "CREATED", "SOURCE", "STAGE", "SIZE", "NAME")
	}
	t.Row(file.DID, file.Created.Local().Format(time.DateTime), file.DataSource, file.Stage, display.Size(file.Size), file.Name)
}

// Record writes all that is known of a file.
func Record(out io.Writer, file *api.DeltaFile) error {
	t := NewTable(out)
	stage := file.Stage
	if file.Unrouted {
		stage += " (took no route)"
	}
	for _, field := range [][2]string{
		{"DID", file.DID},
		{"Name", file.Name},
		{"Data source", file.DataSource},
		{"Media type", file.MediaType},
		{"Size", fmt.Sprintf("%s (%d bytes)", display.Size(file.Size), file.Size)},
		{"Created", moment(file.Created)},
		{"Imported", moment(file.Imported)},
		{"Replay of", file.ReplayOf},
		{"Content deleted", moment(file.ContentDeleted)},
		{"Account", file.Account},
		{"Stage", stage},
		{"Error", oneLine(file.ErrorCause)},
		{"Acknowledged", moment(file.Acknowledged)},
		{"Reason", file.AcknowledgedReason},
	} {
		if field[1] != "" {
			t.Row(field[0]+":", field[1])
		}
	}
	t.pairs("Metadata:", file.Metadata)
	t.pairs("Annotations:", file.Annotations)
	if len(file.Deliveries) > 0 {
		t.section("Deliveries:")
		t.Row("", "ROUTE", "SINK", "STATE", "ATTEMPTS", "NEXT ATTEMPT", "LAST ERROR")
	}
	for _, d := range file.Deliveries {
		t.Row("", d.Route, d.SinkKind+"/"+d.Sink, d.State, fmt.Sprint(d.Attempts), cmp.Or(moment(d.NextAttempt), "-"), cmp.Or(oneLine(d.LastError), "-"))
	}
	return t.Flush()
}

func (t *Table) section(title string) {
	t.Row()
	t.Row(title)
}

func (t *Table) pairs(title string, pairs map[string]string) {
	if len(pairs) > 0 {
		t.section(title)
	}
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		t.Row("", key, pairs[key])
	}
}

// Outcome counts the files of an action, such as "3 files, 1 of them undelivered".
func Outcome(result *api.ActionResult) string {
	text := display.Files(result.Count)
	if result.Undelivered > 0 {
		text += fmt.Sprintf(", %s of them undelivered", humanize.Comma(int64(result.Undelivered)))
	}
	if result.Skipped > 0 {
		text += fmt.Sprintf(", leaving out %s with no content or no route", humanize.Comma(int64(result.Skipped)))
	}
	return text
}

// oneLine joins an error's cause and its details.
func oneLine(message string) string {
	return strings.ReplaceAll(strings.TrimSpace(message), "\n", " | ")
}

func moment(t api.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.RFC3339)
}
