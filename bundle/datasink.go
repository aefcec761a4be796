package bundle

import "time"

// DataSink is a destination elsewhere. It has exactly one of HTTP and S3.
type DataSink struct {
	Name   string `json:"name"`
	Paused bool   `json:"paused,omitempty"`
	// Concurrency is the most requests that one replica has in flight.
	Concurrency int `json:"concurrency"`
	// GiveUpAfter is how long one file may keep failing at a sink that works.
	GiveUpAfter time.Duration `json:"giveUpAfter"`
	HTTP        *HTTPSink     `json:"http,omitempty"`
	S3          *Bucket       `json:"s3,omitempty"`
}

// Ref is how routes name the sink.
func (s DataSink) Ref() SinkRef { return SinkRef{Kind: KindDataSink, Name: s.Name} }

// Format is how an HTTPSink is sent its files.
type Format string

// The formats.
const (
	FormatRaw      Format = "raw"
	FormatFlowFile Format = "flowfile"
	FormatDeltaFi  Format = "deltafi"
)

// HTTPSink is a server that takes files.
type HTTPSink struct {
	Endpoint
	Method string `json:"method"`
	Format Format `json:"format"`
	// DataSource is the source to address in FormatDeltaFi; if empty, the route's flow.
	DataSource string `json:"dataSource,omitempty"`
}
