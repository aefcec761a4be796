package ui_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"maps"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/deltagate/deltagate/api/client"
)

func picture(t *testing.T) string {
	var out bytes.Buffer
	must(t, png.Encode(&out, image.NewGray(image.Rect(0, 0, 40, 30))))
	return out.String()
}

func TestSearchPageAndDelete(t *testing.T) {
	s := start(t)
	for i := range 53 {
		s.store(fmt.Sprintf("report-%02d.csv", i), "x")
	}
	s.send(client.Upload{DataSource: "default", Name: "notes.txt", Metadata: map[string]string{"team": "é"}}, "x", "COMPLETE")
	s.fail("report-refused.csv", "x")

	s.open("/files")
	s.set("#filter [name=metadata]", "team=é")
	s.follow("#filter", "Search")
	if got := eval[string](s.tab, "location.search"); got != "?metadata=team%3D%C3%A9" || s.count("tbody tr") != 1 {
		t.Fatalf("%s finds %s", got, s.text("tbody"))
	}
	s.open("/files?name=report")
	s.follow("#results", "Find names that contain it")
	s.want("#results", "50 files on this page", "report-52.csv")
	s.follow("#results", "Older")
	s.want("#results", "4 files on this page", "report-00.csv")

	s.do(chromedp.Click(chromedp.CSS("#pick-all")), chromedp.Click(chromedp.CSS("[name=pick]")))
	s.want("#picked", "3 checked")
	s.follow("#results", "Delete")
	s.wantNo("main", "Not yet delivered")
	s.follow("#confirm", "Delete 3 files")
	s.want("main", "Deleted 3 files.", "report-03.csv")

	s.follow("#results", "Delete")
	s.want("main", "Delete 51 files?", "Not yet delivered: 1 file")
	s.store("report-late.csv", "x")
	s.follow("#confirm", "Delete 51 files")
	s.open("/files")
	s.want("#results", "2 files", "report-late.csv", "notes.txt")
}

func TestAnnotateByKeyboard(t *testing.T) {
	s := start(t)
	did := s.store("a.txt", "x")
	tabTo := func(selector string) {
		t.Helper()
		for range 40 {
			s.do(chromedp.KeyEvent(kb.Tab))
			if !eval[bool](s.tab, `document.activeElement.checkVisibility() && getComputedStyle(document.activeElement).outlineStyle !== "none"`) {
				t.Fatalf("the focus is not visible on %.200s", eval[string](s.tab, "document.activeElement.outerHTML"))
			}
			if eval[bool](s.tab, `document.activeElement.matches(%s)`, selector) {
				return
			}
		}
		t.Fatalf("the keyboard does not reach %s", selector)
	}
	s.open("/files")
	s.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	tabTo("#filter [name=name]")
	tabTo("tbody a")
	s.load(chromedp.KeyEvent(kb.Enter))
	tabTo(".annotate input")
	s.load(chromedp.KeyEvent("case" + kb.Tab + "open" + kb.Enter))
	s.want("#annotations", "case open")

	tabTo(".edit summary")
	s.do(chromedp.KeyEvent(kb.Enter + kb.Tab + kb.End + kb.Enter + "again"))
	s.load(chromedp.KeyEvent(kb.Tab + kb.Enter))
	s.set(".annotate [name=key]", "case")
	s.follow("#annotations", "Add")
	s.want("#annotations", "has another value already")
	if got := s.record(did).Annotations; !maps.Equal(got, map[string]string{"case": "open\nagain"}) {
		t.Errorf("the annotations are %q", got)
	}
}

func TestBrowseTheSinkAndItsContents(t *testing.T) {
	s := start(t)
	did := s.send(client.Upload{DataSource: "default", Name: "été #1?/50% a.json", Metadata: map[string]string{"team": "sales"}}, `{"a":[1]}`, "COMPLETE")
	s.store("dot.png", picture(t))
	s.store("long.txt", "first "+strings.Repeat("word ", 60_000)+"last")

	s.open("/")
	s.follow("#sinks", "Browse")
	s.follow("#entries", "default")
	s.wantNo("#entries", "metadata.json")
	s.follow("#entries", "dot.png")
	if width := eval[int](s.tab, `document.querySelector("#content img").naturalWidth`); width != 40 {
		t.Errorf("the image is %d wide", width)
	}
	s.open("/sinks/egress-sink/default?open=long.txt")
	s.wantNo("#content pre", "last")
	s.follow("#content", "End")
	s.want("#content pre", "last")
	s.follow("h1", "default")
	s.follow("#entries", "été #1?")
	s.follow("#entries", "50% a.json")
	s.want("#metadata", "team sales")
	s.want("#content", `{ "a": [ 1 ] }`)
	s.follow("#content", "Hex")
	s.want("#content", "00000000 7b 22 61")
	s.follow("#details", "Show its record")
	s.want("main", did, "Delivered to EgressSink egress-sink")
}

func TestWhatUsersWroteStaysText(t *testing.T) {
	const markup = `"'></textarea></title><img src=x onerror="window.ran=1" class=planted><script class=planted>window.ran=1</script>`
	const svg = `<svg xmlns="http://www.w3.org/2000/svg" class="planted" onload="window.ran=1"><script>window.ran=1</script></svg>`
	s := start(t)
	page := s.send(client.Upload{DataSource: "orders", Name: markup + "\u202etxt.exe", MediaType: "text/html", Metadata: map[string]string{markup: markup}}, markup, "ERROR")
	must(t, s.api.Annotate(t.Context(), page, map[string]string{markup: markup}, false))
	drawing := s.send(client.Upload{DataSource: "default", Name: "<b class=planted>.svg", MediaType: "image/svg+xml"}, svg, "COMPLETE")

	for path, shows := range map[string]string{
		"/files": markup + `\u202etxt.exe`, "/files/" + page: markup, "/files/" + drawing: svg,
		"/files/confirm?action=delete&stage=ERROR": markup, "/files?%3Cb+class%3Dplanted%3E=1": "<b class=planted>",
		"/sinks/egress-sink/default": "<b class=planted>.svg", "/sinks/egress-sink/default/%3Cb%20class=planted%3E.svg": svg,
	} {
		s.open(path)
		s.want("main", shows)
		s.wantNo("main", "\u202e")
		if s.count(".planted") > 0 || eval[bool](s.tab, `"ran" in window`) {
			t.Errorf("%s let markup in", path)
		}
	}
	s.open("/files/" + page)
	s.want("#timeline", markup)
	got := eval[string](s.tab, `fetch(%s).then(({headers: h}) => ["type", "disposition", "security-policy"].map((name) => h.get("content-" + name).split(";")[0]) + "," + h.get("x-content-type-options"))`,
		"/files/"+drawing+"/download")
	if got != "application/octet-stream,attachment,sandbox,nosniff" {
		t.Errorf("a download has the headers %s", got)
	}
}
