package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
)

// Receipt is the answer that was given to a request with an Idempotency-Key.
type Receipt struct {
	// Key is a hash of the sender's key and its scope.
	Key []byte
	// Fingerprint is a hash of what the request held.
	Fingerprint []byte
	DIDs        []uuid.UUID
	Expires     time.Time
}

const receiptQuery = `SELECT fingerprint, dids, expires FROM receipts WHERE key = ? AND expires > ?`

// Receipt returns the receipt for key that is still valid at now, or nil.
func (c *Catalog) Receipt(ctx context.Context, key []byte, now time.Time) (*Receipt, error) {
	return scanReceipt(c.reader.query(ctx, receiptQuery, key, micros(now)), key)
}

func scanReceipt(row result, key []byte) (*Receipt, error) {
	receipt := &Receipt{Key: key}
	var dids []byte
	if err := row.scan(&receipt.Fingerprint, &dids, (*microsColumn)(&receipt.Expires)); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("look up the idempotency key: %w", err)
	}
	for did := range slices.Chunk(dids, len(uuid.UUID{})) {
		receipt.DIDs = append(receipt.DIDs, uuid.UUID(did))
	}
	return receipt, nil
}

// KeepReceipt stores receipt and returns nil, unless its key has one that is
// still valid at now: then it changes nothing and returns that one.
func (tx *Tx) KeepReceipt(receipt *Receipt, now time.Time) (*Receipt, error) {
	dids := make([]byte, 0, len(receipt.DIDs)*len(uuid.UUID{}))
	for _, did := range receipt.DIDs {
		dids = append(dids, did[:]...)
	}
	kept, err := tx.Exec(`INSERT INTO receipts (key, expires, fingerprint, dids) VALUES (?, ?, ?, ?)
		ON CONFLICT (key) DO UPDATE SET expires = excluded.expires, fingerprint = excluded.fingerprint, dids = excluded.dids
		WHERE receipts.expires <= ?`, receipt.Key, micros(receipt.Expires), receipt.Fingerprint, dids, micros(now))
	if err != nil {
		return nil, fmt.Errorf("store the idempotency key: %w", err)
	}
	if kept > 0 {
		return nil, nil
	}
	return scanReceipt(tx.query(receiptQuery, receipt.Key, micros(now)), receipt.Key)
}

// DropReceipts deletes up to limit receipts that have expired by now, and returns how many.
// It checks each again, unindexed, since a replica may have just reused its key.
func (tx *Tx) DropReceipts(now time.Time, limit int) (int64, error) {
	return tx.Exec(`DELETE FROM receipts WHERE expires + 0 <= ? AND key IN (SELECT key FROM receipts WHERE expires <= ? LIMIT ?)`,
		micros(now), micros(now), limit)
}
