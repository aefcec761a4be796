// Package archive writes and reads DeltaFi's export format: a TAR with each
// file's record and the objects that the record names.
package archive

import (
	"path"
	"strings"

	"github.com/google/uuid"
)

// objectKey names an object within an archive.
type objectKey struct{ did, object uuid.UUID }

func recordName(did uuid.UUID) string { return did.String() + ".json" }

func (k objectKey) name() string {
	did := k.did.String()
	return "content/" + did[:3] + "/" + did + "/" + k.object.String()
}

// parseRecordName and parseObjectName also take the "./" that tar puts in front.
func parseRecordName(name string) (uuid.UUID, bool) {
	stem, isJSON := strings.CutSuffix(path.Clean(name), ".json")
	did, err := uuid.Parse(stem)
	return did, isJSON && err == nil
}

func parseObjectName(name string) (objectKey, bool) {
	parts := strings.Split(path.Clean(name), "/")
	if len(parts) != 4 || parts[0] != "content" {
		return objectKey{}, false
	}
	did, didErr := uuid.Parse(parts[2])
	object, objectErr := uuid.Parse(parts[3])
	return objectKey{did, object}, didErr == nil && objectErr == nil
}
