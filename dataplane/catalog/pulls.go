package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// PullID names one data source together with the place that it pulls from.
type PullID int64

// Pull is what lasts from one run of a pull to the next.
type Pull struct {
	// Schedule is the one that gave NextRun; Trigger the last one acted on.
	Schedule, Trigger string
	// Requested is when someone asked for a run that has not begun yet.
	Requested time.Time
	// Holder names the run whose turn it is until Lease, or is zero.
	Holder int64
	Lease  time.Time
	// Used is about when a replica last had the pull configured.
	Used             time.Time
	LastRun, NextRun time.Time
	LastFiles        int64
	LastError        string
	// Progress is a hook's cursor, or what is known of a URL.
	Progress string
}

// ErrTurnLost means that another run has taken over a pull.
var ErrTurnLost = errors.New("another replica has taken over the pull")

const pullColumns = `schedule, last_trigger, requested, holder, lease, used, last_run, next_run, last_files, last_error, progress`

func pullFields(p *Pull) []any {
	return []any{
		&p.Schedule, &p.Trigger, (*microsColumn)(&p.Requested), &p.Holder, (*microsColumn)(&p.Lease), (*microsColumn)(&p.Used),
		(*microsColumn)(&p.LastRun), (*microsColumn)(&p.NextRun), &p.LastFiles, &p.LastError, &p.Progress,
	}
}

// Pulls returns every pull that the catalog knows.
func (c *Catalog) Pulls(ctx context.Context) (map[PullID]Pull, error) {
	pulls := map[PullID]Pull{}
	err := c.reader.query(ctx, `SELECT `+pullColumns+`, id FROM pulls`)(func(row *sql.Rows) error {
		var id PullID
		var pull Pull
		err := row.Scan(append(pullFields(&pull), &id)...)
		pulls[id] = pull
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the state of pulls: %w", err)
	}
	return pulls, nil
}

// ChangePull locks a pull, which it adds if need be, and stores what change makes of it.
func (tx *Tx) ChangePull(id PullID, dataSource string, change func(*Pull)) error {
	query := `SELECT ` + pullColumns + ` FROM pulls WHERE id = ?`
	if sharing := tx.catalog.sharing; sharing != nil {
		query += " " + sharing.ForUpdate
	}
	var p Pull
	_, err := tx.Exec(`INSERT INTO pulls (id, data_source) VALUES (?, ?) ON CONFLICT DO NOTHING`, int64(id), dataSource)
	if err == nil {
		err = tx.query(query, int64(id)).scan(pullFields(&p)...)
	}
	if err != nil {
		return err
	}
	before := p
	if change(&p); p == before {
		return nil
	}
	_, err = tx.Exec(`UPDATE pulls SET (`+pullColumns+`) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?`,
		p.Schedule, p.Trigger, micros(p.Requested), p.Holder, micros(p.Lease), micros(p.Used),
		micros(p.LastRun), micros(p.NextRun), p.LastFiles, p.LastError, p.Progress, int64(id))
	return err
}

// HoldPull extends holder's turn, or fails with ErrTurnLost. No other run can
// take the turn before the transaction ends.
func (tx *Tx) HoldPull(id PullID, holder int64, until time.Time) error {
	held, err := tx.Exec(`UPDATE pulls SET lease = ? WHERE id = ? AND holder = ?`, micros(until), int64(id), holder)
	if err == nil && held == 0 {
		return ErrTurnLost
	}
	return err
}

// DropPull takes one step to remove a pull that has not been used since the
// given time, and reports whether more are needed.
func (tx *Tx) DropPull(id PullID, unusedSince time.Time) (more bool, err error) {
	const step = 1000
	unused, err := tx.Exec(`UPDATE pulls SET holder = 0 WHERE id = ? AND used < ?`, int64(id), micros(unusedSince))
	if err != nil || unused == 0 {
		return false, err
	}
	dropped, err := tx.Exec(`DELETE FROM originals WHERE pull = ? AND key IN (SELECT key FROM originals WHERE pull = ? LIMIT ?)`, int64(id), int64(id), step)
	if err == nil && dropped < step {
		_, err = tx.Exec(`DELETE FROM pulls WHERE id = ?`, int64(id))
	}
	return dropped == step, err
}
