package bundle

import (
	"strings"
	"testing"
	"time"
)

func TestTimetableGivesTheNextRun(t *testing.T) {
	saturday := time.Date(2026, 3, 28, 12, 0, 0, 0, time.UTC) // clocks in Paris go forward that night
	for pull, want := range map[Pull]string{
		{Schedule: "@every 90s"}:                          "03-28 12:01:30",
		{Schedule: " @Every  1H\n"}:                       "03-28 13:00:00",
		{Schedule: "@every 1d12h"}:                        "03-30 00:00:00",
		{Schedule: "@daily"}:                              "03-29 00:00:00",
		{Schedule: "30\t6 * * MON"}:                       "03-30 06:30:00",
		{Schedule: "0 6 * * *", TimeZone: "Europe/Paris"}: "03-29 04:00:00",
	} {
		timetable, err := pull.Timetable()
		if err != nil {
			t.Fatal(err)
		}
		if got := timetable.Next(saturday).UTC().Format("01-02 15:04:05"); got != want {
			t.Errorf("%q: got %s, want %s", pull.Schedule, got, want)
		}
	}
}

func TestTimetableNamesAMistake(t *testing.T) {
	for pull, want := range map[Pull]string{
		{Schedule: ""}:                            "neither five cron fields",
		{Schedule: "0 0 6 * * *"}:                 "neither five cron fields",
		{Schedule: "60 * * * *"}:                  "above maximum",
		{Schedule: "0 0 30 2 *"}:                  "never comes due",
		{Schedule: "@every 10ms"}:                 "at least a second",
		{Schedule: "@every -1h"}:                  "at least a second",
		{Schedule: "@every 6M"}:                   "at least a second",
		{Schedule: "TZ=UTC"}:                      "set timeZone",
		{Schedule: "@daily", TimeZone: "Local"}:   "not an IANA name",
		{Schedule: "@daily", TimeZone: "../CEST"}: "not an IANA name",
	} {
		if _, err := pull.Timetable(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", pull.Schedule, err, want)
		}
	}
}

func FuzzTimetableMovesForward(f *testing.F) {
	for _, schedule := range []string{"*/5 1-3,7 ? jan mon", "@every 1.5h", "cron_tz=", ", * * * *", "@every 99999999w"} {
		f.Add(schedule, "Asia/Kolkata")
	}
	f.Fuzz(func(t *testing.T, schedule, zone string) {
		timetable, err := (&Pull{Schedule: schedule, TimeZone: zone}).Timetable()
		if now := time.Now(); err == nil && !timetable.Next(now).After(now) {
			t.Errorf("%q is next due at %v", schedule, timetable.Next(now))
		}
	})
}
