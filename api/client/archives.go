package client

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/deltagate/deltagate/api"
)

// Exported describes an archive that arrived whole. After an error from an
// export, what was written is not to be kept.
type Exported struct {
	// Count is of records, and Bytes is the size of the TAR.
	Count int   `json:"count"`
	Bytes int64 `json:"bytes"`
}

// Export writes an archive of these files. If any is unknown, the error has the status 404.
func (c *Client) Export(ctx context.Context, out io.Writer, dids ...string) (Exported, error) {
	missing := map[string]bool{}
	for _, did := range dids {
		missing[strings.ToLower(did)] = true
	}
	// A nil list would select every file.
	selection := api.ExportRequest{Filter: api.Filter{DIDs: append([]string{}, dids...)}}
	done, err := export(ctx, c, out, "deltaFiles", selection, func(did string) { delete(missing, did) })
	if err == nil && len(missing) > 0 {
		err = &Error{Status: http.StatusNotFound, Message: fmt.Sprintf("there is no DeltaFile %.400s", strings.Join(slices.Sorted(maps.Keys(missing)), ", "))}
	}
	return done, err
}

// ExportMatching writes an archive of the files that match filter, which may be none.
func (c *Client) ExportMatching(ctx context.Context, out io.Writer, filter api.Filter) (Exported, error) {
	return export(ctx, c, out, "deltaFiles", api.ExportRequest{Filter: filter}, func(string) {})
}

// ExportErrors writes an archive of unacknowledged errors; with none, the error
// has the status 404. The server acknowledges them, if asked to, once it has
// sent the archive, whether or not out could take it.
func (c *Client) ExportErrors(ctx context.Context, out io.Writer, selection api.ExportErrorsRequest) (Exported, error) {
	return export(ctx, c, out, "errors", selection, func(string) {})
}

func export[T any](ctx context.Context, c *Client, out io.Writer, endpoint string, selection T, found func(did string)) (Exported, error) {
	r, err := postJSON(files+"/export/"+endpoint, selection)
	if err != nil {
		return Exported{}, err
	}
	answer, err := c.do(ctx, r)
	if err != nil {
		return Exported{}, err
	}
	defer answer.Close()
	done, err := walkArchive(io.TeeReader(answer, out), found)
	if _, known := errors.AsType[*ConnectionError](err); !known && errors.Is(err, io.ErrUnexpectedEOF) {
		err = &ConnectionError{URL: c.url, Err: errors.New("the archive was cut off before its end")}
	}
	return done, err
}

// walkArchive reads a TAR through its end mark. A clean end of the reply proves
// nothing, since a proxy may give one to a reply that was broken off.
func walkArchive(archive io.Reader, found func(did string)) (done Exported, err error) {
	const endMark = 2 * 512
	in := &counter{Reader: bufio.NewReaderSize(archive, 256<<10)}
	entries := tar.NewReader(in)
	for {
		before := in.count
		header, err := entries.Next()
		if err == io.EOF {
			if in.count-before < endMark {
				return done, io.ErrUnexpectedEOF
			}
			break
		}
		if err == nil {
			_, err = io.Copy(io.Discard, entries)
		}
		if err != nil {
			return done, err
		}
		if did, isRecord := strings.CutSuffix(header.Name, ".json"); isRecord {
			done.Count++
			found(did)
		}
	}
	_, err = io.Copy(io.Discard, in)
	done.Bytes = in.count
	return done, err
}

type counter struct {
	io.Reader
	count int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

// Import sends an exported TAR, plain or gzipped. Records that the server
// refuses are in the result, and are no error.
func (c *Client) Import(ctx context.Context, archive io.Reader) (*api.ImportResult, error) {
	const gzipMagic = "\x1f\x8b"
	in := bufio.NewReader(archive)
	start, err := in.Peek(len(gzipMagic))
	if err == io.EOF {
		return nil, errors.New("the archive is empty")
	} else if err != nil {
		return nil, err
	}
	r := post(files+"/import", "application/x-tar")
	r.stream, r.size, r.patient = in, -1, true
	if string(start) == gzipMagic {
		r.header.Set("Content-Encoding", "gzip")
	}
	return readJSON[api.ImportResult](ctx, c, r)
}
