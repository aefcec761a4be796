package deltafile_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

func TestPairsKeepTheirStoredForm(t *testing.T) {
	got := deltafile.NewPairs(map[string]string{"b": "é<\u2028>", "a\"\\": "\x00\n\t\b"})
	want := "{\n" + `"a\"\\":"\u0000\u000a\u0009\u0008",` + "\n\"b\":\"é<\u2028>\"}"
	if string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func checkPairs(entries map[string]string, key, value string) string {
	pairs := deltafile.NewPairs(entries)
	var decoded map[string]string
	stored, has := entries[key]
	switch err := json.Unmarshal(pairs.JSON(), &decoded); {
	case err != nil || !maps.Equal(decoded, entries):
		return "JSON does not give the entries back"
	case !maps.Equal(pairs.Map(), entries):
		return "Map does not give the entries back"
	case strings.Contains(string(pairs), deltafile.PairsEntry(key, value)) != (has && stored == value):
		return "a substring search disagrees with the entries"
	}
	return ""
}

func TestPairsRoundTripAndAreSearchable(t *testing.T) {
	// A small alphabet of structural characters makes near misses likely.
	text := rapid.StringOfN(rapid.SampledFrom([]rune("a\",:\\\n{}\x00\x7fé😀\ufffd")), 0, 3, -1)
	rapid.Check(t, func(t *rapid.T) {
		entries := rapid.MapOf(text, text).Draw(t, "entries")
		if fault := checkPairs(entries, text.Draw(t, "key"), text.Draw(t, "value")); fault != "" {
			t.Fatal(fault)
		}
		for key, value := range entries {
			if fault := checkPairs(entries, key, value); fault != "" {
				t.Fatal(fault)
			}
		}
	})
}

func FuzzPairs(f *testing.F) {
	f.Add("x,", ":", ":", ",")
	f.Fuzz(func(t *testing.T, a, b, key, value string) {
		if !utf8.ValidString(a) || !utf8.ValidString(b) {
			return
		}
		if fault := checkPairs(map[string]string{a: b, b: a}, key, value); fault != "" {
			t.Fatal(fault)
		}
	})
}

func TestSeqKeepsTheOrderOfAllTimes(t *testing.T) {
	now := time.Now().UTC().Truncate(time.Microsecond)
	if got := deltafile.SeqAt(now).Time(); !got.Equal(now) {
		t.Errorf("%v came back as %v", now, got)
	}
	times := []time.Time{time.Date(1, 1, 2, 0, 0, 0, 0, time.UTC), time.Unix(0, 0), now, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	for i := 1; i < len(times); i++ {
		if deltafile.SeqAt(times[i-1]) >= deltafile.SeqAt(times[i]) {
			t.Errorf("%v does not come before %v", times[i-1], times[i])
		}
	}
}
