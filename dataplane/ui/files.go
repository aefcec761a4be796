package ui

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/text/argument"
)

const filesPerPage = 50

type filesPage struct {
	// Form is the filter as it was typed.
	Form    url.Values
	Stages  []string
	Problem string
	// Understood is the filter in its one spelling, by which a menu finds its choice.
	Understood url.Values
	// DIDs joins all that the address has, for one field.
	DIDs string
	// Advanced is set if the filter uses a field that is folded away at first.
	Advanced, Filtered bool

	Files         []api.DeltaFile
	Actions       []action
	Newest, Older string
	// Wider searches for the name as a part of names.
	Wider string
}

// Fields returns the values of a repeatable field, and a blank for one more.
func (p filesPage) Fields(name string) []string { return append(slices.Clone(p.Form[name]), "") }

func listFiles(v *visit) error {
	form := filled(v.request.Form)
	// One address for one search, without the blanks that a form sends.
	if form.Encode() != v.request.Form.Encode() {
		return v.redirect(withQuery("/files", form), "")
	}
	cursor := form.Get("cursor")
	form.Del("cursor")
	here := withQuery("/files", form)
	page := filesPage{Form: form, Actions: v.actions()}
	for _, stage := range deltafile.Stages {
		page.Stages = append(page.Stages, string(stage))
	}
	for key := range form {
		page.Advanced = page.Advanced || !slices.Contains([]string{"name", "dataSources", "stage", "createdAfter"}, key)
	}

	chosen, err := parseSelection(form)
	page.Understood, page.DIDs, page.Filtered = chosen.query(), strings.Join(form["dids"], ","), len(form) > 0
	found := &api.SearchResult{}
	if err == nil {
		if dids, notDID := argument.DIDs(chosen.Name); notDID == nil && len(form) == 1 {
			if _, missing := v.api.Get(v.ctx, dids[0]); missing == nil {
				return v.redirect("/files/"+dids[0], "")
			}
		}
		found, err = v.api.Search(v.ctx, api.SearchRequest{Filter: chosen.Filter, Limit: filesPerPage, Cursor: cursor})
	}
	status := http.StatusOK
	if err != nil {
		if status, page.Problem = v.explain(err); status != http.StatusBadRequest {
			return err
		}
	} else if page.Files = found.DeltaFiles; found.Cursor != "" {
		page.Older = address(here, "cursor", found.Cursor)
	}
	if cursor != "" {
		page.Newest = here
	}
	if chosen.Name != "" && !strings.ContainsAny(chosen.Name, "*?[") {
		page.Wider = address(here, "name", "*"+strings.TrimSpace(chosen.Name)+"*")
	}
	return render(v, status, frame{Template: "files", Title: "Files", Section: "/files"}, page)
}
