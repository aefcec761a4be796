package api

// SinkListing is one page of a directory at an EgressSink, in the order of the names.
type SinkListing struct {
	Entries []SinkEntry `json:"entries"`
	// Cursor leads to the next page, if there is one.
	Cursor string `json:"cursor,omitempty"`
}

// SinkEntry is a file or directory at an EgressSink. Metadata files are not entries.
type SinkEntry struct {
	Name      string `json:"name"`
	Directory bool   `json:"directory,omitempty"`
	Size      int64  `json:"size"`
	Modified  Time   `json:"modified"`
	// Metadata is what the file's metadata file holds. Listings leave it out.
	Metadata map[string]string `json:"metadata,omitempty"`
}
