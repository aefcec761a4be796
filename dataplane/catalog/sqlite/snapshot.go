package sqlite

import (
	"context"
	"errors"
)

// Snapshot writes the state of a database at one instant to a new file, while others go on writing.
func Snapshot(ctx context.Context, from, to string) error {
	db, err := Open(from, nil)
	if err != nil {
		return err
	}
	_, err = db.Writer.ExecContext(ctx, `VACUUM INTO ?`, to)
	return errors.Join(err, db.Close())
}
