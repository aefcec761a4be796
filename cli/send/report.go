package send

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/deltagate/deltagate/cli/terminal"
	"github.com/deltagate/deltagate/text/display"
)

// Report is the Observer of the command line. Stored files go to standard
// output as they are confirmed, and everything else to standard error.
type Report struct {
	*terminal.Progress
	// JSON writes a line for every path; DIDsOnly leaves the names out of the table.
	JSON, DIDsOnly bool

	Stored, Failed int
	Bytes          int64
	// FirstFailure is the error of the first file that failed.
	FirstFailure error
}

// line is the JSON of a Result. Scripts depend on it.
type line struct {
	Path        string `json:"path"`
	Name        string `json:"name,omitempty"`
	MediaType   string `json:"mediaType,omitempty"`
	Size        int64  `json:"size"`
	DID         string `json:"did,omitempty"`
	Skipped     string `json:"skipped,omitempty"`
	Error       string `json:"error,omitempty"`
	Unconfirmed bool   `json:"unconfirmed,omitempty"`
}

// Finished implements Observer. The files of one call share their fate.
func (r *Report) Finished(files []Result) error {
	var out bytes.Buffer
	for _, file := range files {
		entry := line{Path: file.Path, Name: file.Name, MediaType: file.MediaType, Size: file.Size, DID: file.DID, Skipped: file.Skipped}
		if file.Err != nil {
			r.Failed++
			entry.Error, entry.Unconfirmed = file.Err.Error(), errors.Is(file.Err, ErrUnconfirmed)
		} else if file.DID != "" {
			r.Stored, r.Bytes = r.Stored+1, r.Bytes+file.Size
		}
		switch {
		case r.JSON:
			if err := display.WriteJSON(&out, entry); err != nil {
				return err
			}
		case file.DID != "" && r.DIDsOnly:
			out.WriteString(file.DID + "\n")
		case file.DID != "":
			out.WriteString(file.DID + "  " + display.Line(file.Name) + "\n")
		}
	}
	r.complain(files[0], len(files)-1)
	_, err := out.WriteTo(r.Stdout)
	return err
}

func (r *Report) complain(first Result, others int) {
	switch {
	case first.Skipped != "":
		r.say("skipped %s: %s", first.Path, first.Skipped)
	case first.Err != nil && others > 0:
		r.say("failed %s and %d more: %v", first.Path, others, first.Err)
	case first.Err != nil:
		r.say("failed %s: %v", first.Path, first.Err)
	}
	r.FirstFailure = cmp.Or(r.FirstFailure, first.Err)
}

// Retrying implements Observer.
func (r *Report) Retrying(cause error, wait time.Duration) {
	r.say("retrying in %s: %v", wait.Round(100*time.Millisecond), cause)
}

func (r *Report) say(format string, args ...any) {
	fmt.Fprintln(r.Stderr, display.Line(fmt.Sprintf(format, args...)))
}
