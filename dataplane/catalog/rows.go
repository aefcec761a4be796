package catalog

import (
	"strings"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// The columns that Dialect.Insert fills, in the order of AppendFile and AppendDelivery.
// It also sets each delivery's state to IN_FLIGHT.
const (
	NewFileColumns     = `seq, did, data_source, stage, object, object_offset, size, account, media_type, name, annotations, metadata`
	NewDeliveryColumns = `file, route, sink, flow, due`
)

// AppendFile appends the values of NewFileColumns.
func AppendFile(row []any, f *deltafile.DeltaFile) []any {
	return append(row, int64(f.Seq), f.DID[:], f.DataSource, string(f.Stage), int64(f.Content.Object), f.Content.Offset, f.Content.Size,
		f.Account, f.MediaType, f.Name, string(f.Annotations), string(f.Metadata))
}

// AppendDelivery appends the values of NewDeliveryColumns.
func AppendDelivery(row []any, f *deltafile.DeltaFile, d *deltafile.Delivery) []any {
	return append(row, int64(f.Seq), d.Route, d.Sink, d.Flow, int64(d.Due))
}

// InsertInto returns the statement that adds so many rows, with a placeholder for each of columns.
func InsertInto(table, columns string, rows int) string {
	row := placeholders(strings.Count(columns, ",") + 1)
	return "INSERT INTO " + table + " (" + columns + ") VALUES " + row + strings.Repeat(", "+row, rows-1)
}

func placeholders(count int) string { return "(?" + strings.Repeat(", ?", count-1) + ")" }
