package bundle

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/robfig/cron/v3"

	"github.com/deltagate/deltagate/api/duration"
)

// Pull makes a DataSource fetch. It has exactly one of HTTP, Hook, S3 and Directory.
type Pull struct {
	Schedule string `json:"schedule"`
	// TimeZone is an IANA name; empty means UTC.
	TimeZone string `json:"timeZone,omitempty"`
	// Trigger asks for one run at once, whenever it changes to a new, non-empty value.
	Trigger string `json:"trigger,omitempty"`

	HTTP      *Endpoint      `json:"http,omitempty"`
	Hook      *Endpoint      `json:"hook,omitempty"`
	S3        *BucketPull    `json:"s3,omitempty"`
	Directory *DirectoryPull `json:"directory,omitempty"`
}

// BucketPull takes the new and changed objects under a prefix.
type BucketPull struct {
	Bucket
	DeleteAfter bool `json:"deleteAfter,omitempty"`
}

// DirectoryPull takes the new and changed files of a tree.
type DirectoryPull struct {
	// Root is an absolute path. The tree is SubPath within it, and no link leads out of that.
	Root    string `json:"root"`
	SubPath string `json:"subPath,omitempty"`
	// Include and Exclude are doublestar globs. One without a slash is matched
	// against a file's last element, any other against its path within the tree.
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	// StableFor is how long a file must have stayed as it is.
	StableFor   time.Duration `json:"stableFor"`
	DeleteAfter bool          `json:"deleteAfter,omitempty"`
}

// Timetable returns when the pull runs.
func (p *Pull) Timetable() (cron.Schedule, error) {
	zone, err := time.LoadLocation(p.TimeZone)
	if err != nil || p.TimeZone == "Local" {
		return nil, fmt.Errorf("the time zone %.100q is not an IANA name such as Europe/Paris", p.TimeZone)
	}
	// The parser panics on a zone with nothing after it.
	if strings.Contains(p.Schedule, "TZ=") {
		return nil, errors.New("the schedule must not hold a time zone; set timeZone")
	}
	fields := strings.Fields(p.Schedule)
	if len(fields) > 0 && strings.EqualFold(fields[0], "@every") {
		interval, err := duration.Parse(strings.Join(fields[1:], " "))
		if err != nil || interval < time.Second {
			return nil, fmt.Errorf("the schedule %.100q needs a duration of at least a second, such as 90s, 12h or 7d", p.Schedule)
		}
		return cron.Every(interval), nil
	}
	text := strings.ToLower(strings.Join(fields, " "))
	schedule, err := cron.ParseStandard("CRON_TZ=" + zone.String() + " " + text)
	if err != nil {
		return nil, fmt.Errorf(`the schedule %.100q is neither five cron fields nor like "@every 1m": %w`, p.Schedule, err)
	}
	if schedule.Next(time.Now()).IsZero() {
		return nil, fmt.Errorf("the schedule %.100q never comes due", p.Schedule)
	}
	return schedule, nil
}
