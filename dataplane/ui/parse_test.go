package ui

import (
	"net/url"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// A selection passes through an address between its count and its action, and must not widen on the way.
func FuzzASelectionSurvivesItsAddress(f *testing.F) {
	f.Add("name=+a*&dataSources=x&dataSources=y,z&metadata=k%3Da%3Db&annotations=a%3D&acknowledged=F&imported=1&stage=error")
	f.Add(`exactCause=""`)
	f.Add("exactCause=+%22a%0D")
	f.Add("dids=,&createdAfter=2h&createdBefore=2026-01-31+23:59&sink=DataSink/a&errorCause=a%0D")
	f.Add("createdBefore=0001-01-01")
	f.Add("dids=01A0B3C2-7e51-7d0c-9f5e-3c1d2b6a8e40&pick=")
	f.Fuzz(func(t *testing.T, text string) {
		query, _ := url.ParseQuery(text)
		first, err := parseSelection(query, orderKeys...)
		if err != nil {
			return
		}
		if query.Get("createdBefore") == "0001-01-01" && first.CreatedBefore.IsZero() {
			t.Error("the bound on the time is lost")
		}
		second, err := parseSelection(first.query())
		first.CreatedAfter, first.CreatedBefore = first.CreatedAfter.UTC(), first.CreatedBefore.UTC()
		if err == nil && !reflect.DeepEqual(first, second) {
			t.Errorf("%+v became %+v", first, second)
		}
	})
}

func TestWindowsOfTextJoinUpWithNoCharacterSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, window := []byte(rapid.StringOf(rapid.RuneFrom([]rune("aé語😀"))).Draw(t, "text")), rapid.IntRange(1, 9).Draw(t, "window")
		var joined []byte
		for start := 0; start < len(text); start += window {
			part := wholeCharacters(text[start:min(len(text), start+window+utf8.UTFMax)], min(window, len(text)-start), start > 0, "utf-8")
			if joined = append(joined, part...); !utf8.Valid(part) {
				t.Fatalf("the window at %d is %q", start, part)
			}
		}
		if string(joined) != string(text) {
			t.Fatalf("the windows join to %q", joined)
		}
	})
}

func TestDeepJSONIsNotIndented(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat(`["]",`, depth) + "1" + strings.Repeat("]", depth) }
	if indent(nested(maxJSONDepth)) == "" || indent(nested(maxJSONDepth+1)) != "" {
		t.Error("the limit on depth is not where it should be")
	}
}

func TestRedirectsStayOnThisServer(t *testing.T) {
	for target, want := range map[string]string{
		"/files?name=a": "/files?name=a", "": "/", "//example.org": "/", `/\example.org`: "/", "/\t/example.org": "/", "https://example.org": "/",
	} {
		if got := localPath(target); got != want {
			t.Errorf("%q leads to %q", target, got)
		}
	}
}
