package catalog

import (
	"bytes"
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

// ErrKeyTaken means that a key has a valid receipt already.
var ErrKeyTaken = errors.New("the idempotency key is in use")

// receiptStep is the most receipts in one statement.
const receiptStep = 64

// Receipts returns, by key, the receipts for keys that are still valid at now.
func (c *Catalog) Receipts(ctx context.Context, keys [][]byte, now time.Time) (map[string]*Receipt, error) {
	found := map[string]*Receipt{}
	for step := range slices.Chunk(keys, receiptStep) {
		where := &conditions{}
		addIn(where, "key", step, func(key []byte) any { return key })
		err := c.reader.queryOnce(ctx, `SELECT key, fingerprint, dids, expires FROM receipts WHERE `+where.String(), where.args...)(func(row *sql.Rows) error {
			receipt := &Receipt{}
			var dids []byte
			if err := row.Scan(&receipt.Key, &receipt.Fingerprint, &dids, (*microsColumn)(&receipt.Expires)); err != nil || !receipt.Expires.After(now) {
				return err
			}
			for did := range slices.Chunk(dids, len(uuid.UUID{})) {
				receipt.DIDs = append(receipt.DIDs, uuid.UUID(did))
			}
			found[string(receipt.Key)] = receipt
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("look up idempotency keys: %w", err)
		}
	}
	return found, nil
}

// KeepReceipts stores receipts, in place of any that have expired by now. After
// ErrKeyTaken the transaction must not commit.
func (tx *Tx) KeepReceipts(receipts []*Receipt, now time.Time) error {
	// In order, so that two replicas with the same keys cannot deadlock.
	receipts = slices.SortedFunc(slices.Values(receipts), func(a, b *Receipt) int { return bytes.Compare(a.Key, b.Key) })
	for step := range slices.Chunk(receipts, receiptStep) {
		var args []any
		for i, receipt := range step {
			if i > 0 && bytes.Equal(receipt.Key, step[i-1].Key) {
				return ErrKeyTaken
			}
			dids := make([]byte, 0, len(receipt.DIDs)*len(uuid.UUID{}))
			for _, did := range receipt.DIDs {
				dids = append(dids, did[:]...)
			}
			args = append(args, receipt.Key, micros(receipt.Expires), receipt.Fingerprint, dids)
		}
		kept, err := tx.Exec(InsertInto("receipts", "key, expires, fingerprint, dids", len(step))+`
			ON CONFLICT (key) DO UPDATE SET expires = excluded.expires, fingerprint = excluded.fingerprint, dids = excluded.dids
			WHERE receipts.expires <= ?`, append(args, micros(now))...)
		if err != nil {
			return fmt.Errorf("store idempotency keys: %w", err)
		}
		if int(kept) < len(step) {
			return ErrKeyTaken
		}
	}
	return nil
}

// Confirm returns nil once all that has been read is as durable as a commit. A server
// shows a commit whose wait for a synchronous standby was broken off, although the standby
// may lack it. A later write waits for that standby again, and so for all before it.
func (c *Catalog) Confirm(ctx context.Context) error {
	if !c.Shared() {
		return nil
	}
	return c.Update(ctx, func(tx *Tx) error {
		// A receipt that has expired already needs no lock that another replica could hold, and the next sweep takes it.
		key := uuid.New()
		return tx.KeepReceipts([]*Receipt{{Key: key[:], Fingerprint: []byte{}, Expires: tx.Now}}, tx.Now)
	})
}

// DropReceipts deletes up to limit receipts that have expired by now, and returns how many.
// It checks each again, unindexed, since a replica may have just reused its key.
func (tx *Tx) DropReceipts(now time.Time, limit int) (int64, error) {
	return tx.Exec(`DELETE FROM receipts WHERE expires + 0 <= ? AND key IN (SELECT key FROM receipts WHERE expires <= ? LIMIT ?)`,
		micros(now), micros(now), limit)
}
