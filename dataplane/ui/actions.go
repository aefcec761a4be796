package ui

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/text/display"
)

// action is something that the pages do to many files, after a confirmation.
type action struct {
	Name       client.Action
	Verb, Done string
	// Effect says what it does, and Applies to which files.
	Effect, Applies string
	Final           bool
	permission      bundle.Permission
}

var allActions = []action{
	{client.Resume, "Resume", "Resumed", "Their failed and waiting deliveries are tried again now.",
		"files with a failed or waiting delivery (a route whose condition failed takes a replay)", false, bundle.DeltaFileResume},
	{client.Acknowledge, "Acknowledge", "Acknowledged", "All of their errors are marked as dealt with. The files stay, and can still be resumed.",
		"files with an error that is not acknowledged", false, bundle.DeltaFileAcknowledge},
	{client.Replay, "Replay", "Replayed", "Each is stored again under a new DID and delivered afresh, also to sinks that have it.",
		"files that have content and a route", false, bundle.DeltaFileReplay},
	{client.Cancel, "Cancel", "Cancelled", "Their failed and waiting deliveries end for good. The files stay, and can be replayed.",
		"files with a failed or waiting delivery", true, bundle.DeltaFileCancel},
	{client.Delete, "Delete", "Deleted", "Their records and content are removed for good. What sinks have taken stays there.",
		"files that still exist", true, bundle.DeltaFileDelete},
}

// actions returns those that the visitor may take. A confirmation lists the files, so it needs to read them.
func (v *visit) actions() []action {
	return slices.DeleteFunc(slices.Clone(allActions), func(a action) bool {
		return !v.may(a.permission) || !v.may(bundle.DeltaFileMetadataView)
	})
}

// orderKeys are the parameters that come with a selection without being part of it.
var orderKeys = []string{"action", "back", "pick", "to", "reason", "counted", "undelivered", "selection"}

// order is an action on a selection, and the page that confirms it.
type order struct {
	action
	chosen           selection
	To, Reason, Back string

	Counted *api.ActionResult
	// Pinned is the selection as it was counted, as a query.
	Pinned string
	// Conditions is the filter as it was asked for.
	Conditions url.Values
	Sample     []api.DeltaFile
	More       bool
	Sinks      []api.SinkStatus
	Changed    bool
}

func readOrder(form, conditions url.Values) (*order, error) {
	i := slices.IndexFunc(allActions, func(a action) bool { return string(a.Name) == form.Get("action") })
	if i < 0 {
		return nil, refuse(http.StatusBadRequest, "there is no action %.40q", form.Get("action"))
	}
	chosen, err := parseSelection(conditions, orderKeys...)
	if err == nil && len(chosen.query()) == 0 {
		err = refuse(http.StatusBadRequest, "check some files or set a filter, to say which files to %s", allActions[i].Name)
	}
	return &order{
		action: allActions[i], chosen: chosen, Conditions: chosen.query(),
		To: form.Get("to"), Reason: form.Get("reason"), Back: localPath(cmp.Or(form.Get("back"), "/files")),
	}, err
}

func confirm(v *visit) error {
	o, err := readOrder(v.request.Form, v.request.Form)
	if err != nil {
		return err
	}
	return o.ask(v, http.StatusOK)
}

// ask counts the files and shows the confirmation. It pins them, so that later
// ones are left alone: by DID if they fit on a page, and else by the newest one's time.
func (o *order) ask(v *visit, status int) error {
	const sampleSize = 5
	found, err := v.api.Search(v.ctx, api.SearchRequest{Filter: o.chosen.Filter, Limit: api.MaxSearchLimit})
	if err != nil {
		return err
	}
	if found.Cursor == "" {
		o.chosen.DIDs = []string{} // nil would match every file
		for _, file := range found.DeltaFiles {
			o.chosen.DIDs = append(o.chosen.DIDs, file.DID)
		}
	} else if len(found.DeltaFiles) > 0 {
		o.chosen.CreatedBefore = found.DeltaFiles[0].Created.Add(time.Millisecond)
	}
	if o.Counted, err = o.run(v, true); err != nil {
		return err
	}
	o.Pinned = o.chosen.query().Encode()
	o.Sample, o.More = found.DeltaFiles[:min(sampleSize, len(found.DeltaFiles))], len(found.DeltaFiles) > sampleSize || found.Cursor != ""
	o.Conditions.Del("dids")
	if o.Name == client.Replay {
		o.Sinks = v.choices().Sinks
	}
	return render(v, status, frame{Template: "confirm", Title: o.Verb + " files", Section: "/files"}, o)
}

func (o *order) run(v *visit, dry bool) (*api.ActionResult, error) {
	return v.api.Act(v.ctx, o.Name, api.ActionRequest{Filter: o.chosen.Filter, DryRun: dry, Reason: o.Reason, To: api.SinkName(o.To)})
}

func carryOut(v *visit) error {
	form := v.request.PostForm
	conditions, err := url.ParseQuery(form.Get("selection"))
	if err != nil {
		return refuse(http.StatusBadRequest, "cannot read the selection: %v", err)
	}
	o, err := readOrder(form, conditions)
	if err != nil {
		return err
	}
	// Without a number, nothing was confirmed.
	counted, _ := strconv.Atoi(form.Get("counted"))
	undelivered, _ := strconv.Atoi(form.Get("undelivered"))
	now, err := o.run(v, true)
	if err != nil {
		return err
	}
	if o.Changed = now.Count > counted || now.Undelivered > undelivered; o.Changed || now.Count == 0 {
		return o.ask(v, http.StatusConflict)
	}
	done, err := o.run(v, false)
	if err != nil {
		status, message := v.explain(err)
		return refuse(status, "%s. It stopped there, and some of the files may have been changed", message)
	}
	if o.Name == client.Delete && slices.ContainsFunc(o.chosen.DIDs, func(did string) bool { return o.Back == "/files/"+did }) {
		o.Back = "/files"
	}
	return v.redirect(o.Back, fmt.Sprintf("%s %s.", o.Done, display.Files(done.Count)))
}
