package ingest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/store"
)

const keyLifetime = 24 * time.Hour

// commitOnce commits the intake unless its key has been used. Then it stores
// nothing, and returns the DIDs of the first request.
func (s *Service) commitOnce(ctx context.Context, in *intake, dids []uuid.UUID) ([]uuid.UUID, error) {
	// Neither an account's name nor a source's can hold a NUL. A stream that
	// feeds several sources counts as its first file's.
	key := sha256.Sum256([]byte(in.request.Account + "\x00" + in.files[0].DataSource + "\x00" + in.request.IdempotencyKey))
	now := s.now()
	receipt := &catalog.Receipt{Key: key[:], Fingerprint: in.fingerprint.Sum(nil), DIDs: dids, Expires: now.Add(keyLifetime)}

	// Looking first keeps a repeat's bytes out of the pack; the transaction settles a race.
	earlier, err := s.store.Catalog.Receipt(ctx, receipt.Key, now)
	if err == nil && earlier == nil {
		err = in.upload.Commit(in.files, func(tx *catalog.Tx) (err error) {
			if earlier, err = tx.KeepReceipt(receipt, now); earlier != nil {
				return store.ErrDeclined
			}
			return err
		})
		if !errors.Is(err, store.ErrDeclined) {
			return nil, err
		}
	} else if err != nil {
		return nil, err
	}
	if !bytes.Equal(earlier.Fingerprint, receipt.Fingerprint) {
		return nil, deltafile.KeyReused.Errorf("this Idempotency-Key was used within the last 24 hours for other content or another filename")
	}
	return earlier.DIDs, nil
}
