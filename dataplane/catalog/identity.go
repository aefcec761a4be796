package catalog

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Role says whether a catalog may serve. Of the copies that a migration makes, at most one may.
type Role string

// The roles.
const (
	Serving   Role = "serving"
	Receiving Role = "receiving"
	Retired   Role = "retired"
)

// Identity ties a catalog to its content store. It is zero in a new catalog.
type Identity struct {
	ID   string
	Role Role
	// Migration names the run that made this catalog a copy, or retired it.
	Migration string
}

// Identity returns the catalog's identity.
func (c *Catalog) Identity(ctx context.Context) (identity Identity, err error) {
	err = c.reader.query(ctx, `SELECT identity, role, migration FROM identity`).scan(&identity.ID, &identity.Role, &identity.Migration)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return identity, err
}

// OfferIdentity gives the catalog an identity, unless it has one.
func (tx *Tx) OfferIdentity(identity Identity) error {
	if err := tx.lock(lockIdentity); err != nil {
		return err
	}
	_, err := tx.Exec(`INSERT INTO identity (identity, role) SELECT ?, ? WHERE NOT EXISTS (SELECT 1 FROM identity)`, identity.ID, string(identity.Role))
	return err
}

// SetRole changes the catalog's role.
func (tx *Tx) SetRole(role Role, migration string) error {
	_, err := tx.Exec(`UPDATE identity SET role = ?, migration = ?`, string(role), migration)
	return err
}

// ReserveObjects returns the first of count ids that no replica has been given.
// They keep up with the time, so that a catalog restored from a backup does not
// hand out again what it has forgotten.
func (tx *Tx) ReserveObjects(count int64) (deltafile.ObjectID, error) {
	now := int64(deltafile.SeqAt(tx.Now))
	var end int64
	err := tx.query(`UPDATE identity SET next_object = CASE WHEN next_object > ? THEN next_object ELSE ? END + ? RETURNING next_object`,
		now, now, count).scan(&end)
	return deltafile.ObjectID(end - count), err
}

// ClaimSweep reports whether it is this replica's turn to tidy up, which comes
// to one of them once in each interval.
func (tx *Tx) ClaimSweep(interval time.Duration) (bool, error) {
	claimed, err := tx.Exec(`UPDATE identity SET swept = ? WHERE swept NOT BETWEEN ? AND ?`,
		micros(tx.Now), micros(tx.Now.Add(-interval)), micros(tx.Now.Add(interval)))
	return claimed > 0, err
}
