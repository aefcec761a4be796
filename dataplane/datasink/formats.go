package datasink

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/flowfile"
)

// single is a message that has one file's content as its body, and metadata in a header.
func single(file delivery.File, name string, metadata map[string]string) message {
	value := headerJSON(metadata)
	m := message{
		header:        http.Header{"Content-Type": {mediaTypeOf(file)}, name: {value}},
		metadataBytes: len(value), data: file.Data, size: file.Content.Size(),
	}
	if int64(len(m.data)) < m.size {
		m.stream = file.Content
	}
	return m
}

// raw spells its header as DeltaFi does, for servers that mind the case.
func raw(files []delivery.File) message {
	return single(files[0], "DeltafiMetadata", files[0].StandardMetadata())
}

func deltaFi(dataSource string) func([]delivery.File) message {
	return func(files []delivery.File) message {
		file := files[0]
		metadata := file.File.Metadata.Map()
		metadata["originalDid"], metadata["originalSystem"] = file.File.DID.String(), "deltagate"
		// Ingress looks in the metadata for what no header says, and JSON carries any text.
		headers := http.Header{}
		set := func(header, key, value string) {
			if strings.ContainsFunc(value, beyondASCII) || value != strings.TrimSpace(value) {
				metadata[key] = value
			} else {
				headers.Set(header, value)
			}
		}
		set("Filename", "filename", file.File.Name)
		set("Datasource", "dataSource", cmp.Or(dataSource, file.Delivery.Flow))
		headers.Set("Idempotency-Key", file.File.DID.String()+"/"+url.PathEscape(file.Delivery.Route))
		if _, packed := flowfile.VersionOf(file.File.MediaType); packed {
			headers.Set("Content-Type", deltafile.OctetStream) // or ingress would unpack it
		}
		m := single(file, "Metadata", metadata)
		maps.Copy(m.header, headers)
		return m
	}
}

func flowFiles(files []delivery.File) message {
	m := message{header: http.Header{"Content-Type": {flowfile.MediaTypeV3}}}
	parts := make([]io.Reader, 0, 2*len(files))
	for _, file := range files {
		header := flowfile.AppendHeader(make([]byte, 0, 256), flowfile.Header{Attributes: file.StandardMetadata(), Size: file.Content.Size()})
		parts, m.size = append(parts, bytes.NewReader(header), file.Content), m.size+int64(len(header))+file.Content.Size()
	}
	m.stream = filling{io.MultiReader(parts...)}
	return m
}

// filling gathers short reads, each of which would be a write to the socket.
type filling struct{ io.Reader }

func (f filling) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = f.Reader.Read(p[n:])
		n += more
	}
	return n, err
}
