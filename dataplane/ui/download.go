package ui

import (
	"archive/tar"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"github.com/deltagate/deltagate/api"
)

// open calls the API for a reply that goes on to the browser as it is. The caller closes it.
func (v *visit) open(method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(v.ctx, method, apiURL+"/api/v2"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if method == http.MethodGet {
		request.Header["Range"], request.Header["If-Range"] = v.request.Header["Range"], v.request.Header["If-Range"]
	}
	response, err := v.transport.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	failure := api.Failure{Error: http.StatusText(response.StatusCode)}
	_ = json.NewDecoder(response.Body).Decode(&failure) // the status stands without its reason
	return nil, refuse(response.StatusCode, "%s", failure.Error)
}

// beginDownload gives the bytes no type, so that not even our own pages could load them as a script or a style.
func (v *visit) beginDownload(from *http.Response) {
	header := v.out.Header()
	for _, name := range []string{"Content-Disposition", "Content-Length", "Content-Range", "Accept-Ranges", "Last-Modified"} {
		header[name] = from.Header[name]
	}
	if header.Get("Content-Disposition") == "" {
		header.Set("Content-Disposition", "attachment")
	}
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	v.out.WriteHeader(from.StatusCode)
}

// breakOff ends a download that has begun. A clean end would pass for success.
func breakOff(err error) {
	if err != nil {
		panic(http.ErrAbortHandler)
	}
}

func (v *visit) download(path string) error {
	response, err := v.open(http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	v.beginDownload(response)
	_, err = io.Copy(v.out, response.Body)
	breakOff(err)
	return nil
}

func downloadFile(v *visit) error {
	which, err := json.Marshal(contentAt(v.request.PathValue("did"), v.request.URL.Query()))
	if err != nil {
		return err
	}
	return v.download("/content?content=" + url.QueryEscape(base64.StdEncoding.EncodeToString(which)))
}

func downloadRecord(v *visit) error {
	file, err := v.api.Get(v.ctx, v.request.PathValue("did"))
	if err != nil {
		return err
	}
	v.out.Header().Set("Content-Type", "application/json")
	breakOff(json.NewEncoder(v.out).Encode(file))
	return nil
}

// exportFiles takes no link from elsewhere, which could fill the visitor's disk.
var exportFiles = ownSite(func(v *visit) error {
	if err := v.readForm(); err != nil {
		return err
	}
	chosen, err := parseSelection(v.request.Form, orderKeys...)
	if err != nil {
		return err
	}
	// A group of errors takes several exports, whose entries are joined into one archive.
	var archive *tar.Writer
	for filter, err := range chosen.filters(v) {
		if err == nil {
			err = v.exportPart(filter, &archive)
		}
		if err != nil && archive == nil {
			return err
		}
		breakOff(err)
	}
	breakOff(archive.Close())
	return nil
})

// exportPart adds the files that match filter to an archive, which it begins if it is nil.
func (v *visit) exportPart(filter api.Filter, archive **tar.Writer) error {
	request, err := json.Marshal(api.ExportRequest{Filter: filter})
	if err != nil {
		return err
	}
	response, err := v.open(http.MethodPost, "/deltafile/export/deltaFiles", request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if *archive == nil {
		v.beginDownload(response)
		*archive = tar.NewWriter(v.out)
	}
	entries, buffer := tar.NewReader(response.Body), make([]byte, 64<<10)
	for {
		header, err := entries.Next()
		if err == io.EOF {
			_, err = io.Copy(io.Discard, response.Body)
			return err
		}
		if err == nil {
			err = (*archive).WriteHeader(header)
		}
		if err == nil {
			_, err = io.CopyBuffer(*archive, entries, buffer)
		}
		if err != nil {
			return err
		}
	}
}
