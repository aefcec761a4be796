package rest

import (
	"log/slog"
	"slices"

	"github.com/go-chi/chi/v5"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

func (a *API) pull(c *call) error {
	name := chi.URLParam(c.request, "name")
	// One answer for both, so that an account cannot probe for names.
	if !c.caller.Scope.Has(name) || !slices.ContainsFunc(a.Config().DataSources, func(s bundle.DataSource) bool { return s.Name == name }) {
		return deltafile.NotFound.Errorf("the data source %.200q does not exist", name)
	}
	c.note(slog.String("data_source", name))
	if err := a.Pulls.RunNow(c.request.Context(), name); err != nil {
		return err
	}
	return c.sendText("Success")
}
