package store

import "math"

// Bodies wait for their batch in chunks, taken as bytes arrive, so that a slow
// sender holds no more memory than it has filled.
const (
	chunkSize = 32 << 10
	// maxChunks bounds all waiting bodies together. Past it they go to disk.
	maxChunks = 1024
	// maxUploadChunks bounds one upload. A larger one gets its own object.
	maxUploadChunks = 16

	// maxWindows is how many large bodies at a time are read in fewer system calls than a chunk takes.
	maxWindows = 16
)

type (
	chunk  [chunkSize]byte
	window [256 << 10]byte
)

// addChunk reports false once there is no more for this upload. The first is
// never refused: streaming needs one as well.
func (u *Upload) addChunk() bool {
	limit := int32(maxChunks)
	if len(u.chunks) == 0 {
		limit = math.MaxInt32
	} else if len(u.chunks) > maxUploadChunks {
		return false
	}
	next := u.store.chunks.Get(limit)
	if next != nil {
		u.chunks = append(u.chunks, next)
	}
	return next != nil
}
