package ui

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// download calls the API, and passes its reply on to the browser.
func (v *visit) download(method, path string, body []byte) error {
	request, err := http.NewRequestWithContext(v.ctx, method, apiURL+"/api/v2"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header["Range"], request.Header["If-Range"] = v.request.Header["Range"], v.request.Header["If-Range"]
	response, err := v.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		failure := api.Failure{Error: http.StatusText(response.StatusCode)}
		_ = json.NewDecoder(response.Body).Decode(&failure) // the status stands without its reason
		return refuse(response.StatusCode, "%s", failure.Error)
	}
	v.beginDownload(response)
	_, err = io.Copy(v.out, response.Body)
	breakOff(err)
	return nil
}

// beginDownload gives the bytes no type, so that not even our own pages could load them as a script or a style.
func (v *visit) beginDownload(from *http.Response) {
	header := v.out.Header()
	for _, name := range []string{"Content-Disposition", "Content-Length", "Content-Range", "Accept-Ranges", "Etag"} {
		header[name] = from.Header[name]
	}
	header.Set("Content-Type", deltafile.OctetStream)
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	v.out.WriteHeader(from.StatusCode)
}

// breakOff ends a download that has begun. A clean end would pass for success.
func breakOff(err error) {
	if err != nil {
		panic(http.ErrAbortHandler)
	}
}

func downloadFile(v *visit) error {
	which, err := json.Marshal(contentAt(v.request.PathValue("did"), v.request.URL.Query()))
	if err != nil {
		return err
	}
	return v.download(http.MethodGet, "/content?content="+url.QueryEscape(base64.StdEncoding.EncodeToString(which)), nil)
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

func exportFiles(v *visit) error {
	if err := v.readForm(); err != nil {
		return err
	}
	chosen, err := parseSelection(v.request.Form, orderKeys...)
	if err != nil {
		return err
	}
	request, err := json.Marshal(api.ExportRequest{Filter: chosen.Filter})
	if err != nil {
		return err
	}
	return v.download(http.MethodPost, "/deltafile/export/deltaFiles", request)
}
