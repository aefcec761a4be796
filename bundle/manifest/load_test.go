package manifest

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestEveryWayOfSavingGivesTheSameBundle(t *testing.T) {
	plain := doc("DataSource", "a", "metadata: {k: é/😀}")
	windows := strings.ReplaceAll(plain, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":            windows,
		"BOM":             "\ufeff" + plain,
		"UTF-16":          utf16,
		"empty documents": "# note\n---\n---\n" + plain + "# end\n",
		"JSON": "{\n\t" + `"apiVersion":"deltagate.io\/v1alpha1","kind":"DataSource","metadata":{"name":"a"},` +
			`"spec":{"metadata":{"k":"\u00e9\/\ud83d\ude00"}}}`,
		"kubectl get": `apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
- apiVersion: deltagate.io/v1alpha1
  kind: DataSource
  metadata:
    name: a
    namespace: prod
    creationTimestamp: "2026-01-02T03:04:05Z"
    generation: 2
    resourceVersion: "17"
    uid: 0b2c6c1e-3a57-4a3e-9d0e-0f5d3c1f7a11
    managedFields: [{manager: kubectl, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:spec": {}}}]
  spec: {paused: false, metadata: {k: é/😀}}
  status: {observedGeneration: 2}
`,
	} {
		t.Run(name, func(t *testing.T) { equal(t, mustLoad(t, text), mustLoad(t, plain)) })
	}
}

func TestProblemsSayWhere(t *testing.T) {
	source := doc("DataSource", "a", "")
	for text, want := range map[string]string{
		source + source: "m.yaml:10: DataSource/a: metadata.name: is also defined at m.yaml:4",
		source + doc("DataSource", "b", "routes: [{name: q, to: {name: s}},\n {name: r,\n to: {nme: s}}]"): "m.yaml:13: DataSource/b: spec.routes[1].to.nme: unknown",
		doc("DataSource", "a", "paused: true,\n paused: false"):                                            "m.yaml:6: DataSource/a: spec.paused: duplicate key",
		doc("DataSource", "a", `"\e[2J": 1`):                                                               `m.yaml:5: DataSource/a: "spec.\x1b[2J": unknown`,
		strings.TrimSuffix(source, "---\n") + source:                                                       `m.yaml:6: duplicate key "apiVersion"; is a --- missing`,
		doc("Deployment", "a", ""):                                                                         `m.yaml:2: Deployment/a: kind: unknown kind "Deployment"; expected one of`,
		source + "a:\n\tb: c":                                                                              "m.yaml:8: not valid YAML",
		source + "- a":                                                                                     "m.yaml:7: expected a resource",
		"a: \xe9":                                                                                          "m.yaml: is not UTF-8",
	} {
		_, problems := loadText(text)
		contains(t, fmt.Sprint(problems), want)
	}
}

func TestAllProblemsOfAResourceAreReported(t *testing.T) {
	b, problems := loadText(doc("DataSource", "A", "pause: true, maxFileSize: 0, routes: [{name: r}]") + doc("DataSource", "b", ""))
	var fields []string
	for _, p := range problems {
		fields = append(fields, p.Field)
	}
	equal(t, fields, []string{"metadata.name", "spec.pause", "spec.routes[0].to", "spec.maxFileSize"})
	equal(t, b, mustLoad(t, doc("DataSource", "b", "")))
}

func TestOversizedFileIsRefused(t *testing.T) {
	_, problems := Load([]File{Read("big", strings.NewReader(strings.Repeat(" ", maxFileBytes+1)))})
	contains(t, fmt.Sprint(problems), "big: cannot be read: it is larger than 16 MiB")
}

func FuzzLoad(f *testing.F) {
	for _, file := range append(ReadPath("testdata/valid"), ReadPath("testdata/invalid")...) {
		f.Add(string(file.Data))
	}
	f.Add(tokenAccount("a", "s") + secretDoc("s", "data: {token: YQ==}"))
	f.Add("kind: List\nitems: [&a {kind: DataSource, metadata: {name: a}}, *a, {<<: *a}]")
	f.Add("kind: DataSource\napiVersion: deltagate.io/v1alpha1\nmetadata:\nspec: {routes: [null], aliases: [null]}")
	f.Fuzz(func(t *testing.T, text string) {
		b, problems := loadText(text)
		for _, p := range problems {
			if p.File != "m.yaml" || p.Message == "" || strings.ContainsAny(p.String(), "\n\x1b") {
				t.Errorf("malformed problem %#v", p)
			}
		}
		for _, source := range b.DataSources {
			for _, route := range source.Routes {
				if flow := "/" + route.Flow + "/"; strings.Contains(flow, "/.") || strings.Contains(flow, "//") {
					t.Errorf("unsafe flow %q", route.Flow)
				}
			}
		}
	})
}

func BenchmarkLoad500DataSources(b *testing.B) {
	var text strings.Builder
	text.WriteString(doc("EgressSink", "s", ""))
	for i := range 500 {
		text.WriteString(doc("DataSource", fmt.Sprint("source-", i),
			fmt.Sprintf("aliases: [Source_%d], maxFileSize: 1Gi, routes: [{name: r, to: {name: s}, flow: f}]", i)))
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, problems := loadText(text.String()); len(problems) > 0 {
			b.Fatal(problems)
		}
	}
}

func TestNoBreakSpaceIsNamed(t *testing.T) {
	_, problems := loadText(strings.Replace(doc("DataSource", "a", ""), "kind: ", "kind:\u00a0", 1))
	contains(t, fmt.Sprint(problems), "line 2 has a no-break space")
}
