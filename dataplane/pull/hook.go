package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"unicode/utf8"

	"github.com/deltagate/deltagate/dataplane/flowfile"
	"github.com/deltagate/deltagate/dataplane/httpserve"
	"github.com/deltagate/deltagate/dataplane/ingest"
	"github.com/deltagate/deltagate/dataplane/outbound"
)

// The headers of the contract with hooks.
const (
	sourceHeader = "Deltagate-Data-Source"
	cursorHeader = "Deltagate-Cursor"
	moreHeader   = "Deltagate-More"

	maxCursor = 4 << 10
	// recentCursors is the longest circle of cursors that is noticed.
	recentCursors = 64
)

func (r *run) callHook(ctx context.Context) error {
	transport, err := outbound.NewTransport(*r.spec.Hook)
	if err != nil {
		return err
	}
	defer transport.Close()
	visited := map[string]bool{}
	for more := true; more && err == nil; {
		if len(visited) == recentCursors {
			clear(visited)
		}
		visited[r.progress] = true
		more, err = r.callOnce(ctx, transport, visited)
	}
	return err
}

func (r *run) callOnce(ctx context.Context, transport *outbound.Transport, visited map[string]bool) (more bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, transport.URL().String(), nil)
	if err = cmp.Or(err, r.awaitRate(ctx, 1)); err != nil {
		return false, err
	}
	request.Header.Set(sourceHeader, r.source)
	if r.progress != "" {
		request.Header.Set(cursorHeader, r.progress)
	}
	// With this, net/http repeats a call that met a kept connection just as the hook closed it.
	request.Header["Idempotency-Key"] = nil
	response, err := transport.RoundTrip(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNoContent {
		return false, transport.BadReply(response)
	}
	cursor := cmp.Or(response.Header.Get(cursorHeader), r.progress)
	switch more, err = strconv.ParseBool(cmp.Or(response.Header.Get(moreHeader), "false")); {
	case err != nil:
		return false, fmt.Errorf("the hook's %s header must be true or false, not %.40q", moreHeader, response.Header.Get(moreHeader))
	case len(cursor) > maxCursor || !utf8.ValidString(cursor):
		return false, fmt.Errorf("the hook's %s header must be UTF-8 text of at most 4 KiB", cursorHeader)
	case more && visited[cursor]:
		return false, fmt.Errorf("the hook says that more is waiting, but its %s does not move on; the reply was not stored", cursorHeader)
	}

	batch := r.newBatch(ctx)
	defer batch.Close()
	if response.StatusCode == http.StatusOK {
		if err := addReply(batch, response, outbound.PublicURL(transport.URL())); err != nil {
			return false, fmt.Errorf("read the hook's reply: %w", err)
		}
	}
	return more, r.commitProgress(batch, cursor, !more)
}

func addReply(batch *ingest.Batch, response *http.Response, origin string) error {
	file, err := fetched(response)
	if err != nil {
		return err
	}
	metadata, err := ingest.ParseMetadata("the Metadata header", httpserve.HeaderText(response.Header, "Metadata"))
	if err != nil {
		return err
	}
	file.Name = cmp.Or(httpserve.HeaderText(response.Header, "Filename"), file.Name, metadata["filename"])
	file.MediaType, file.Metadata = cmp.Or(file.MediaType, mediaTypeOf(file.Name)), map[string]string{}
	maps.Copy(file.Metadata, metadata)
	file.Metadata[originKey] = origin
	switch _, packaged := flowfile.VersionOf(file.MediaType); {
	case packaged && file.Size == 0:
		return nil
	case !packaged && file.Name == "":
		return errors.New("the file has no name: set the Filename header, or answer 204 when there is nothing")
	}
	return batch.Unpack(file)
}
