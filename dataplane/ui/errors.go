package ui

import (
	"net/http"
	"slices"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

type errorsPage struct {
	Sinks []sinkErrors
	// Cut is set if there may be smaller groups than those shown.
	Cut bool
}

type sinkErrors struct {
	// Name is empty for imported records.
	Name, Kind string
	Count      int64
	// Files is the search for all of its errors, if the visitor may search.
	Files  string
	Groups []errorGroup
}

type errorGroup struct {
	api.ErrorGroup
	// ID tells the group from all others, across refreshes.
	ID string
	// Other is set for the errors whose causes were too many to tell apart.
	Other   bool
	Files   string
	Buttons []link
}

func listErrors(v *visit) error {
	status, err := v.api.Status(v.ctx, "")
	if err != nil {
		return err
	}
	page := errorsPage{Cut: len(status.ErrorGroups) == api.MaxErrorGroups}
	for _, group := range status.ErrorGroups {
		i := slices.IndexFunc(page.Sinks, func(s sinkErrors) bool { return s.Name == group.Sink && s.Kind == group.SinkKind })
		if i < 0 {
			i, page.Sinks = len(page.Sinks), append(page.Sinks, sinkErrors{Name: group.Sink, Kind: group.SinkKind})
		}
		sink := &page.Sinks[i]
		if v.may(bundle.DeltaFileMetadataView) {
			sink.Files = withQuery("/files", atSinkOf(group).query())
		}
		sink.Count, sink.Groups = sink.Count+group.Count, append(sink.Groups, v.errorGroup(group))
	}
	return render(v, http.StatusOK, frame{Template: "errors", Title: "Errors", Section: "/errors", Live: true}, page)
}

// atSinkOf selects the unacknowledged errors at a group's sink, whatever their cause.
func atSinkOf(group api.ErrorGroup) selection {
	filter := api.Filter{Stage: string(deltafile.Error), Acknowledged: new(false)}
	if group.Sink == "" {
		filter.Imported = new(true)
	} else {
		filter.Sink = group.SinkKind + "/" + group.Sink
	}
	return selection{filter}
}

func (v *visit) errorGroup(group api.ErrorGroup) errorGroup {
	chosen := atSinkOf(group)
	chosen.ExactCause = &group.Cause
	query := chosen.query()
	shown := errorGroup{ErrorGroup: group, ID: query.Encode(), Other: group.Cause == api.OtherCauses}
	if shown.Other || !v.may(bundle.DeltaFileMetadataView) {
		return shown
	}
	shown.Files = withQuery("/files", query)
	for _, a := range v.actions() {
		// Imported files have no deliveries to resume.
		if !a.Final && (a.Name != client.Resume || group.Sink != "") {
			shown.Buttons = append(shown.Buttons, link{Text: a.Verb, URL: address(withQuery("/files/confirm", query), "action", string(a.Name), "back", "/errors")})
		}
	}
	if v.may(bundle.DeltaFileExport) {
		shown.Buttons = append(shown.Buttons, link{Text: "Export", URL: withQuery("/files/export", query)})
	}
	return shown
}
