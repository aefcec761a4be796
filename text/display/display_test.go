package display

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestNoTextSteersTheTerminal(t *testing.T) {
	const dangerous = "\x00\a\b\r\x1b\x7f\u009b\u202e\u2028"
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune(dangerous+"\n\t'\\aé😀"))).Draw(t, "text")
		var line strings.Builder
		var decoded string
		if err := WriteJSON(&line, text); err != nil || json.Unmarshal([]byte(line.String()), &decoded) != nil || decoded != text {
			t.Fatalf("the JSON is %q, %v", line.String(), err)
		}
		raw := text + "\x9b"
		if all := Line(raw) + Lines(raw) + line.String(); strings.ContainsAny(all, dangerous) || !utf8.ValidString(all) || strings.ContainsAny(Line(raw), "\n\t") {
			t.Fatalf("got %q", all)
		}
	})
	if got := Line("café\x1b[2J\n"); got != `café\x1b[2J\n` {
		t.Errorf("got %q", got)
	}
}
