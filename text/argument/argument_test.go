package argument

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

var now = time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 3600))

func TestTimesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-31t23:59:00.5z": "2026-01-31T23:59:00Z",
		"2026-01-31 10:00:00":    "2026-01-31T09:00:00Z",
		"2026-01-31":             "2026-01-30T23:00:00Z",
		"90m":                    "2026-03-10T09:30:00Z",
		"3D":                     "2026-03-07T11:00:00Z",
		"1d12h":                  "2026-03-08T23:00:00Z",
		"1w":                     "2026-03-03T11:00:00Z",
		"":                       "", "3": "", "-2h": "", "1d2": "", "2026-13-01": "", "999999999d": "", "yesterday": "",
		"6M": "", // months to some, and delete would take all but the last minutes,
	} {
		got, err := Time(text, now)
		if (err != nil) != (want == "") || err == nil && got.UTC().Format(time.RFC3339) != want {
			t.Errorf("%q gives %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestTextFilesAsEditorsSaveThem(t *testing.T) {
	for saved, want := range map[string]string{"é\r\n": "é", "\ufeffé\n": "é", "\xff\xfe\xe9\x00\r\x00\n\x00": "é", "\xe9": ""} {
		path := filepath.Join(t.TempDir(), "text")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := TextFile(path); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
}
