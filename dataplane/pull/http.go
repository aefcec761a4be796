package pull

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/deltagate/deltagate/dataplane/outbound"
)

const maxRedirects = 10

// resource is the progress of an http pull: what its URL last held.
type resource struct {
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"lastModified,omitempty"`
	SHA256       string `json:"sha256"`
}

func (r *run) fetchURL(ctx context.Context) error {
	transport, err := outbound.NewTransport(*r.spec.HTTP)
	if err != nil {
		return err
	}
	defer transport.Close()
	var last resource
	if err := cmp.Or(json.Unmarshal([]byte(cmp.Or(r.progress, "{}")), &last), r.awaitRate(ctx, 1)); err != nil {
		return err
	}
	response, err := getIfChanged(ctx, transport, last)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	current := validators(response.Header)
	switch {
	case response.StatusCode == http.StatusNotModified, response.StatusCode == http.StatusNoContent:
		return nil
	case response.StatusCode != http.StatusOK:
		return transport.BadReply(response)
	case current.ETag != "" && current.ETag == last.ETag:
		return nil
	}

	file, err := fetched(response)
	if err != nil {
		return err
	}
	address, hash := transport.URL(), sha256.New()
	file.Name = cmp.Or(file.Name, lastElement(address.Path), address.Hostname())
	file.MediaType = cmp.Or(file.MediaType, mediaTypeOf(file.Name))
	file.Metadata, file.Body = map[string]string{originKey: outbound.PublicURL(address)}, io.TeeReader(file.Body, hash)
	batch := r.newBatch(ctx)
	defer batch.Close()
	if err := batch.Add(file); err != nil {
		return fmt.Errorf("read the reply: %w", err)
	}
	if current.SHA256 = hex.EncodeToString(hash.Sum(nil)); current.SHA256 == last.SHA256 {
		batch = r.newBatch(ctx) // only the validators may be new
		defer batch.Close()
	}
	progress, err := json.Marshal(current)
	if err != nil {
		return err
	}
	return r.commitProgress(batch, string(progress), true)
}

// validators returns those of a reply that can be trusted to show the next change.
func validators(header http.Header) (found resource) {
	const longest = 1 << 10
	if etag := header.Get("Etag"); len(etag) <= longest {
		found.ETag = etag
	}
	// Another change within the same second would leave the time as it is.
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	if sent, _ := http.ParseTime(header.Get("Date")); err == nil && modified.Before(sent) {
		found.LastModified = header.Get("Last-Modified")
	}
	return found
}

func getIfChanged(ctx context.Context, transport *outbound.Transport, last resource) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, transport.URL().String(), nil)
	if err != nil {
		return nil, err
	}
	if last.ETag != "" {
		request.Header.Set("If-None-Match", last.ETag)
	} else if last.LastModified != "" {
		request.Header.Set("If-Modified-Since", last.LastModified)
	}
	// The transport keeps the credentials from any other origin.
	client := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		next.Header.Del("Referer") // it would hold the query
		switch {
		case len(via) > maxRedirects:
			return fmt.Errorf("the server redirected more than %d times", maxRedirects)
		case via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
			return errors.New("the server redirected from https to http, which is not followed")
		}
		return nil
	}}
	response, err := client.Do(request)
	if call, ok := errors.AsType[*url.Error](err); ok {
		return nil, call.Err // without the URL
	}
	return response, err
}
