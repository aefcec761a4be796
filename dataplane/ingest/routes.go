package ingest

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/bundle/condition"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// route is a bundle.Route made ready for the hot path.
type route struct {
	delivery deltafile.Delivery
	// holds is nil for a route that every file takes.
	holds func(*condition.File) (bool, error)
}

func newRoute(spec bundle.Route) route {
	r := route{delivery: deltafile.Delivery{Route: spec.Name, Sink: spec.To.String(), Flow: spec.Flow, State: deltafile.InFlight}}
	if spec.When == "" {
		return r
	}
	if when, err := condition.Compile(spec.When); err == nil {
		r.holds = when.Holds
	} else {
		// A bundle from another release may hold what this one cannot read.
		r.holds = func(*condition.File) (bool, error) { return false, fmt.Errorf("it does not compile: %w", err) }
	}
	return r
}

// route returns the deliveries of a file whose size is known.
func (s *source) route(file *deltafile.DeltaFile, metadata map[string]string) []deltafile.Delivery {
	deliveries := make([]deltafile.Delivery, 0, len(s.routes))
	var facts *condition.File
	for i := range s.routes {
		r := &s.routes[i]
		if r.holds == nil {
			deliveries = append(deliveries, r.delivery)
			continue
		}
		if facts == nil {
			facts = &condition.File{Name: file.Name, MediaType: essence(file.MediaType), Size: file.Content.Size, Metadata: metadata}
		}
		if taken, err := r.holds(facts); err != nil {
			deliveries = append(deliveries, r.failed(err))
		} else if taken {
			deliveries = append(deliveries, r.delivery)
		}
	}
	return deliveries
}

// essence returns a media type in lower case and without parameters.
func essence(mediaType string) string {
	mediaType, _, _ = strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// generalCause matches CEL's message up to where it starts to quote values.
var generalCause = regexp.MustCompile("^(unknown time zone|[^:\"`\n]*)")

// failed returns the delivery of a file that the condition failed on. Errors
// are grouped by their first line, so the file's own values stay out of that.
func (r *route) failed(err error) deltafile.Delivery {
	cause := strings.TrimSpace(generalCause.FindString(err.Error()))
	text := fmt.Sprintf("the condition of route %q failed: %.200s\nFix the condition, then replay the file.", r.delivery.Route, cause)
	if cause != err.Error() {
		text += fmt.Sprintf("\n%.200s", err)
	}
	d := r.delivery
	d.State, d.LastError, d.Modified = deltafile.Error, deltafile.Storable(text), time.Now()
	return d
}
