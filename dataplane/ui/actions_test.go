package ui_test

import (
	"archive/tar"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

func (v visitor) count(action client.Action, filter api.Filter) int {
	v.t.Helper()
	result, err := v.api.Act(v.t.Context(), action, api.ActionRequest{Filter: filter, DryRun: true})
	must(v.t, err)
	return result.Count
}

// groupLink returns where a button leads in the group of errors that has this size.
func (v visitor) groupLink(size, button string) string {
	v.t.Helper()
	var found []string
	pattern := regexp.MustCompile(`(?s)<b>` + size + `</b>.*?href="([^"]*)">` + button + `<`)
	servertest.Eventually(v.t, "a group has "+size+" errors", func() bool {
		found = pattern.FindStringSubmatch(v.get("/errors").want(http.StatusOK).body)
		return found != nil
	})
	return html.UnescapeString(found[1])
}

func TestAGroupOfErrorsIsActedOnAlone(t *testing.T) {
	// Each file's content says what the two sinks answer.
	partner := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		statuses := map[string]*int{"/a": new(0), "/b": new(0)}
		_, _ = fmt.Fscan(r.Body, statuses["/a"], statuses["/b"])
		w.WriteHeader(*statuses[r.URL.Path])
	}))
	defer partner.Close()
	config := &bundle.Bundle{DataSources: []bundle.DataSource{{Name: "default"}}}
	for _, name := range []string{"a", "b"} {
		sink := bundle.DataSink{Name: name, Concurrency: 1, GiveUpAfter: time.Hour, HTTP: &bundle.HTTPSink{
			Endpoint: bundle.Endpoint{URL: partner.URL + "/" + name, Timeout: time.Minute}, Method: http.MethodPost, Format: bundle.FormatRaw,
		}}
		config.DataSinks = append(config.DataSinks, sink)
		config.DataSources[0].Routes = append(config.DataSources[0].Routes, bundle.Route{Name: name, To: sink.Ref(), Flow: name})
	}
	v := start(t, config)
	var dids []string
	for _, answers := range []string{"400 200", "400 200", "400 200", "200 400", "422 400"} {
		dids = append(dids, v.store(answers))
	}
	var cause string
	servertest.Eventually(t, "every delivery has been tried", func() bool {
		found, err := v.api.Search(t.Context(), api.SearchRequest{})
		must(t, err)
		cause, _, _ = strings.Cut(found.DeltaFiles[4].ErrorCause, "\n")
		return !slices.ContainsFunc(found.DeltaFiles, func(f api.DeltaFile) bool {
			return f.Deliveries[0].State == "IN_FLIGHT" || f.Deliveries[1].State == "IN_FLIGHT"
		})
	})
	v.importErrors(1200, 1, cause+"\nthe details")
	v.importErrors(7, 2, cause+", and more")
	v.importErrors(8, 3, strings.ToUpper(cause)+" ")
	open := api.Filter{Stage: "ERROR"}

	records := 0
	for entries := tar.NewReader(strings.NewReader(v.get(v.groupLink("1,200", "Export")).want(http.StatusOK).body)); ; records++ {
		_, err := entries.Next()
		if err == io.EOF {
			break
		}
		must(t, err)
	}
	if records != 1200 {
		t.Errorf("the export has %d records", records)
	}
	v.post("/files/confirm", v.get(v.groupLink("1,200", "Acknowledge")).want(http.StatusOK, "Acknowledge 1,200 files?").form()).want(http.StatusSeeOther)
	if left := v.count(client.Acknowledge, open); left != 5+7+8 {
		t.Fatalf("%d errors are left", left)
	}
	v.post("/files/confirm", v.get(v.groupLink("3", "Acknowledge")).want(http.StatusOK, "Acknowledge 3 files?").form()).want(http.StatusSeeOther)
	if left, others := v.count(client.Acknowledge, open), v.count(client.Acknowledge, api.Filter{DIDs: dids[3:]}); left != 2+7+8 || others != 2 {
		t.Errorf("%d errors are left, %d of them at the sinks", left, others)
	}
}

func TestEveryGroupFindsJustItsFiles(t *testing.T) {
	v := start(t, servertest.Default())
	long := strings.Repeat("é", 1024)
	causes := []string{"broken", "", " ", "broken\r\nat line 1", `"broken"`, long + "and more", long[2:]}
	for i, cause := range causes {
		v.importErrors(2+i, 1, cause)
	}
	for i := range causes {
		size := strconv.Itoa(2 + i)
		v.get(v.groupLink(size, "Acknowledge")).want(http.StatusOK, "Acknowledge "+size+" files?")
		// The list passes its filter on in a form, where a browser changes line ends.
		form := v.get(strings.Replace(v.groupLink(size, "Export"), "/export", "", 1)).want(http.StatusOK, size+" files, newest first").form()
		v.get("/files/confirm?action=delete&"+strings.ReplaceAll(form.Encode(), "%0D", "%0D%0A")).want(http.StatusOK, "Delete "+size+" files?")
	}
}

func TestOtherCausesOfferNoActionThatWouldMissThem(t *testing.T) {
	v := start(t, servertest.Default())
	v.importErrors(3, 1, api.OtherCauses)
	body := v.get("/errors").want(http.StatusOK, "3 Other causes").body
	if strings.Contains(body, "/files/confirm") {
		t.Errorf("the page offers an action:\n%s", body)
	}
	all := regexp.MustCompile(`href="([^"]*)">Show all<`).FindStringSubmatch(body)
	v.get(html.UnescapeString(all[1])).want(http.StatusOK, "3 files, newest first")
}

func TestALargeActionCoversNoMoreThanWasCounted(t *testing.T) {
	v := start(t, servertest.Default())
	v.importErrors(1001, 10, "broken")
	all := api.Filter{Stage: "ERROR"}
	confirmation := v.get("/files/confirm?action=delete&stage=ERROR").want(http.StatusOK, "Delete 1,001 files?").form()

	// The newer files are left out unasked. The older one would be caught, so it takes a new confirmation.
	v.importErrors(2, 11, "broken")
	v.importErrors(1, 9, "broken")
	confirmation = v.post("/files/confirm", confirmation).want(http.StatusConflict, "Nothing was done", "Delete 1,002 files?").form()
	if kept := v.count(client.Delete, all); kept != 1004 {
		t.Fatalf("%d files are kept", kept)
	}
	v.post("/files/confirm", confirmation).want(http.StatusSeeOther)
	if kept := v.count(client.Delete, all); kept != 2 {
		t.Errorf("%d files are kept", kept)
	}
}

func TestAMistakenFilterSelectsNothing(t *testing.T) {
	v := start(t, servertest.Default())
	v.store("x")
	v.get("/files/confirm?action=delete").want(http.StatusBadRequest, "set a filter")
	v.get("/files/confirm?action=delete&name=+").want(http.StatusBadRequest, "set a filter")
	v.get("/files/confirm?action=delete&dataSources=default&filename=b.txt").want(http.StatusBadRequest, "filename", "no such condition")
	v.get("/files?createdAfter=yesterday").want(http.StatusBadRequest, `value="yesterday"`, "an age such as 2h")
	nothing := v.get("/files/confirm?action=delete&name=b.txt").want(http.StatusOK, "No files to delete").form()
	nothing.Set("counted", "1")
	v.post("/files/confirm", nothing).want(http.StatusConflict, "No files to delete")
}
