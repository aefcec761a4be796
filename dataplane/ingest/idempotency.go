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
	// Neither an account's name nor a source's can hold a NUL. A stream that
	// feeds several sources counts as its first file's.
	key := sha256.Sum256([]byte(in.request.Account + "\x00" + in.files[0].DataSource + "\x00" + in.request.IdempotencyKey))
	return &catalog.Receipt{Key: key[:], Fingerprint: in.fingerprint.Sum(nil), DIDs: dids, Expires: time.Now().Add(keyLifetime)}
}
