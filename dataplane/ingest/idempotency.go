package ingest

import (
	"crypto/sha256"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/catalog"
)

const keyLifetime = 24 * time.Hour

// receipt returns what to remember of a request with an Idempotency-Key, or nil.
func (in *intake) receipt(dids []uuid.UUID) *catalog.Receipt {
	if in.request.IdempotencyKey == "" {
		return nil
	}
	return &catalog.Receipt{Key: in.receiptKey(in.files[0].DataSource), Fingerprint: in.fingerprint.Sum(nil), DIDs: dids, Expires: time.Now().Add(keyLifetime)}
}

// receiptKey takes the source of the first file, also for a stream that feeds several.
func (in *intake) receiptKey(dataSource string) []byte {
	// Neither an account's name nor a source's can hold a NUL.
	key := sha256.Sum256([]byte(in.request.Account + "\x00" + dataSource + "\x00" + in.request.IdempotencyKey))
	return key[:]
}
