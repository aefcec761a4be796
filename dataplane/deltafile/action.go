package deltafile

// Action is something that is done to all files that match a filter.
type Action string

// The actions.
const (
	Resume      Action = "resume"
	Cancel      Action = "cancel"
	Acknowledge Action = "acknowledge"
	Replay      Action = "replay"
	Delete      Action = "delete"
)

// Outcome counts the files of an action; api.ActionResult says what each number means.
type Outcome struct{ Count, Undelivered, Skipped int }
