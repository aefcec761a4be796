package server_test

import (
	"maps"
	"testing"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
)

func TestFlowFilesNameAndTypeThemselvesOnlyIfAskedTo(t *testing.T) {
	p := start(t, sources(bundle.DataSource{Name: "default"}))
	labelled := pairs{api.NameAttribute: " a\n.csv", api.MediaTypeAttribute: "text/csv", "filename": "nifi"}
	rest := pairs{"filename": "nifi"}
	for _, c := range []struct {
		headers         header
		attributes      pairs
		name, mediaType string
		metadata        pairs
	}{
		{nil, labelled, "nifi", "application/octet-stream", labelled},
		{header{"Content-Type": "application/flowfile-v3; unpack=other"}, labelled, "nifi", "application/octet-stream", labelled},
		{header{"Content-Type": api.PackMediaType}, labelled, " a\n.csv", "text/csv", rest},
		{header{"Content-Type": `application/flowfile-v3;Unpack="Deltagate"`, "Metadata": `{"filename":"m"}`}, labelled, " a\n.csv", "text/csv", pairs{"filename": "m"}},
		{header{"Content-Type": api.PackMediaType, "Filename": "header"}, labelled, "header", "text/csv", rest},
		{header{"Content-Type": api.PackMediaType}, rest, "nifi", "application/octet-stream", rest},
	} {
		file := p.show(p.store(flowFile(c.attributes, "x"), packaged, c.headers))
		if file.Name != c.name || file.MediaType != c.mediaType || !maps.Equal(file.Metadata, c.metadata) {
			t.Errorf("%q gives %+v", c.headers, file)
		}
	}
	split := flowFile(pairs{api.NameAttribute: "a", api.MediaTypeAttribute: "text/csv\r\nX: y"}, "x")
	p.send(split, packaged, header{"Content-Type": api.PackMediaType}).Want(400, "control character")
}
