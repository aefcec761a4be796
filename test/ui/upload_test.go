package ui_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"golang.org/x/text/encoding/unicode"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/dataplane/flowfile"
)

func (b *tab) choose(field string, files ...string) {
	b.t.Helper()
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[name="+field+"]"), files))
}

func TestDroppedFilesAreStoredWithTheirNamesAndMetadata(t *testing.T) {
	s := start(t)
	s.open("/")
	s.want("#welcome", "curl '"+s.site+"/api/v2/deltafile/ingress'", "DataSource: default")
	s.follow("#welcome", "Upload from here")

	windows, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{\r\n \"città\": \"東京\",\r\n \"n\": 1, \"team\": \"saved\"\r\n}\r\n")
	must(t, err)
	s.set("[name=dataSource]", "default")
	s.set("[name=metadata]", "team = typed\n\nnote=a=b")
	s.choose("metadataFile", save(t, "metadata.json", windows))
	names := []string{"résumé.txt", "報告 \"1\" %22.csv", "empty", "large.bin"}
	dropped := &input.DragData{Items: []*input.DragDataItem{}, DragOperationsMask: 1, Files: []string{
		save(t, names[0], "première"), save(t, names[1], "a,b"), save(t, names[2], ""), save(t, names[3], strings.Repeat("x", 3<<20)),
	}}
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		call(s.tab, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: 300, Y: 300, Data: dropped})
	}
	s.do(s.click("#upload", "Upload"))
	s.await(".uploads .stored", len(names))

	for _, name := range names {
		if got, want := s.find(name).Metadata, (map[string]string{"città": "東京", "n": "1", "team": "typed", "note": "a=b"}); !maps.Equal(got, want) {
			t.Errorf("%s has the metadata %q", name, got)
		}
	}
	if large, table := s.find(names[3]), s.find(names[1]); large.Size != 3<<20 || table.MediaType != "text/csv" {
		t.Errorf("stored are %+v and %+v", large, table)
	}

	s.set("[name=metadata]", "no pair")
	s.choose("file", save(t, "refused.txt", "x"))
	s.do(s.click("#upload", "Upload"))
	s.await(".uploads .failed", 1)
	s.want(".uploads .failed", "refused.txt", `"no pair" is not KEY=VALUE`)

	s.follow(".uploads", s.find(names[0]).DID)
	s.want("main", "résumé.txt", "première", "東京")
}

func TestPackagesAndArchivesUploadWithoutScript(t *testing.T) {
	s := start(t)
	call(s.tab, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	var stream []byte
	for _, name := range []string{"één", "twee"} {
		stream = append(flowfile.AppendHeader(stream, flowfile.Header{Attributes: map[string]string{"filename": name}, Size: 2}), "hi"...)
	}
	s.open("/upload")
	s.set("[name=format]", flowfile.MediaTypeV3)
	s.set("[name=dataSource]", "default")
	s.choose("file", save(t, "two.flowfile", string(stream)), save(t, "broken", "not a package"))
	s.follow("#upload", "Upload")
	s.want(".uploads .stored", "2 files stored", s.find("één").DID, s.find("twee").DID)
	s.want(".uploads .failed", "broken", "Not stored")

	did := s.fail("order.json", "no such customer")
	var archive strings.Builder
	_, err := s.api.Export(t.Context(), &archive, did)
	must(t, err)
	_, err = s.api.Act(t.Context(), client.Delete, api.ActionRequest{Filter: api.Filter{DIDs: []string{did}}})
	must(t, err)
	s.set("[name=format]", "archive")
	s.choose("file", save(t, "export.tar", archive.String()))
	s.follow("#upload", "Upload")
	s.follow(".uploads", did)
	s.want("#flows", "IngressAction", "partner", "Data sink", "no such customer")
	s.follow("#flows", "order.json")
	s.want("main", "as an action left it")
	s.want("#content", "no such customer")
}
