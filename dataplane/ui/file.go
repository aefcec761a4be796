package ui

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/record"
)

const (
	// maxPairs is the most that a page shows of one kind. The record has the rest.
	maxPairs = deltafile.MaxAnnotations
	// maxSteps is that for flows, their actions and their contents together.
	maxSteps = 500
)

type filePage struct {
	*api.DeltaFile
	URL                   string
	Metadata, Annotations pairs
	Actions               []action
	Viewer                *viewer
	// Shown is the content in the viewer, if that is a flow's and not the one that came in.
	Shown *record.Content

	Flows        []record.Flow
	FlowsCut     bool
	FlowsProblem string

	// Draft is an annotation that was refused.
	Draft struct{ Key, Value, Problem string }
}

type pairs struct {
	List []pair
	More int64
}

type pair struct {
	Key, Value string
	// Search finds the files that have the same pair. It is empty if no filter can say that.
	Search string
}

// Editable reports whether a form can hold the value. A page has no way to spell a NUL.
func (p pair) Editable() bool { return p.Key != "" && !strings.ContainsRune(p.Value, 0) }

// sortPairs links each pair to a search by the filter's key condition, unless that is empty.
func sortPairs(all map[string]string, condition string) pairs {
	keys := slices.Sorted(maps.Keys(all))
	sorted := pairs{More: int64(max(0, len(keys)-maxPairs))}
	for _, key := range keys[:min(len(keys), maxPairs)] {
		p := pair{Key: key, Value: all[key]}
		if text := key + "=" + p.Value; condition != "" && key != "" && !strings.Contains(key, "=") && len(text) <= maxShownLine && !strings.ContainsAny(text, "\r\n\x00") {
			p.Search = address("/files", condition, text)
		}
		sorted.List = append(sorted.List, p)
	}
	return sorted
}

func showFile(v *visit) error { return new(filePage).show(v, http.StatusOK) }

func (p *filePage) show(v *visit, status int) (err error) {
	if p.DeltaFile, err = v.api.Get(v.ctx, v.request.PathValue("did")); err != nil {
		return err
	}
	p.URL = "/files/" + p.DID
	p.Metadata, p.Annotations = sortPairs(p.DeltaFile.Metadata, "metadata"), sortPairs(p.DeltaFile.Annotations, "annotations")
	p.Actions = slices.DeleteFunc(v.actions(), func(a action) bool { return !p.admits(a.Name) })

	which, size, place := api.ContentRequest{DID: p.DID}, p.Size, url.Values{}
	if !p.Imported.IsZero() {
		if history := p.loadFlows(v); history != nil && v.request.Form.Has("flow") {
			which = contentAt(p.DID, v.request.Form)
			if p.Shown, err = history.ContentAt(which.FlowNumber, which.ActionIndex, which.ContentIndex); err != nil {
				return refuse(http.StatusNotFound, "%v", err)
			}
			size = p.Shown.Len()
			for _, key := range []string{"flow", "action", "content"} {
				place[key] = v.request.Form[key]
			}
		}
	}
	if v.may(bundle.DeltaFileContentView) && p.ContentDeleted.IsZero() {
		p.Viewer = (&viewer{
			Size: size, here: withQuery(p.URL, place), Download: withQuery(p.URL+"/download", place),
			open: func(byteRange string) (*client.Content, error) { return v.api.Content(v.ctx, which, byteRange) },
		}).load(v)
	}
	return render(v, status, frame{Template: "file", Title: p.Name, Section: "/files"}, p)
}

// admits reports whether an action would do anything to the file.
func (p *filePage) admits(name client.Action) bool {
	switch name {
	case client.Resume, client.Cancel:
		return slices.ContainsFunc(p.Deliveries, func(d api.Delivery) bool {
			return d.State == string(deltafile.Error) || d.State == string(deltafile.InFlight)
		})
	case client.Acknowledge:
		return p.Stage == string(deltafile.Error) && p.Acknowledged.IsZero()
	case client.Replay:
		return p.ContentDeleted.IsZero()
	default:
		return true
	}
}

func (p *filePage) loadFlows(v *visit) *record.Record {
	data, err := v.api.History(v.ctx, p.DID)
	var history *record.Record
	if err == nil {
		history, err = record.Parse(data)
	}
	if err != nil {
		_, p.FlowsProblem = v.explain(err)
		return nil
	}
	slices.SortFunc(history.Flows, func(a, b record.Flow) int { return cmp.Compare(a.Number, b.Number) })
	room := maxSteps
	for _, flow := range history.Flows {
		if room--; room < 0 {
			break
		}
		actions := flow.Actions
		flow.Actions = nil
		for _, action := range actions {
			if room--; room < 0 {
				break
			}
			all := len(action.Content)
			action.Content = action.Content[:min(all, room)]
			flow.Actions, room = append(flow.Actions, action), room-all
		}
		p.Flows = append(p.Flows, flow)
	}
	p.FlowsCut = room < 0
	return history
}

// contentAt reads which content of a file an address means. With no parameters, it is the one that came in.
func contentAt(did string, query url.Values) api.ContentRequest {
	number := func(key string) int {
		n, _ := strconv.Atoi(query.Get(key)) // the first, if it is no number
		return n
	}
	which := api.ContentRequest{DID: did, FlowNumber: number("flow"), ContentIndex: number("content")}
	if query.Has("action") {
		which.ActionIndex = new(number("action"))
	}
	return which
}

// annotate adds an annotation, or replaces the one that the address names: a form would change a key's line ends.
func annotate(v *visit) error {
	did, query, form := v.request.PathValue("did"), v.request.URL.Query(), v.request.PostForm
	key, value := cmp.Or(query.Get("key"), strings.TrimSpace(form.Get("key"))), strings.ReplaceAll(form.Get("value"), "\r\n", "\n")
	err := refuse(http.StatusBadRequest, "an annotation needs a key")
	if key != "" {
		err = v.api.Annotate(v.ctx, did, map[string]string{key: value}, query.Has("key"))
	}
	if err == nil {
		return v.redirect("/files/"+url.PathEscape(did), "Saved the annotation.")
	}
	status, problem := v.explain(err)
	if status == http.StatusConflict {
		problem = "this key has another value already; edit it above"
	}
	var page filePage
	page.Draft.Key, page.Draft.Value, page.Draft.Problem = key, value, problem
	return page.show(v, status)
}
