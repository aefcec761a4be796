package rest

import (
	"log/slog"
	"path"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/egresssink"
)

const sinkFiles = "/api/v2/egress-sinks/{name}/files"

func (a *API) sinkFiles(c *call) error {
	if c.caller.Scope != nil {
		return deltafile.Forbidden.Errorf("a sink holds the files of any data source, and this account is limited to some")
	}
	ctx, query, name := c.request.Context(), c.request.URL.Query(), chi.URLParam(c.request, "name")
	// The router's own parameter is decoded or not, depending on how the URL was escaped.
	where := strings.TrimPrefix(c.request.URL.Path, strings.Replace(sinkFiles, "{name}", name, 1))
	c.note(slog.String("sink", name), slog.String("path", where))
	sink, err := a.Browser(name)
	if err == nil {
		err = c.memory.Grow(archiveWeight) // a page of names, or a file's metadata
	}
	if err != nil {
		return err
	}
	view := query.Get("view")
	if view == "" || view == "entry" {
		switch entry, err := sink.Entry(ctx, where); {
		case err != nil:
			return err
		case view == "entry":
			return sendJSON(c, entry)
		case entry.Directory:
			view = "listing"
		default:
			view = "content"
		}
	}
	switch view {
	case "listing":
		listing, err := sink.List(ctx, where, query.Get("cursor"))
		if err != nil {
			return err
		}
		return sendJSON(c, listing)
	case "content":
		content, err := sink.Content(ctx, where)
		if err != nil {
			return err
		}
		defer content.Close()
		c.attach(path.Base(where), deltafile.OctetStream)
		c.Header().Set("Etag", content.ETag)
		return c.serve(sinkContent{content})
	}
	return deltafile.Invalid.Errorf("the view %.40q is none of listing, content and entry", view)
}

type sinkContent struct{ *egresssink.Content }

func (s sinkContent) Size() int64 { return s.Content.Size }
