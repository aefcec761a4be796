package duration

import "testing"

func FuzzDurationsAreNeverNegative(f *testing.F) {
	f.Add("1.5d3h")
	f.Add("106751d24h")
	f.Fuzz(func(t *testing.T, text string) {
		if age, err := Parse(text); err == nil && age < 0 {
			t.Errorf("%q gives %s", text, age)
		}
	})
}
