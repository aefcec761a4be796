package postgres

import (
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// maxStatementBytes bounds the memory of one statement, here and on the server.
const maxStatementBytes = 4 << 20

const insert = `WITH queued AS (
		INSERT INTO deliveries (state, file, due, route, sink, flow)
		SELECT 'IN_FLIGHT', * FROM unnest(?::bigint[], ?::bigint[], ?::text[], ?::text[], ?::text[])
	)
	INSERT INTO files (seq, object, object_offset, size, did, data_source, stage, account, media_type, name, annotations, metadata)
	SELECT * FROM unnest(?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bytea[],
		?::text[], ?::text[], ?::text[], ?::text[], ?::text[], ?::text[], ?::text[])`

func (dialect) Insert(tx *catalog.Tx, files []*deltafile.DeltaFile) error {
	for len(files) > 0 {
		count := 0
		for bytes := 0; count < len(files) && bytes < maxStatementBytes; count++ {
			bytes += files[count].Weight()
		}
		if _, err := tx.Exec(insert, columns(files[:count])...); err != nil {
			return err
		}
		files = files[count:]
	}
	return nil
}

// columns turns rows into one array per column, in the order of insert.
func columns(files []*deltafile.DeltaFile) []any {
	type file = *deltafile.DeltaFile
	var seqs, dues []int64
	var routes, sinks, flows []string
	for _, f := range files {
		for _, d := range f.Deliveries {
			seqs, dues = append(seqs, int64(f.Seq)), append(dues, int64(d.Due))
			routes, sinks, flows = append(routes, d.Route), append(sinks, d.Sink), append(flows, d.Flow)
		}
	}
	return []any{
		seqs, dues, routes, sinks, flows,
		column(files, func(f file) int64 { return int64(f.Seq) }),
		column(files, func(f file) int64 { return int64(f.Content.Object) }),
		column(files, func(f file) int64 { return f.Content.Offset }),
		column(files, func(f file) int64 { return f.Content.Size }),
		column(files, func(f file) []byte { return f.DID[:] }),
		column(files, func(f file) string { return f.DataSource }),
		column(files, func(f file) string { return string(f.Stage) }),
		column(files, func(f file) string { return f.Account }),
		column(files, func(f file) string { return f.MediaType }),
		column(files, func(f file) string { return f.Name }),
		column(files, func(f file) string { return string(f.Annotations) }),
		column(files, func(f file) string { return string(f.Metadata) }),
	}
}

func column[T any](files []*deltafile.DeltaFile, value func(*deltafile.DeltaFile) T) []T {
	values := make([]T, len(files))
	for i, file := range files {
		values[i] = value(file)
	}
	return values
}
