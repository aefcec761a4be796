package condition

import (
	"fmt"
	"strings"
	"testing"
)

func outcome(t *testing.T, expression string, file *File) string {
	t.Helper()
	c, err := Compile(expression)
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	holds, err := c.Holds(file)
	if err != nil && !holds {
		return "error: " + err.Error()
	}
	return fmt.Sprint(holds)
}

func wantOutcomes(t *testing.T, file *File, outcomes map[string]string) {
	t.Helper()
	for expression, want := range outcomes {
		if got := outcome(t, expression, file); !strings.HasPrefix(got, want) {
			t.Errorf("%.100s: got %.200s, want %s", expression, got, want)
		}
	}
}

var order = &File{Name: "EU/Café.CSV", MediaType: "text/csv", Size: 2048, Metadata: map[string]string{"env": "prod", "x-n": "7", "trap": "no such key"}}

func TestConditionsSeeTheFile(t *testing.T) {
	wantOutcomes(t, order, map[string]string{
		`mediaType == "text/csv" && metadata.env == "prod"`: "true",
		`name.lowerAscii().endsWith("café.csv")`:            "true",
		`name.matches("^US/")`:                              "false",
		`size > 1e3 && int(metadata["x-n"]) in [7, 8]`:      "true",
		`metadata.exists(key, key.startsWith("x-"))`:        "true",
	})
}

func TestOnlyAMissingKeyIsFalse(t *testing.T) {
	wantOutcomes(t, order, map[string]string{
		`metadata.gone == "a"`:                                          "false",
		`metadata.gone != "a"`:                                          "false",
		`!(metadata["gone"] == "a")`:                                    "false",
		`metadata.gone in ["a", "b"]`:                                   "false",
		`metadata.gone.matches("a")`:                                    "false",
		`metadata.gone.split(",")[0].trim() == "a"`:                     "false",
		`int(metadata.gone) > 1 ? true : true`:                          "false",
		`["gone", "lost"].exists(key, metadata[key] == "a")`:            "false",
		`metadata.gone == "a" || size < 1`:                              "false",
		`metadata.gone == "a" || size > 1`:                              "true",
		`!has(metadata.gone) || metadata.gone != "a"`:                   "true",
		`(int(metadata.env) > 1 || size > 1) && metadata.gone == "a"`:   "false",
		`int(metadata.env) > 1`:                                         "error",
		`int(metadata.env) > 1 || metadata.gone == "a"`:                 "error",
		`metadata.gone == "a" || int(metadata.env) > 1`:                 "error",
		`metadata.gone == "a" || size < 1 || name.split("/")[2] == "a"`: "error",
		`timestamp(metadata.trap) > timestamp(0)`:                       "error",
		`duration(metadata.trap) > duration("1s")`:                      "error",
	})
	wantOutcomes(t, &File{}, map[string]string{`metadata.env == "a"`: "false", `!("env" in metadata)`: "true"})
}

func TestMistakesAreFoundWhenCompiling(t *testing.T) {
	for expression, want := range map[string]string{
		`sise > 1`:                           "column 1: undeclared reference to 'sise'",
		`name = "a"`:                         "column 6",
		`metadata.count > 1`:                 "no matching overload",
		`metadata.env`:                       "must be true or false",
		`name.matches("(")`:                  "invalid matches argument",
		`name.matches(metadata.pattern)`:     "must be written out",
		`matches(name, metadata.pattern)`:    "must be written out",
		`metadata.a.replace("", name) == ""`: "replace is not offered",
		`name.split("").join(name) == ""`:    "join is not offered",
		`metadata.a.indexOf(metadata.b) > 0`: "indexOf is not offered",
		`{"a": true}[name]`:                  "use a list",
	} {
		if _, err := Compile(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", expression, err, want)
		}
	}
}

func TestLargestMetadataCanBeReadButNotMultiplied(t *testing.T) {
	const tooMuch = "error: it takes too many steps"
	long := &File{Metadata: map[string]string{"a": strings.Repeat("X", 1<<20-10) + "needle"}}
	wantOutcomes(t, long, map[string]string{
		`metadata.a.lowerAscii().contains("xxxxxxxxxxxxxxxxneedle")`: "true",
		`metadata.a.matches("^X+(needle|pin)$")`:                     "true",
		strings.Repeat("metadata.a + ", 100) + `"" == ""`:            tooMuch,
	})
	many := &File{Metadata: map[string]string{"long": strings.Repeat("é", 200_000)}}
	for i := range 50_000 {
		many.Metadata[fmt.Sprint(i)] = ""
	}
	wantOutcomes(t, many, map[string]string{
		`metadata.all(a, metadata.all(b, a != "x" || b != "x"))`: tooMuch,
		`metadata.all(key, size(metadata.long) > 0)`:             tooMuch,
		`metadata.map(key, metadata.long + key).size() > 0`:      tooMuch,
	})
}

func BenchmarkHolds(b *testing.B) {
	keys := func(n int) *File {
		file := &File{Metadata: map[string]string{}}
		for i := range n {
			file.Metadata[fmt.Sprint(i)] = ""
		}
		return file
	}
	const loop = `metadata.exists(key, key.startsWith("x-"))`
	for _, test := range []struct {
		name, expression string
		file             *File
	}{
		{"plain", `mediaType == "text/csv" && metadata.env == "prod"`, order},
		{"missing", `metadata.gone == "a" || size < 1`, order},
		{"1000 keys", loop, keys(1000)},
		{"10000 keys", loop, keys(10_000)},
		{"100000 keys", loop, keys(100_000)},
	} {
		b.Run(test.name, func(b *testing.B) {
			c, err := Compile(test.expression)
			for err == nil && b.Loop() {
				_, err = c.Holds(test.file)
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
