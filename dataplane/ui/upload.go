package ui

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/flowfile"
	"github.com/deltagate/deltagate/dataplane/httpserve"
	"github.com/deltagate/deltagate/dataplane/ingest"
	"github.com/deltagate/deltagate/text/argument"
	"github.com/deltagate/deltagate/text/display"
)

const (
	// maxFieldBytes admits the largest metadata as UTF-16.
	maxFieldBytes = 2*deltafile.MaxMetadataBytes + 64<<10
	// maxUploads is the most files in one form. The page's script sends a form for each.
	maxUploads = 1000
	// maxListed is how many DIDs or refusals of one package are shown.
	maxListed = 20
)

type uploadPage struct {
	Sources []string
	// Format is empty for plain files, "archive", or a FlowFile's media type.
	Format, Source, Metadata string
	Results                  []uploaded

	// fromFile is the metadata file, and name is the next file's, which its own header cannot always spell.
	fromFile, name string
}

type uploaded struct {
	Name     string
	Count    int
	DIDs     []string
	Problems []string
}

// forSenders turns away, before their forms are read, those who can neither send nor import.
func forSenders(handle handler) handler {
	return func(v *visit) error {
		if err := v.caller.Require(bundle.DeltaFileIngress); err != nil && !v.may(bundle.DeltaFileImport) {
			return v.forbid(err)
		}
		return handle(v)
	}
}

func uploadForm(v *visit) error {
	page := &uploadPage{Source: v.request.Form.Get("dataSource")}
	return page.show(v, http.StatusOK)
}

func (p *uploadPage) show(v *visit, status int) error {
	for _, source := range v.choices().Sources {
		if source.State != api.StateMissing {
			p.Sources = append(p.Sources, source.Name)
		}
	}
	if p.Sources == nil {
		p.Sources = v.caller.Scope
	}
	if len(p.Sources) == 1 && p.Results == nil {
		p.Source = p.Sources[0]
	}
	return render(v, status, frame{Template: "upload", Title: "Upload", Section: "/upload"}, p)
}

// upload streams each file of a form to the API as it arrives, so the other fields must precede them.
func upload(v *visit) error {
	parts, err := v.request.MultipartReader()
	if err != nil {
		return refuse(http.StatusBadRequest, "this page takes a multipart form; programs send files to /api/v2/deltafile/ingress")
	}
	page, status := &uploadPage{}, http.StatusOK
	for {
		part, err := parts.NextRawPart()
		if err == io.EOF {
			break
		}
		switch {
		case err != nil:
			err = refuse(http.StatusBadRequest, "the upload was cut off before its end")
		case part.FormName() != "file":
			err = page.readField(part)
		case len(page.Results) == maxUploads:
			err = refuse(http.StatusRequestEntityTooLarge, "one form takes up to 1,000 files; the rest were not stored")
		case part.FileName() != "":
			result := page.send(v, part)
			if page.Results = append(page.Results, result); result.Problems != nil {
				status = http.StatusUnprocessableEntity
			}
		}
		if err != nil {
			var problem string
			status, problem = v.explain(err)
			page.Results = append(page.Results, uploaded{Name: "The form", Problems: []string{problem}})
			break
		}
	}
	if page.Results == nil {
		return refuse(http.StatusBadRequest, "choose at least one file")
	}
	return page.show(v, status)
}

func (p *uploadPage) readField(part *multipart.Part) error {
	field := map[string]*string{
		"format": &p.Format, "dataSource": &p.Source, "metadata": &p.Metadata, "metadataFile": &p.fromFile, "name": &p.name,
	}[part.FormName()]
	if field == nil {
		return refuse(http.StatusBadRequest, "the form has no field %.40q", part.FormName())
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(part, unicode.BOMOverride(transform.Nop)), maxFieldBytes+1))
	if err != nil || len(data) > maxFieldBytes {
		return refuse(http.StatusBadRequest, "the field %s was cut off, or is past the limit of 1 MiB of metadata", part.FormName())
	}
	*field = httpserve.Text(string(data))
	return nil
}

// metadata lays what was typed, as lines or as JSON, over what the file holds.
func (p *uploadPage) metadata() (map[string]string, error) {
	saved, err := ingest.ParseMetadata("the metadata file", p.fromFile)
	if err != nil {
		return nil, err
	}
	typed := map[string]string{}
	if strings.HasPrefix(strings.TrimSpace(p.Metadata), "{") {
		typed, err = ingest.ParseMetadata("the metadata", p.Metadata)
	} else {
		for line := range strings.Lines(p.Metadata) {
			if key, value, isPair := strings.Cut(line, "="); isPair {
				line = strings.TrimSpace(key) + "=" + strings.TrimSpace(value)
			}
			if line = strings.TrimSpace(line); line != "" && err == nil {
				err = argument.AddPair(typed, line)
			}
		}
	}
	merged := map[string]string{}
	maps.Copy(merged, saved)
	maps.Copy(merged, typed)
	return merged, err
}

func (p *uploadPage) send(v *visit, part *multipart.Part) uploaded {
	result := uploaded{Name: cmp.Or(p.name, httpserve.Text(part.FileName()))}
	p.name = ""
	var err error
	if p.Format == "archive" {
		var imported *api.ImportResult
		if imported, err = v.api.Import(v.ctx, part); err == nil {
			result.DIDs = imported.ImportedDIDs
			for _, refusal := range imported.Errors[:min(len(imported.Errors), maxListed)] {
				result.Problems = append(result.Problems, clip(refusal, maxShownText))
			}
			if more := len(imported.Errors) - maxListed; more > 0 {
				result.Problems = append(result.Problems, "and "+display.Count(more, "more record was refused", "more records were refused"))
			}
		}
	} else {
		result.DIDs, err = p.ingest(v, result.Name, part)
	}
	if refused, ok := errors.AsType[*client.Error](err); ok {
		result.Problems = []string{refused.Message}
	} else if err != nil {
		// What did not come from the API is about the visitor's own input.
		result.Problems = []string{err.Error()}
	}
	result.Count, result.DIDs = len(result.DIDs), slices.Clone(result.DIDs[:min(len(result.DIDs), maxListed)])
	for i, did := range result.DIDs {
		result.DIDs[i] = strings.Clone(did) // lets go of a package's whole reply
	}
	return result
}

func (p *uploadPage) ingest(v *visit, name string, part *multipart.Part) ([]string, error) {
	metadata, err := p.metadata()
	if err != nil {
		return nil, err
	}
	file := client.Upload{Name: name, DataSource: strings.TrimSpace(p.Source), MediaType: part.Header.Get("Content-Type"), Metadata: metadata, Content: part}
	if _, packaged := flowfile.VersionOf(p.Format); packaged {
		file.Name, file.MediaType = "", p.Format
	} else if p.Format != "" {
		return nil, refuse(http.StatusBadRequest, "there is no format %.40q", p.Format)
	}
	return v.api.Ingest(v.ctx, file)
}
