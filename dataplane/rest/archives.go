package rest

import (
	"cmp"
	"log/slog"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/archive"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	defaultMaxCount = 100
	defaultReason   = "Acknowledged by an export of errors"
	// archiveWeight is a page of records, with the buffers of one archive.
	archiveWeight = 4 << 20
	// usualRecord is set aside before an export starts, so that an overload does not break it off.
	usualRecord = 1 << 20
)

// export sends an archive that fill has filled.
func (a *API) export(c *call, name string, fill func(*archive.Exporter) error) error {
	if err := cmp.Or(c.memory.Grow(archiveWeight), c.memory.Reuse(usualRecord)); err != nil {
		return err
	}
	c.attach(name, deltafile.OctetStream)
	exporter := archive.NewExporter(a.Store, &c.memory, c)
	err := fill(exporter)
	c.note(slog.Int("files", exporter.Count()))
	if err != nil {
		return err
	}
	return exporter.Close()
}

func timestamped(prefix string) string {
	return prefix + strings.Replace(time.Now().UTC().Format("2006-01-02_150405.000"), ".", "-", 1) + ".tar"
}

func (a *API) exportOne(c *call) error {
	file, err := a.fileInPath(c)
	if err != nil {
		return err
	}
	return a.export(c, file.DID.String()+".tar", func(e *archive.Exporter) error {
		if err := e.Add(c.request.Context(), file); err != nil || e.Count() > 0 {
			return err
		}
		return deltafile.UnknownDID(file.DID)
	})
}

func (a *API) exportMatching(c *call) error {
	request, err := readJSON[api.ExportRequest](c)
	if err != nil {
		return err
	}
	filter, err := parseFilter(request.Filter, c.caller.Scope)
	if err != nil {
		return err
	}
	return a.export(c, timestamped("delta_files_"), func(e *archive.Exporter) error {
		return e.AddMatching(c.request.Context(), filter, math.MaxInt, func(*deltafile.DeltaFile) {})
	})
}

func (a *API) exportErrors(c *call) error {
	request, err := readJSON[api.ExportErrorsRequest](c)
	if err != nil {
		return err
	}
	limit := *cmp.Or(request.MaxCount, request.Limit, new(defaultMaxCount))
	if limit < 1 {
		return deltafile.Invalid.Errorf("maxCount must be at least 1")
	}
	reason := cmp.Or(strings.TrimSpace(request.Reason), defaultReason)
	if err := deltafile.CheckName("reason", reason); err != nil {
		return err
	}

	ctx, start := c.request.Context(), time.Now()
	var exported []int64
	err = a.export(c, timestamped("errored_delta_files_"), func(e *archive.Exporter) error {
		filter := deltafile.Filter{Scope: c.caller.Scope, Stage: deltafile.Error, Acknowledged: new(false)}
		err := e.AddMatching(ctx, filter, limit, func(file *deltafile.DeltaFile) { exported = append(exported, int64(file.Seq)) })
		if err == nil && len(exported) == 0 {
			return deltafile.NotFound.Errorf("there are no unacknowledged errors")
		}
		return err
	})
	if err != nil || !request.Acknowledge {
		return err
	}
	// The reply ends only after this, so whoever has all of it finds the errors acknowledged.
	if err := cmp.Or(http.NewResponseController(c.out).Flush(), ctx.Err()); err != nil {
		return err
	}
	err = a.Store.Acknowledge(exported, start, reason)
	a.acted(deltafile.Acknowledge)
	c.note(slog.Bool("acknowledged", err == nil))
	return err
}

func (a *API) importArchive(c *call) error {
	body, _, err := c.body()
	if err = cmp.Or(err, c.memory.Grow(archiveWeight)); err != nil {
		return err
	}
	importer := archive.Importer{Store: a.Store, Memory: &c.memory, Account: c.caller.Account, Scope: c.caller.Scope}
	result, err := importer.Import(c.request.Context(), body)
	if err != nil {
		return err
	}
	c.note(slog.Int("files", result.Count), slog.Int("refused", len(result.Errors)))
	return sendJSON(c, result)
}
