package api

// Status tells how files are flowing. An account that is limited to some data
// sources sees only those, their sinks, and their share of each sink's figures.
type Status struct {
	// Counted is when backlogs and errors were counted. Long ones are counted less often.
	Counted    Time `json:"counted"`
	IngressOff bool `json:"ingressOff,omitempty"`
	// Store is the embedded store's volume; a shared store has none.
	Store   *Space         `json:"store,omitempty"`
	Sources []SourceStatus `json:"sources"`
	Sinks   []SinkStatus   `json:"sinks"`
	// ErrorGroups are the unacknowledged errors, largest group first, at most MaxErrorGroups.
	ErrorGroups []ErrorGroup `json:"errorGroups"`
	// HistoryStart and HistoryStepSeconds place every History's samples in time.
	HistoryStart       Time `json:"historyStart,omitzero"`
	HistoryStepSeconds int  `json:"historyStepSeconds,omitempty"`
}

// MaxErrorGroups is the most groups in a Status.
const MaxErrorGroups = 200

// OtherCauses is the Cause of a group that gathers a sink's remaining errors,
// once there are too many causes to tell apart. No filter selects it.
const OtherCauses = "(other causes)"

// Histories are the periods for which a Status can hold samples.
var Histories = []string{"10m", "1h", "24h"}

// Space is a volume.
type Space struct {
	TotalBytes int64 `json:"totalBytes"`
	// FreeBytes is the room for new files, above the reserve.
	FreeBytes int64 `json:"freeBytes"`
	// Low is set when that is less than a tenth of the volume.
	Low bool `json:"low,omitempty"`
}

// Flow holds the figures that sources and sinks have in common, for all replicas together.
type Flow struct {
	// The rates are those of the last minute: files stored by a source, or taken by a sink.
	FilesPerSecond float64 `json:"filesPerSecond"`
	BytesPerSecond float64 `json:"bytesPerSecond"`
	// History holds files per second, oldest first, if it was asked for.
	History []float64 `json:"history,omitempty"`
	// Backlog counts the deliveries that wait; Oldest is when the first of their files came in.
	Backlog int64 `json:"backlog"`
	Oldest  Time  `json:"oldest,omitzero"`
	// Errors counts what has failed and is not acknowledged: a source's files, or a sink's deliveries.
	Errors    int64  `json:"errors"`
	LastError string `json:"lastError,omitempty"`
}

// State says in a word whether a source or sink is working.
type State string

// The states.
const (
	StateOK     State = "OK"
	StatePaused State = "PAUSED"
	// StateRefusing is a source at its maxErrors, or any while ingress is off.
	StateRefusing State = "REFUSING"
	// StateDown is a sink for which all files wait.
	StateDown State = "DOWN"
	// StateMissing is one that files or routes name, but that is not configured.
	StateMissing State = "MISSING"
)

// SourceStatus is one data source.
type SourceStatus struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Reason explains a State other than OK.
	Reason string `json:"reason,omitempty"`
	Flow
	// Sinks names where its routes lead, each as Kind/name.
	Sinks []string    `json:"sinks,omitempty"`
	Pull  *PullStatus `json:"pull,omitempty"`
}

// PullStatus is how a source's fetching goes.
type PullStatus struct {
	Running bool `json:"running,omitempty"`
	LastRun Time `json:"lastRun,omitzero"`
	// NextRun is zero while the source is paused.
	NextRun Time `json:"nextRun,omitzero"`
	// LastFiles and LastError tell how the last run ended.
	LastFiles int64  `json:"lastFiles"`
	LastError string `json:"lastError,omitempty"`
}

// SinkStatus is one EgressSink or DataSink.
type SinkStatus struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	State State  `json:"state"`
	// Reason explains a State other than OK.
	Reason      string `json:"reason,omitempty"`
	NextAttempt Time   `json:"nextAttempt,omitzero"`
	Flow
	// Space is an EgressSink's volume, if the sink answers.
	Space *Space `json:"space,omitempty"`
}

// ErrorGroup is the errors of one sink that have one cause.
type ErrorGroup struct {
	// Sink and SinkKind are empty for errors that came with imported records.
	Sink     string `json:"sink,omitempty"`
	SinkKind string `json:"sinkKind,omitempty"`
	// Cause is the first line of their messages, and serves as a Filter's ExactCause, unless it is OtherCauses.
	Cause  string `json:"cause"`
	Count  int64  `json:"count"`
	Oldest Time   `json:"oldest"`
	Newest Time   `json:"newest"`
}
