package pull

import (
	"crypto/sha256"
	"encoding/binary"
	"net/url"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// plan is one configured pull.
type plan struct {
	source    string
	spec      *bundle.Pull
	id        catalog.PullID
	timetable cron.Schedule
	// broken says why the pull cannot run. The timetable may then be nil.
	broken error
	// triggered is set once the catalog has seen spec's Trigger. Replicas whose
	// bundles differ for a while would otherwise trigger each other without end.
	triggered atomic.Bool
	watch     *watch
}

func newPlan(source string, spec *bundle.Pull) *plan {
	sum := sha256.Sum256([]byte(source + "\x00" + place(spec)))
	p := &plan{source: source, spec: spec, id: catalog.PullID(binary.BigEndian.Uint64(sum[:])), watch: &watch{}}
	p.timetable, p.broken = spec.Timetable()
	return p
}

// place says where a pull fetches from, without its credentials. What is
// remembered hangs on this text: to change it is to fetch everything again.
func place(spec *bundle.Pull) string {
	endpoint := func(e *bundle.Endpoint) string {
		address, err := url.Parse(strings.TrimSpace(e.URL))
		if err != nil {
			return e.URL
		}
		address.User = nil
		return address.String()
	}
	switch {
	case spec.HTTP != nil:
		return "http " + endpoint(spec.HTTP)
	case spec.Hook != nil:
		return "hook " + endpoint(spec.Hook)
	case spec.S3 != nil:
		at, _ := bundle.ParseBucketURL(spec.S3.URL, "") // a run reports the error
		return "s3 " + at.Host + "/" + at.Name + "/" + at.Prefix
	case spec.Directory != nil:
		return "directory " + filepath.Join(spec.Directory.Root, spec.Directory.SubPath)
	}
	return ""
}

// fetchesLike reports whether a run of other can go on under p.
func (p *plan) fetchesLike(other *plan) bool {
	ours := *p.spec
	ours.Schedule, ours.TimeZone, ours.Trigger = other.spec.Schedule, other.spec.TimeZone, other.spec.Trigger
	return reflect.DeepEqual(&ours, other.spec)
}

func (p *plan) schedule() string { return deltafile.Storable(p.spec.Schedule + " " + p.spec.TimeZone) }

// update brings state in line with a new schedule or trigger. An interval counts
// from the last run, so a new pull with one starts at once.
func (p *plan) update(state *catalog.Pull, now time.Time, triggered bool) {
	if trigger := deltafile.Storable(p.spec.Trigger); trigger != "" && trigger != state.Trigger && !triggered {
		state.Trigger, state.Requested = trigger, now
	}
	if state.Schedule == p.schedule() {
		return
	}
	state.Schedule = p.schedule()
	_, interval := p.timetable.(cron.ConstantDelaySchedule)
	switch {
	case !state.NextRun.IsZero() && !state.NextRun.After(now): // a run that is owed stays so
	case !interval:
		state.NextRun = p.timetable.Next(now)
	case state.LastRun.IsZero():
		state.NextRun = now
	default:
		state.NextRun = p.timetable.Next(state.LastRun)
	}
}

// advance sets the next run after one that has ended. Times that it overran are left out.
func (p *plan) advance(state *catalog.Pull, began, now time.Time) {
	state.Schedule, state.LastRun = p.schedule(), began
	if state.NextRun = p.timetable.Next(began); !state.NextRun.After(now) {
		state.NextRun = p.timetable.Next(now)
	}
}

func (p *plan) lastError(state *catalog.Pull) string {
	if p.broken != nil {
		return p.broken.Error()
	}
	return state.LastError
}

// due returns when the next run should start.
func due(state *catalog.Pull) time.Time {
	if !state.Requested.IsZero() && state.Requested.Before(state.NextRun) {
		return state.Requested
	}
	return state.NextRun
}
