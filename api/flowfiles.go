package api

// In a stream of PackMediaType, two attributes give each file what the headers
// give a file that comes alone. They are not stored as metadata.
const (
	PackMediaType      = "application/flowfile-v3; unpack=deltagate"
	NameAttribute      = "deltagate.name"
	MediaTypeAttribute = "deltagate.mediaType"
)
