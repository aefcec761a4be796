package bundle

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// DigestPath is where, on its metrics port, a data plane tells the Digest of
// the bundle that it runs.
const DigestPath = "/bundle"

// Encode returns the file that the operator hands to data planes.
func (b *Bundle) Encode() ([]byte, error) { return json.Marshal(b) }

// DigestOf identifies an encoded bundle.
func DigestOf(file []byte) string { return fmt.Sprintf("%x", sha256.Sum256(file)) }

// Decode reads what Encode wrote. It ignores unknown fields, because an
// operator is upgraded before its data planes are.
func Decode(file []byte) (*Bundle, error) {
	b := &Bundle{Digest: DigestOf(file)}
	if err := json.Unmarshal(file, b); err != nil {
		return nil, err
	}
	return b, nil
}
