package ui

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
)

const (
	defaultPeriod = "1h"
	rowsPerPage   = 25
	// maxAlerts is for sinks, and again for sources. The tables have the rest first.
	maxAlerts = 4
	// overdue is the wait at which a backlog is worth an alert, though its sink is up.
	overdue = 15 * time.Minute
)

type dashboardPage struct {
	*api.Status
	Period, Find string
	Periods      []link
	// In and Out are the sums over all sources and all sinks.
	In, Out         api.Flow
	InPlot, OutPlot plot
	Peak            float64

	SinkAlerts   []api.SinkStatus
	SourceAlerts []api.SourceStatus
	// Alerts counts all that needs attention, and MoreAlerts what is not listed.
	Alerts, MoreAlerts int64

	SinkRows   rows[api.SinkStatus]
	SourceRows rows[api.SourceStatus]
	// Welcome is set until the first file has come.
	Welcome bool
	Curl    string
}

// rows is one page of a table.
type rows[T any] struct {
	Rows               []T
	First, Last, Total int64
	Previous, Next     string
}

// flowCells is the part of a row that sources and sinks have in common.
type flowCells struct {
	api.Flow
	// Files is the search for its files, if the visitor may search.
	Files   string
	Overdue bool
}

func newFlowCells(flow api.Flow, files string) flowCells {
	return flowCells{Flow: flow, Files: files, Overdue: isOverdue(flow)}
}

func isOverdue(flow api.Flow) bool { return flow.Backlog > 0 && time.Since(flow.Oldest.Time) > overdue }

func dashboard(v *visit) error {
	if !v.may(bundle.StatusView) {
		if usable := v.navigation(""); len(usable) > 0 {
			return v.redirect(usable[0].URL, "")
		}
		return refuse(http.StatusForbidden, "this account has no permission that any page needs, such as %s or %s", bundle.StatusView, bundle.DeltaFileMetadataView)
	}
	query := v.request.Form
	page := dashboardPage{Period: cmp.Or(query.Get("period"), defaultPeriod), Find: strings.TrimSpace(query.Get("find"))}
	var err error
	if page.Status, err = v.api.Status(v.ctx, page.Period); err != nil {
		return err
	}
	for _, period := range api.Histories {
		page.Periods = append(page.Periods, link{Text: period, URL: address(v.request.URL.RequestURI(), "period", period), Current: period == page.Period})
	}
	page.sum()
	page.rank()
	page.SinkRows = paginate(v, "sinks", page.Sinks, page.Find, func(s api.SinkStatus) string { return s.Name })
	page.SourceRows = paginate(v, "sources", page.Sources, page.Find, func(s api.SourceStatus) string { return s.Name })
	if page.Peak == 0 && page.In.Backlog == 0 && v.may(bundle.DeltaFileMetadataView) {
		found, err := v.api.Search(v.ctx, api.SearchRequest{Limit: 1})
		if err != nil {
			return err
		}
		page.Welcome, page.Curl = len(found.DeltaFiles) == 0, firstCurl(v, page.Sources)
	}
	title := "Status"
	if page.Alerts > 0 {
		title = fmt.Sprintf("(%d) Status", page.Alerts)
	}
	return render(v, http.StatusOK, frame{Template: "dashboard", Title: title, Section: "/", Live: true}, page)
}

func (p *dashboardPage) sum() {
	add := func(total *api.Flow, flow api.Flow) {
		total.FilesPerSecond += flow.FilesPerSecond
		total.BytesPerSecond += flow.BytesPerSecond
		total.Backlog += flow.Backlog
		total.Errors += flow.Errors
		total.History = addSamples(total.History, flow.History)
		if !flow.Oldest.IsZero() && (total.Oldest.IsZero() || flow.Oldest.Before(total.Oldest.Time)) {
			total.Oldest = flow.Oldest
		}
	}
	for _, source := range p.Sources {
		add(&p.In, source.Flow)
	}
	for _, sink := range p.Sinks {
		add(&p.Out, sink.Flow)
	}
	p.Peak = max(peak(p.In.History), peak(p.Out.History))
	p.InPlot, p.OutPlot = newPlot(p.In.History, p.Peak), newPlot(p.Out.History, p.Peak)
}

// How much a source or sink needs someone, most first.
const (
	broken = iota
	alarming
	notable
	quiet
)

func sinkUrgency(s api.SinkStatus) int {
	switch {
	case s.State == api.StateDown, s.State == api.StateMissing && s.Backlog > 0:
		return broken
	case s.State == api.StateMissing, isOverdue(s.Flow), s.Space != nil && s.Space.Low:
		return alarming
	case s.State != api.StateOK, s.Errors > 0:
		return notable
	}
	return quiet
}

func (p *dashboardPage) sourceUrgency(s api.SourceStatus) int {
	switch {
	case s.State == api.StateRefusing && !p.IngressOff:
		return broken
	case s.Pull != nil && s.Pull.LastError != "":
		return alarming
	case s.State != api.StateOK, s.Errors > 0:
		return notable
	}
	return quiet
}

// rank puts trouble first. It leaves rates out of it, so that rows stay put between refreshes.
func (p *dashboardPage) rank() {
	p.SinkAlerts = rankBy(p, p.Sinks, sinkUrgency)
	p.SourceAlerts = rankBy(p, p.Sources, p.sourceUrgency)
	for _, alert := range []bool{p.IngressOff, p.Store != nil && p.Store.Low, p.In.Errors > 0} {
		if alert {
			p.Alerts++
		}
	}
}

func rankBy[T any](p *dashboardPage, all []T, urgency func(T) int) (alerts []T) {
	slices.SortStableFunc(all, func(a, b T) int { return cmp.Compare(urgency(a), urgency(b)) })
	for _, one := range all {
		if urgency(one) > alarming {
			break
		}
		if p.Alerts++; len(alerts) < maxAlerts {
			alerts = append(alerts, one)
		} else {
			p.MoreAlerts++
		}
	}
	return alerts
}

// paginate returns the page, numbered by the parameter key, of the rows whose names hold find.
func paginate[T any](v *visit, key string, all []T, find string, name func(T) string) rows[T] {
	find = strings.ToLower(find)
	all = slices.DeleteFunc(slices.Clone(all), func(row T) bool { return !strings.Contains(strings.ToLower(name(row)), find) })
	number, _ := strconv.Atoi(v.request.Form.Get(key)) // the first page, if it is no number
	number = max(1, min(number, (len(all)+rowsPerPage-1)/rowsPerPage))
	start, end := (number-1)*rowsPerPage, min(number*rowsPerPage, len(all))
	page := rows[T]{Rows: all[start:end], First: int64(start + 1), Last: int64(end), Total: int64(len(all))}
	to := func(number int) string {
		return address(v.request.URL.RequestURI(), key, strconv.Itoa(number)) + "#" + key
	}
	if start > 0 {
		page.Previous = to(number - 1)
	}
	if end < len(all) {
		page.Next = to(number + 1)
	}
	return page
}

// firstCurl returns a command that sends a file, if any source would take one.
func firstCurl(v *visit, sources []api.SourceStatus) string {
	i := slices.IndexFunc(sources, func(s api.SourceStatus) bool { return s.State == api.StateOK })
	if i < 0 {
		return ""
	}
	scheme, credentials := "http", ""
	if v.ui.Gate.OverTLS(v.request) {
		scheme = "https"
	}
	if v.ui.Gate.Closed() {
		credentials = "\n  -H \"Authorization: Bearer $TOKEN\" \\"
	}
	return fmt.Sprintf("curl '%s://%s/api/v2/deltafile/ingress' \\%s\n  -H 'DataSource: %s' -H 'Filename: hello.txt' \\\n  -H 'Content-Type: text/plain' --data-binary 'Hello'",
		scheme, strings.ReplaceAll(v.request.Host, "'", "%27"), credentials, sources[i].Name)
}

func runPull(v *visit) error {
	name := v.request.PathValue("name")
	if err := v.api.Pull(v.ctx, name); err != nil {
		return err
	}
	return v.redirect(v.request.URL.Query().Get("back"), fmt.Sprintf("The pull of %s will run now.", name))
}
