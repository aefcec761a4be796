package rest

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/replay"
	"github.com/deltagate/deltagate/dataplane/store"
)

// act returns the handler of an action.
func act(action deltafile.Action) func(*API, *call) error {
	return func(a *API, c *call) error {
		order, to, err := readOrder(c, action)
		if err != nil {
			return err
		}
		var done deltafile.Outcome
		if action == deltafile.Replay {
			done, err = a.replay(c, order, to)
		} else {
			done, err = a.Store.Carry(c.request.Context(), order)
		}
		c.note(slog.Int("files", done.Count), slog.Bool("dry_run", order.DryRun))
		if done.Count > 0 && !order.DryRun {
			a.acted(action)
		}
		if err != nil {
			return err
		}
		return sendJSON(c, api.ActionResult(done))
	}
}

func (a *API) acted(action deltafile.Action) {
	a.Status.Outdate(action)
	switch action {
	case deltafile.Resume:
		a.Delivery.Hurry()
	case deltafile.Delete:
		a.Retention.Hurry()
	}
}

func readOrder(c *call, action deltafile.Action) (order store.Order, to api.SinkName, err error) {
	request, err := readJSON[api.ActionRequest](c)
	if err != nil {
		return order, "", err
	}
	order = store.Order{Action: action, DryRun: request.DryRun, Reason: cmp.Or(strings.TrimSpace(request.Reason), "Acknowledged")}
	switch order.Filter, err = parseFilter(request.Filter, c.caller.Scope); {
	case err != nil:
	case order.Filter.IsEmpty():
		err = deltafile.Invalid.Errorf(`the filter is empty; say which files to %s, such as {"filter":{"stage":"ERROR"}}`, action)
	case request.Reason != "" && action != deltafile.Acknowledge:
		err = deltafile.Invalid.Errorf("only acknowledge takes a reason")
	case request.To != "" && action != deltafile.Replay:
		err = deltafile.Invalid.Errorf("only replay takes a sink in to; put it in the filter as sink")
	default:
		err = deltafile.CheckName("reason", order.Reason)
	}
	return order, request.To, err
}

func (a *API) replay(c *call, order store.Order, to api.SinkName) (done deltafile.Outcome, err error) {
	r := replay.Replay{
		Store: a.Store, Ingest: a.Ingest, Config: a.Config(), Memory: &c.memory,
		Filter: order.Filter, Account: c.caller.Account, DryRun: order.DryRun,
	}
	if to != "" {
		r.To, err = findSink(r.Config, c.caller.Scope, string(to))
	}
	// A page of records, and as many replays.
	if err = cmp.Or(err, c.memory.Grow(2*archiveWeight)); err != nil {
		return done, err
	}
	return r.Run(c.request.Context())
}

// findSink resolves a name among the sinks that scope may know of.
func findSink(config *bundle.Bundle, scope deltafile.Scope, name string) (string, error) {
	known := map[string]bool{}
	for _, sink := range config.Sinks() {
		known[sink.String()] = scope == nil
	}
	for _, source := range config.DataSources {
		for _, route := range source.Routes {
			known[route.To.String()] = known[route.To.String()] || scope.Has(source.Name)
		}
	}
	switch sinks := slices.DeleteFunc(bundle.SinksCalled(name), func(sink string) bool { return !known[sink] }); len(sinks) {
	case 0:
		return "", deltafile.Invalid.Errorf("there is no sink %.100q to replay to", name)
	case 1:
		return sinks[0], nil
	default:
		return "", deltafile.Invalid.Errorf("%.100q names two sinks; say %s", name, strings.Join(sinks, " or "))
	}
}
