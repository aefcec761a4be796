package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	// maxValuesRows is where one statement of VALUES becomes dearer than the two of COPY.
	maxValuesRows = 32
	// copyStep is how many files the server has to take within catalog.WritePatience.
	copyStep = 10_000

	deliveryColumns = catalog.NewDeliveryColumns + ", state"
)

func appendDelivery(row []any, f *deltafile.DeltaFile, d *deltafile.Delivery) []any {
	return append(catalog.AppendDelivery(row, f, d), string(deltafile.InFlight))
}

func (dialect) Insert(tx *catalog.Tx, files []*deltafile.DeltaFile) error {
	for step := range slices.Chunk(files, copyStep) {
		rows, insert := len(step), insertValues
		for _, f := range step {
			rows += len(f.Deliveries)
		}
		if rows > maxValuesRows {
			insert = copyRows
		}
		err := tx.Raw(func(ctx context.Context, driverConn any) error { return insert(ctx, pgxConn(driverConn), step) })
		if err != nil {
			return err
		}
	}
	return nil
}

func insertValues(ctx context.Context, conn *pgx.Conn, files []*deltafile.DeltaFile) error {
	// The statement changes with the number of rows, so asking for its types first would not pay.
	args, queued := []any{pgx.QueryExecModeExec}, 0
	for _, f := range files {
		for i := range f.Deliveries {
			args, queued = appendDelivery(args, f, &f.Deliveries[i]), queued+1
		}
	}
	for _, f := range files {
		args = catalog.AppendFile(args, f)
	}
	statement := catalog.InsertInto("files", catalog.NewFileColumns, len(files))
	if queued > 0 {
		statement = "WITH queued AS (" + catalog.InsertInto("deliveries", deliveryColumns, queued) + ") " + statement
	}
	_, err := conn.Exec(ctx, rebind(statement), args...)
	return err
}

func copyRows(ctx context.Context, conn *pgx.Conn, files []*deltafile.DeltaFile) error {
	var row []any // pgx is done with one before it asks for the next
	_, err := conn.CopyFrom(ctx, pgx.Identifier{"files"}, strings.Split(catalog.NewFileColumns, ", "), pgx.CopyFromSlice(len(files), func(i int) ([]any, error) {
		row = catalog.AppendFile(row[:0], files[i])
		return row, nil
	}))
	if err != nil {
		return err
	}
	route := 0
	_, err = conn.CopyFrom(ctx, pgx.Identifier{"deliveries"}, strings.Split(deliveryColumns, ", "), pgx.CopyFromFunc(func() ([]any, error) {
		for len(files) > 0 && route == len(files[0].Deliveries) {
			files, route = files[1:], 0
		}
		if len(files) == 0 {
			return nil, nil
		}
		row, route = appendDelivery(row[:0], files[0], &files[0].Deliveries[route]), route+1
		return row, nil
	}))
	return err
}
