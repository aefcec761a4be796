package deltafile

// Action is something that is done to all files that match a filter.
type Action string

// The actions.
const (
	Resume      Action = "resume"
	Cancel      Action = "cancel"
	Acknowledge Action = "acknowledge"
)
