package server_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

// conditional returns the source "default" with the routes "0", "1" and so on, to sinks that are missing.
func conditional(conditions ...string) *bundle.Bundle {
	source := bundle.DataSource{Name: "default", Metadata: pairs{"team": "a"}}
	for i, when := range conditions {
		name := strconv.Itoa(i)
		source.Routes = append(source.Routes, bundle.Route{Name: name, To: bundle.EgressSink{Name: name}.Ref(), Flow: "f", When: when})
	}
	return sources(source)
}

func TestAFileTakesTheRoutesWhoseConditionsHold(t *testing.T) {
	p := start(t, conditional(`mediaType == "text/csv"`, `size > 3`, `metadata.env == "prod" && metadata.team == "a"`, `name.endsWith(".xml")`))
	for _, c := range []struct {
		headers      header
		body, routes string
	}{
		{nil, "x", ""},
		{header{"Content-Type": "Text/CSV ; charset=UTF-8"}, "x", "0"},
		{header{"Content-Encoding": "gzip"}, gzipped(t, "abc"), ""},
		{header{"Content-Encoding": "gzip"}, gzipped(t, "abcd"), "1"},
		{header{"Metadata": `{"env":"prod"}`}, "x", "2"},
		{packaged, flowFile(pairs{"filename": "a.xml", "env": "prod"}, "abcd"), "123"},
	} {
		file, routes := p.show(p.store(c.body, c.headers)), ""
		for _, delivery := range file.Deliveries {
			routes += delivery.Route
		}
		if routes != c.routes || file.Unrouted != (routes == "") || (file.Stage == "COMPLETE") != file.Unrouted {
			t.Errorf("%q gives %+v", c.headers, file)
		}
	}
}

func TestAFailingConditionIsAnErrorThatReadsAlikeForAllFiles(t *testing.T) {
	conditions := []string{"", `int(name) > 1`, `timestamp(name) > timestamp(0)`, `name.split(".")[size] == ""`, `name.substring(size) == ""`,
		`"a".matches(name)`, `timestamp(0).getHours(name) == 1`, `duration(name) > duration("1s")`, `not CEL`}
	p := start(t, conditional(conditions...))
	one, other := p.show(p.store("12345678", header{"Filename": "(a"})), p.show(p.store("123456789", header{"Filename": "(b"}))
	if one.Stage != "ERROR" || len(one.Deliveries) != len(conditions) || one.Deliveries[0].State != "IN_FLIGHT" {
		t.Fatalf("got %+v", one)
	}
	for i := 1; i < len(conditions); i++ {
		d := one.Deliveries[i]
		first, rest, _ := strings.Cut(d.LastError, "\n")
		if d.State != "ERROR" || d.Attempts != 0 || !strings.Contains(first, fmt.Sprintf(`route "%d"`, i)) || !strings.HasPrefix(rest, "Fix the condition, then replay") ||
			!strings.HasPrefix(other.Deliveries[i].LastError, first+"\n") {
			t.Errorf("%s gives %+v and %+v", conditions[i], d, other.Deliveries[i])
		}
	}
}

func limited(limit bundle.RateLimit) *bundle.Bundle {
	return sources(bundle.DataSource{Name: "default", RateLimit: &limit}, bundle.DataSource{Name: "other"})
}

// wantWait requires a 429 that asks for this many hours, less what a test can take.
func wantWait(t *testing.T, reply *servertest.Reply, hours int) {
	t.Helper()
	got, err := strconv.Atoi(reply.Want(429, "rateLimit").Header.Get("Retry-After"))
	if want := hours * 3600; err != nil || got > want+1 || got < want-600 {
		t.Errorf("Retry-After is %d, want %d", got, want)
	}
}

func TestARateLimitChargesOnlyForWhatIsStored(t *testing.T) {
	limit := bundle.RateLimit{Files: 4, Per: 4 * time.Hour}
	p, key, one := start(t, limited(limit)), header{"Idempotency-Key": "k"}, flowFile(pairs{"filename": "a"}, "x")
	did := p.store("x", key)
	for range 5 {
		p.send("x", key).Want(200, did)
		p.send("y", key).Want(422)
		p.send(one+one+"broken", packaged).Want(400)
		wantWait(t, p.send(strings.Repeat(one, 4), packaged), 1)
	}
	p.store(strings.Repeat(one, 3), packaged)

	must(t, p.Configure(limited(limit)))
	wantWait(t, p.send("x"), 1)
	wantWait(t, p.send(one+one, packaged), 2)
	wantWait(t, p.send(flowFile(pairs{"filename": "a"}, strings.Repeat("x", 1<<20+1))[:1000], packaged), 4)
	_, reply := p.begin("Content-Length: 5\r\nExpect: 100-continue", "")
	if status, _ := reply(); status != 429 {
		t.Errorf("got %d before the body", status)
	}
	p.send("x", key).Want(200, did)
	p.store("x", header{"DataSource": "other"})
	if stored := p.search("{}"); len(stored) != 5 {
		t.Errorf("%d files were stored", len(stored))
	}
}

func TestARequestLargerThanTheBurstLeavesDebt(t *testing.T) {
	p := start(t, limited(bundle.RateLimit{Files: 100, Per: time.Hour}))
	pack := strings.Repeat(flowFile(pairs{"filename": "a"}, "x"), 2000)
	p.store(pack, packaged)
	wantWait(t, p.send(pack, packaged), 20)

	must(t, p.Configure(limited(bundle.RateLimit{Bytes: 10, Per: 10 * time.Hour})))
	p.store("123456")
	wantWait(t, p.send("123456"), 2)
	zipped := header{"Content-Encoding": "gzip"}
	wantWait(t, p.send(gzipped(t, "12345"), zipped), 6)
	p.store(gzipped(t, "1234"), zipped)
	wantWait(t, p.send("1"), 1)
}

func TestTheIngressSwitchRefusesAll(t *testing.T) {
	config := sources(bundle.DataSource{Name: "default"})
	config.DataPlane = &bundle.DataPlane{IngressOff: true}
	p := start(t, config)
	if p.send("x").Want(503, "switched off").Header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	p.wantNothingStored()
	must(t, p.Configure(sources(config.DataSources...)))
	p.store("x")
}
