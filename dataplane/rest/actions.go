package rest

import (
	"cmp"
	"log/slog"
	"strings"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/store"
)

// act returns the handler of an action.
func act(action deltafile.Action) func(*API, *call) error {
	return func(a *API, c *call) error {
		order, err := readOrder(c, action)
		if err != nil {
			return err
		}
		count, err := a.Store.Carry(c.request.Context(), order)
		c.note(slog.Int("files", count), slog.Bool("dry_run", order.DryRun))
		if action == deltafile.Resume && count > 0 && !order.DryRun {
			a.Delivery.Hurry()
		}
		if err != nil {
			return err
		}
		return sendJSON(c, api.ActionResult{Count: count})
	}
}

func readOrder(c *call, action deltafile.Action) (order store.Order, err error) {
	request, err := readJSON[api.ActionRequest](c)
	if err != nil {
		return order, err
	}
	order = store.Order{Action: action, DryRun: request.DryRun, Reason: cmp.Or(strings.TrimSpace(request.Reason), "Acknowledged")}
	switch order.Filter, err = parseFilter(request.Filter, c.caller.Scope); {
	case err != nil:
		return order, err
	case order.Filter.IsEmpty():
		return order, deltafile.Invalid.Errorf(`the filter is empty; say which files to %s, such as {"filter":{"stage":"ERROR"}}`, action)
	case request.Reason != "" && action != deltafile.Acknowledge:
		return order, deltafile.Invalid.Errorf("only acknowledge takes a reason")
	}
	return order, deltafile.CheckName("reason", order.Reason)
}
