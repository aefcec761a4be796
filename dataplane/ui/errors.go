package ui

import (
	"net/http"
	"slices"

	"github.com/deltagate/deltagate/api"
)

type errorsPage struct {
	Sinks   []sinkErrors
	Actions []action
	// Cut is set if there may be smaller groups than those shown.
	Cut bool
}

type sinkErrors struct {
	// Name is empty for imported records.
	Name, Kind string
	Count      int64
	Groups     []errorGroup
}

type errorGroup struct {
	api.ErrorGroup
	Files, Export, Confirm string
}

func listErrors(v *visit) error {
	status, err := v.api.Status(v.ctx, "")
	if err != nil {
		return err
	}
	page := errorsPage{Actions: v.actions(), Cut: len(status.ErrorGroups) == api.MaxErrorGroups}
	for _, group := range status.ErrorGroups {
		i := slices.IndexFunc(page.Sinks, func(s sinkErrors) bool { return s.Name == group.Sink && s.Kind == group.SinkKind })
		if i < 0 {
			i, page.Sinks = len(page.Sinks), append(page.Sinks, sinkErrors{Name: group.Sink, Kind: group.SinkKind})
		}
		sink, query := &page.Sinks[i], groupSelection(group).query()
		sink.Count += group.Count
		sink.Groups = append(sink.Groups, errorGroup{
			ErrorGroup: group, Files: withQuery("/files", query), Export: withQuery("/files/export", query),
			Confirm: address(withQuery("/files/confirm", query), "back", "/errors"),
		})
	}
	return render(v, http.StatusOK, frame{Template: "errors", Title: "Errors", Section: "/errors", Live: true}, page)
}
