package pull

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/flowfile"
)

func serve(t *testing.T, handler http.HandlerFunc) *bundle.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &bundle.Endpoint{URL: server.URL}
}

// reply is what a scripted server answers.
type reply struct {
	status int
	header map[string]string
	body   string
}

func (r reply) send(w http.ResponseWriter) {
	for name, value := range r.header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(max(r.status, http.StatusOK))
	fmt.Fprint(w, r.body)
}

type header = map[string]string

func TestAURLIsTakenOnlyWhenItHasChanged(t *testing.T) {
	t.Parallel()
	for _, validator := range []string{"etag", "time", "time of this second", "none"} {
		var version, bodies atomic.Int64
		endpoint := serve(t, func(w http.ResponseWriter, request *http.Request) {
			var modified time.Time
			switch validator {
			case "etag":
				w.Header().Set("Etag", fmt.Sprintf(`"%d"`, version.Load()))
			case "time":
				modified = time.Unix(1e9+version.Load(), 0)
			case "time of this second":
				modified = time.Unix(1e9, 0)
				w.Header().Set("Date", modified.UTC().Format(http.TimeFormat))
			}
			recorder := httptest.NewRecorder()
			recorder.Header()["Etag"] = w.Header()["Etag"]
			if http.ServeContent(recorder, request, "", modified, strings.NewReader("")); recorder.Code == http.StatusOK {
				bodies.Add(1)
			}
			http.ServeContent(w, request, "", modified, strings.NewReader(fmt.Sprint(version.Load()/2)))
		})
		endpoint.URL += "/rates/caf%C3%A9.csv?key=secret"
		r := embedded(t)
		r.configure(bundle.Pull{HTTP: endpoint})
		r.wantPulled("café.csv=0")
		r.wantPulled()
		version.Add(1) // the same content again
		r.wantPulled()
		r.wantPulled()
		version.Add(1)
		r.wantPulled("café.csv=1")
		if conditional := validator == "etag" || validator == "time"; conditional != (bodies.Load() == 3) {
			t.Errorf("with %s, %d bodies were sent", validator, bodies.Load())
		}
		if from := r.file("café.csv").Metadata.Map()[originKey]; from+"?key=secret" != endpoint.URL {
			t.Errorf("it came from %q", from)
		}
	}
}

func TestAReplyIsTakenWholeOrReported(t *testing.T) {
	t.Parallel()
	var zipped strings.Builder
	zipper := gzip.NewWriter(&zipped)
	fmt.Fprint(zipper, "plain")
	must(t, zipper.Close())
	elsewhere := serve(t, func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprint(w, "moved", request.Header.Get("Authorization"), request.Referer())
	})
	var next atomic.Pointer[reply]
	endpoint := serve(t, func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") == "Bearer secret" {
			next.Load().send(w)
		}
	})
	endpoint.Headers = header{"Authorization": "Bearer secret"}
	r := embedded(t)
	r.configure(bundle.Pull{HTTP: endpoint}, func(source *bundle.DataSource) { source.MaxFileSize = 10 })
	for _, c := range []struct {
		reply
		file, failure string
	}{
		{reply: reply{header: header{"Content-Disposition": `attachment; filename="..\\..\\a.txt"`}, body: "1"}, file: "a.txt=1"},
		{reply: reply{header: header{"Content-Disposition": `attachment; filename*=UTF-8''%C3%A9.txt`}, body: "2"}, file: "é.txt=2"},
		{reply: reply{header: header{"Content-Disposition": "attachment; filename=\"\xe9.csv\""}, body: "3"}, file: "é.csv=3"},
		{reply: reply{header: header{"Content-Encoding": "gzip"}, body: zipped.String()}, file: "127.0.0.1=plain"},
		{reply: reply{status: 302, header: header{"Location": elsewhere.URL}}, file: "127.0.0.1=moved"},
		{reply: reply{status: 302, header: header{"Location": "/"}}, failure: "redirected more than 10 times"},
		{reply: reply{status: 401, body: "bad token secret"}, failure: "401 Unauthorized\nbad token [hidden]"},
		{reply: reply{header: header{"Content-Length": "9"}, body: "cut"}, failure: "unexpected EOF"},
		{reply: reply{body: "far too large"}, failure: "maxFileSize"},
	} {
		if next.Store(&c.reply); c.failure != "" {
			r.wantFailure(c.failure)
		} else {
			r.wantPulled(c.file)
		}
	}
}

func flowFiles(names ...string) (stream string) {
	for _, name := range names {
		stream += string(flowfile.AppendHeader(nil, flowfile.Header{Attributes: header{"filename": name, originKey: "forged", "dataSource": "pushed"}, Size: 1})) + "x"
	}
	return stream
}

func TestAHookMovesOnOnlyWithWhatIsStored(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *replica) {
		var script atomic.Pointer[map[string]reply]
		endpoint := serve(t, func(w http.ResponseWriter, request *http.Request) {
			answer, known := (*script.Load())[request.Header.Get(cursorHeader)]
			if !known || request.Method != http.MethodPost || request.Header.Get(sourceHeader) != feed {
				answer.status = http.StatusTeapot
			}
			answer.send(w)
		})
		answer := func(replies map[string]reply) { script.Store(&replies) }
		r.configure(bundle.Pull{Hook: endpoint}, func(source *bundle.DataSource) { source.Metadata = header{"team": "a"} })

		answer(map[string]reply{
			"":  {header: header{cursorHeader: "1", moreHeader: "True", "Filename": "a", "Metadata": `{"k":1}`}, body: "1"},
			"1": {status: 204, header: header{cursorHeader: "2", moreHeader: "true"}},
			"2": {header: header{cursorHeader: "3", "Content-Type": flowfile.MediaTypeV3}, body: flowFiles("b", "c") + "cut"},
		})
		r.wantFailure("FlowFile 3", "a=1")
		answer(map[string]reply{"2": {header: header{cursorHeader: "3", "Content-Type": flowfile.MediaTypeV3}, body: flowFiles("b", "c")}})
		r.wantPulled("b=x", "c=x")
		if a, b := r.file("a").Metadata.Map(), r.file("b"); a["k"] != "1" || a["team"] != "a" || b.DataSource != feed || b.Metadata.Map()[originKey] != endpoint.URL {
			t.Errorf("got %v and %+v", a, b)
		}

		for failure, bad := range map[string]reply{
			"does not move on":      {header: header{moreHeader: "true", "Filename": "again"}},
			"must be true or false": {header: header{cursorHeader: "4", moreHeader: "yes"}},
			"at most 4 KiB":         {header: header{cursorHeader: strings.Repeat("c", maxCursor+1)}},
			"Filename":              {header: header{cursorHeader: "4"}, body: "x"},
			"500":                   {status: 500, header: header{cursorHeader: "4"}},
		} {
			answer(map[string]reply{"3": bad})
			r.wantFailure(failure)
		}
		answer(map[string]reply{
			"3": {status: 204, header: header{cursorHeader: "4", moreHeader: "true"}},
			"4": {status: 204, header: header{cursorHeader: "3", moreHeader: "true"}},
		})
		r.wantFailure("does not move on")
		answer(map[string]reply{"4": {header: header{"Content-Type": flowfile.MediaTypeV3}}})
		r.wantPulled()

		// A hook with no cursor is a timer, whose tick a crash must not repeat.
		answer(map[string]reply{"4": {header: header{"Filename": "tick"}}})
		must(t, r.claimed().fetch(t.Context()))
		states, err := r.store.Catalog.Pulls(t.Context())
		if r.wantNews("tick="); err != nil || time.Until(states[r.currentPlans()[feed].id].NextRun) < time.Hour {
			t.Errorf("the pull is still due: %v", err)
		}
	})
}
