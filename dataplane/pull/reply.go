package pull

import (
	"compress/gzip"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/httpserve"
	"github.com/deltagate/deltagate/dataplane/ingest"
)

// fetched returns the body of a reply, under the name and type that the reply gives it.
func fetched(response *http.Response) (*ingest.Fetched, error) {
	f := &ingest.Fetched{
		MediaType: httpserve.HeaderText(response.Header, "Content-Type"),
		Body:      response.Body, Size: response.ContentLength,
	}
	_, parameters, _ := mime.ParseMediaType(httpserve.HeaderText(response.Header, "Content-Disposition")) // a name that cannot be read is none
	f.Name = lastElement(strings.ReplaceAll(parameters["filename"], `\`, "/"))
	switch encoding := strings.ToLower(response.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip", "x-gzip":
		inflated, err := gzip.NewReader(response.Body)
		if err != nil {
			return nil, fmt.Errorf("the reply is marked as gzip but is not: %w", err)
		}
		f.Body, f.Size = inflated, -1
	default:
		return nil, fmt.Errorf("the reply's Content-Encoding %.40q is not supported; use gzip or none", encoding)
	}
	return f, nil
}

// lastElement returns the end of a path as text, or "" if that is no name.
func lastElement(name string) string {
	if name = path.Base(name); name == "." || name == ".." || name == "/" {
		return ""
	}
	return httpserve.Text(name)
}

// mediaTypeOf leaves out the charset that the library adds, which would be a guess.
func mediaTypeOf(name string) string {
	if mediaType, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";"); mediaType != "" {
		return mediaType
	}
	return deltafile.OctetStream
}
