package ui

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
)

// sinkAddress returns the page of a file or directory at an EgressSink.
func sinkAddress(sink string, elements ...string) string {
	return "/sinks/" + url.PathEscape(sink) + "/" + escapePath(path.Join(elements...))
}

func escapePath(name string) string { return (&url.URL{Path: name}).EscapedPath() }

func listSinks(v *visit) error {
	if name := strings.TrimSpace(v.request.Form.Get("name")); name != "" {
		return v.redirect(sinkAddress(name), "")
	}
	var sinks []api.SinkStatus
	if v.may(bundle.StatusView) {
		status, err := v.api.Status(v.ctx, "")
		if err != nil {
			return err
		}
		sinks = slices.DeleteFunc(status.Sinks, func(s api.SinkStatus) bool { return s.Kind != bundle.KindEgressSink || s.State == api.StateMissing })
	}
	return render(v, http.StatusOK, frame{Template: "sinks", Title: "Sinks", Section: "/sinks"}, sinks)
}

type sinkPage struct {
	*api.SinkEntry
	Sink, Path string
	Trail      []link

	Entries     []api.SinkEntry
	First, Next string

	Metadata pairs
	// DID is the file's, if its metadata names one.
	DID    string
	Viewer *viewer
}

func browseSink(v *visit) error {
	sink, name := v.request.PathValue("name"), strings.Trim(v.request.PathValue("path"), "/")
	if v.request.URL.Query().Has("download") {
		return v.download(http.MethodGet, "/egress-sinks/"+url.PathEscape(sink)+"/files/"+escapePath(name)+"?view=content", nil)
	}
	if wanted := v.request.URL.Query().Get("open"); wanted != "" {
		return v.redirect(sinkAddress(sink, name, wanted), "")
	}
	return inTurn((&sinkPage{Sink: sink, Path: name}).show)(v)
}

func (p *sinkPage) show(v *visit) (err error) {
	if p.SinkEntry, err = v.api.SinkEntry(v.ctx, p.Sink, p.Path); err != nil {
		return err
	}
	p.Trail = []link{{Text: p.Sink, URL: sinkAddress(p.Sink)}}
	elements := strings.FieldsFunc(p.Path, func(r rune) bool { return r == '/' })
	for i, element := range elements {
		p.Trail = append(p.Trail, link{Text: element, URL: sinkAddress(p.Sink, elements[:i+1]...)})
	}
	last := &p.Trail[len(p.Trail)-1]
	last.Current = true

	if p.Directory {
		cursor := v.request.Form.Get("cursor")
		listing, err := v.api.SinkListing(v.ctx, p.Sink, p.Path, cursor)
		if err != nil {
			return err
		}
		if p.Entries = listing.Entries; listing.Cursor != "" {
			p.Next = address(last.URL, "cursor", listing.Cursor)
		}
		if cursor != "" {
			p.First = last.URL
		}
	} else {
		p.Metadata, p.DID = sortPairs(p.SinkEntry.Metadata, ""), p.SinkEntry.Metadata["did"]
		p.Viewer = (&viewer{
			Size: p.Size, here: last.URL, Download: last.URL + "?download",
			open: func(byteRange string) (*client.Content, error) {
				return v.api.SinkContent(v.ctx, p.Sink, p.Path, byteRange)
			},
		}).load(v)
	}
	return render(v, http.StatusOK, frame{Template: "sink", Title: last.Text, Section: "/sinks"}, p)
}
