package ui_test

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

func TestErrorsLeadFromTheDashboardToResume(t *testing.T) {
	s := start(t)
	first, second := s.fail("1.json", "no such customer"), s.fail("2.json", "no such customer")
	s.open("/")
	s.refreshUntil("#alerts", "2 files have errors")
	s.follow("#alerts", "Show errors")
	s.want("main", "partner DataSink", "2 errors", "400")
	s.follow(".groups", "Resume")
	s.want("main", "Resume 2 files?", "1.json")
	later := s.fail("3.json", "no such customer")
	s.mended.Store(true)
	s.follow("#confirm", "Resume 2 files")
	s.want("main", "Resumed 2 files.")
	s.awaitStage(first, "COMPLETE")
	s.awaitStage(second, "COMPLETE")

	s.refreshUntil("main", "1 error")
	s.follow(".groups", "Acknowledge")
	s.set("[name=reason]", "sent by mail")
	s.follow("#confirm", "Acknowledge 1 file")
	s.refreshUntil("main", "No errors")
	s.open("/files/" + later)
	s.want("#timeline", "Failed at DataSink partner", "no such customer", "sent by mail")
	s.follow("#actions", "Replay")
	s.set("[name=to]", "DataSink/partner")
	s.follow("#confirm", "Replay 1 file")
	s.open("/files?name=3.json")
	s.follow("tbody", "3.json")
	s.want("#timeline", "a replay of "+later)
}

func TestTheDashboardRefreshesInPlaceAndLeadsToWaitingFiles(t *testing.T) {
	s := start(t)
	many := func(config *bundle.Bundle) {
		config.DataSources = slices.Clone(config.DataSources)
		for i := range 500 {
			config.DataSources = append(config.DataSources, servertest.Source(fmt.Sprintf("feed-%03d", i), "egress-sink"))
		}
	}
	s.configure(many)
	s.store("a.txt", "x")
	s.open("/")
	s.want("main", "Nothing needs attention", "1 to 25 of 502")
	s.do(chromedp.Focus(chromedp.CSS("#source-feed-010 a")))
	const place = `document.activeElement.getBoundingClientRect().top`
	before := eval[float64](s.tab, place)

	s.configure(func(config *bundle.Bundle) {
		many(config)
		config.DataSources = append(config.DataSources, servertest.Source("a-new-source", "gone"))
	})
	s.send(client.Upload{DataSource: "a-new-source", Name: "waiting.txt"}, "x", "IN_FLIGHT")
	s.refreshUntil("#alerts", "EgressSink gone is missing. 1 file has waited for")
	if after := eval[float64](s.tab, place); s.text(":focus") != "feed-010" || math.Abs(after-before) > 5 {
		t.Errorf("the focus has moved from feed-010 at %v to %q at %v", before, s.text(":focus"), after)
	}
	s.follow("#alerts", "Show waiting files")
	s.want("#results", "waiting.txt", "1 file,")

	s.open("/")
	s.set("[name=find]", "FEED-49")
	s.follow("main", "Find")
	if rows := s.count("#sources tbody tr"); rows != 10 {
		t.Errorf("%d sources are found", rows)
	}
	must(t, s.server.Stop())
	s.refreshUntil("#stale", "The server does not answer. These figures are from")
}

func TestAPullShowsItsRunsAndRunsNow(t *testing.T) {
	var mended atomic.Bool
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, "prices")
	}))
	defer feed.Close()
	s := start(t)
	s.configure(func(config *bundle.Bundle) {
		config.DataSources = []bundle.DataSource{{Name: "prices", Pull: &bundle.Pull{
			Schedule: "@every 24h", HTTP: &bundle.Endpoint{URL: feed.URL + "/prices.csv", Timeout: time.Minute},
		}}}
	})
	s.open("/")
	s.follow("#source-prices", "Run now")
	s.want("#notice", "The pull of prices will run now.")
	s.refreshUntil("#alerts", "The last pull of prices failed.")
	s.want("#source-prices", "404")
	mended.Store(true)
	s.follow("#source-prices", "Run now")
	s.refreshUntil("#alerts", "Nothing needs attention")
	s.refreshUntil("#source-prices", "next in 23 h")
	s.find("prices.csv")
}

func TestNoPageScrollsSidewaysOnAPhone(t *testing.T) {
	s := start(t)
	long := strings.Repeat("unbroken", 25)
	did := s.send(client.Upload{DataSource: "orders", Name: long, Metadata: map[string]string{long: long}}, long, "ERROR")
	s.store(long, long)
	s.do(chromedp.EmulateViewport(360, 740))
	for _, path := range []string{
		"/", "/files?sink=DataSink/partner", "/files/" + did + "?view=hex", "/files/confirm?action=replay&name=" + long,
		"/errors", "/upload", "/sinks", "/sinks/egress-sink/default", "/sinks/egress-sink/default/" + long,
	} {
		if status, width := s.open(path), eval[int](s.tab, "document.documentElement.scrollWidth"); status != http.StatusOK || width > 360 {
			t.Errorf("%.40s answers %d, and is %d pixels wide", path, status, width)
		}
	}
}
