package delivery

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/egresssink"
)

func TestAFailingFileBacksOffForADayAndThenIsAnError(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	d := deltafile.Delivery{State: deltafile.InFlight}
	// Days of waiting for the sink itself do not count.
	note(&d, errors.New("connection refused"), start.Add(-72*time.Hour))
	now := start
	for conclude(&d, errors.New("I/O error"), now); d.State == deltafile.InFlight; conclude(&d, errors.New("I/O error"), now) {
		if wait := d.Due.Time().Sub(now); wait < time.Second/2 || wait > 5*time.Minute {
			t.Fatalf("attempt %d waits %v", d.Attempts, wait)
		}
		now = d.Due.Time()
	}
	if took := now.Sub(start); d.State != deltafile.Error || took < 24*time.Hour || took > 25*time.Hour || d.Attempts > 500 {
		t.Errorf("it is %s after %v and %d attempts", d.State, took, d.Attempts)
	}
}

func TestARejectionIsAnErrorAtOnceAndFitForStoring(t *testing.T) {
	d := deltafile.Delivery{State: deltafile.InFlight}
	conclude(&d, fmt.Errorf("%w: \x00\xff%s", egresssink.ErrRejected, strings.Repeat("é", 5000)), time.Now())
	if d.State != deltafile.Error || len(d.LastError) > 1200 || !utf8.ValidString(d.LastError) || strings.Contains(d.LastError, "\x00") {
		t.Errorf("the delivery is %s with %q", d.State, d.LastError)
	}
}
