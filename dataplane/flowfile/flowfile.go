// Package flowfile reads the three formats in which Apache NiFi packages
// FlowFiles, and writes the newest of them.
package flowfile

import (
	"errors"
	"strings"
)

// Version is a packaging format.
type Version int

// The formats, numbered as in their media types.
const (
	V1 Version = iota + 1 // a TAR of XML attributes and content
	V2                    // length-prefixed attributes and content
	V3                    // V2, with a signature before each FlowFile
)

const (
	mediaType = "application/flowfile"

	// MediaTypeV3 is the Content-Type of what AppendHeader writes.
	MediaTypeV3 = mediaType + "-v3"
)

var (
	// ErrMalformed reports a stream that breaks its format or ends early.
	ErrMalformed = errors.New("malformed")
	// ErrTooLarge reports a FlowFile whose attributes pass the reader's limit.
	ErrTooLarge = errors.New("attributes too large")
)

// Header is all of a FlowFile but its content.
type Header struct {
	Attributes map[string]string
	Size       int64 // of the content, in bytes
}

// VersionOf returns the format that a Content-Type names, if it names one.
// Parameters and letter case do not matter.
func VersionOf(contentType string) (Version, bool) {
	name, _, _ := strings.Cut(contentType, ";")
	switch strings.ToLower(strings.TrimSpace(name)) {
	case mediaType, mediaType + "-v1":
		return V1, true
	case mediaType + "-v2":
		return V2, true
	case MediaTypeV3:
		return V3, true
	}
	return 0, false
}
