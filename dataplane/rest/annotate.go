package rest

import (
	"log/slog"
	"maps"
	"mime"
	"net/url"
	"slices"
	"strings"

	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/httpserve"
)

func (a *API) annotate(c *call) error  { return a.addAnnotations(c, false) }
func (a *API) overwrite(c *call) error { return a.addAnnotations(c, true) }

func (a *API) addAnnotations(c *call, overwrite bool) error {
	file, err := a.fileInPath(c)
	if err != nil {
		return err
	}
	additions, err := readAnnotations(c)
	if err != nil {
		return err
	}
	c.note(slog.Any("keys", slices.Sorted(maps.Keys(additions))), slog.Bool("overwrite", overwrite))
	kept, err := a.Store.Annotate(file, additions, overwrite)
	if err != nil {
		return err
	}
	if len(kept) > 0 {
		return deltafile.Conflict.Errorf("the annotations %.200q already have other values, which were kept; any others were added. Use allowOverwrites to replace them", kept)
	}
	return c.sendText("Success")
}

// readAnnotations takes the query and then a form body; the first of a repeated key wins.
func readAnnotations(c *call) (map[string]string, error) {
	body, err := c.smallBody()
	if err != nil {
		return nil, err
	}
	if mediaType, _, _ := mime.ParseMediaType(c.request.Header.Get("Content-Type")); mediaType != "application/x-www-form-urlencoded" {
		if len(body) > 0 && string(body) != "{}" {
			return nil, deltafile.Unsupported.Errorf("annotations go in the query or in an application/x-www-form-urlencoded body; this body would be lost")
		}
		body = nil
	}
	query := c.request.URL.RawQuery + "&" + string(body)
	values, err := url.ParseQuery(query)
	// net/url has a limit of its own, and reads nothing beyond it.
	if err != nil && strings.Count(query, "&") > deltafile.MaxAnnotations {
		return nil, deltafile.TooLarge.Errorf("the request has more than the limit of 1,000 annotations")
	} else if err != nil {
		return nil, deltafile.Invalid.Errorf("cannot read the annotations; percent-encode their keys and values: %w", err)
	}
	if len(values) == 0 || values.Has("") {
		return nil, deltafile.Invalid.Errorf("give each annotation as key=value in the query, with a key that is not empty")
	}
	annotations := make(map[string]string, len(values))
	for key := range values {
		annotations[httpserve.Text(key)] = httpserve.Text(values.Get(key))
	}
	return annotations, deltafile.CheckAnnotations(annotations)
}
