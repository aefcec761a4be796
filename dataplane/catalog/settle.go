package catalog

import (
	"fmt"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Settle stores the tasks' deliveries as they now are, ends their leases, and
// gives their files the stages that follow. A delivery that is no longer
// waiting stays as it is.
func (tx *Tx) Settle(tasks []*deltafile.Task) error {
	if err := tx.settle(tasks); err != nil {
		return fmt.Errorf("record the outcome of deliveries: %w", err)
	}
	return nil
}

func (tx *Tx) settle(tasks []*deltafile.Task) error {
	var all, ended, failed []int64
	for _, task := range tasks {
		all = append(all, int64(task.File.Seq))
		if task.Delivery.State != deltafile.InFlight {
			ended = append(ended, int64(task.File.Seq))
		}
		if task.Delivery.State == deltafile.Error {
			failed = append(failed, int64(task.File.Seq))
		}
	}
	// Two replicas that end two routes of one file must not each see the other's as
	// waiting. Locking files before deliveries also keeps clear of resume and cancel.
	if err := tx.lockFiles(all...); err != nil {
		return err
	}

	// A batch mostly shares one outcome, which is then one statement.
	dialect := tx.catalog.db.Dialect
	for d, seqs := range groupTasks(tasks, outcomeOf) {
		among, argument := dialect.In("file", seqs)
		_, err := tx.Exec(`UPDATE deliveries SET state = ?, due = coalesce(nullif(?, CAST(0 AS BIGINT)), due), lease = 0,
			attempts = ?, failing_since = ?, modified = ?, last_error = ? WHERE route = ? AND state = 'IN_FLIGHT' AND `+among,
			string(d.State), int64(d.Due), d.Attempts, micros(d.FailingSince), micros(d.Modified), d.LastError, d.Route, argument)
		if err != nil {
			return err
		}
	}

	if err := tx.restage(ended); err != nil || len(failed) == 0 {
		return err
	}
	// An acknowledgement covers only the errors that came before it.
	among, argument := dialect.In("seq", failed)
	_, err := tx.Exec(`UPDATE files SET acknowledged = 0, reason = '' WHERE `+among, argument)
	return err
}

// restage is deltafile.StageOf in SQL, for files that are locked.
func (tx *Tx) restage(files []int64) error {
	if len(files) == 0 {
		return nil
	}
	among, argument := tx.catalog.db.Dialect.In("seq", files)
	_, err := tx.Exec(`UPDATE files SET stage = (
		SELECT CASE min(CASE state WHEN 'ERROR' THEN 1 WHEN 'IN_FLIGHT' THEN 2 WHEN 'CANCELLED' THEN 3 END)
			WHEN 1 THEN 'ERROR' WHEN 2 THEN 'IN_FLIGHT' WHEN 3 THEN 'CANCELLED' ELSE 'COMPLETE' END
		FROM deliveries WHERE file = files.seq) WHERE `+among, argument)
	return err
}

// outcomeOf leaves out a Due that is still the file's own Seq, which no two tasks share.
func outcomeOf(task *deltafile.Task) deltafile.Delivery {
	outcome := task.Delivery
	if outcome.Due == task.File.Seq {
		outcome.Due = 0
	}
	return outcome
}
