package flowfile_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"

	"github.com/deltagate/deltagate/dataplane/flowfile"
)

const limit = 1 << 20

var versions = []flowfile.Version{flowfile.V1, flowfile.V2, flowfile.V3}

type attributes = map[string]string

type file struct {
	Attributes attributes
	Content    string
}

// readAll returns the FlowFiles that came whole, and the error unless the end was clean.
func readAll(in io.Reader, v flowfile.Version, limit int) ([]file, error) {
	var files []file
	r := flowfile.NewReader(in, v, limit)
	for {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return files, err
		}
		content, err := io.ReadAll(r)
		if err != nil {
			return files, err
		}
		if int64(len(content)) != h.Size {
			return files, fmt.Errorf("a plain EOF after %d of %d bytes", len(content), h.Size)
		}
		files = append(files, file{h.Attributes, string(content)})
	}
}

func pack(v flowfile.Version, files ...file) string {
	var out strings.Builder
	for _, f := range files {
		if v == flowfile.V1 {
			out.WriteString(packV1(propertiesOf(f.Attributes), f.Content))
			continue
		}
		header := flowfile.AppendHeader(nil, flowfile.Header{Attributes: f.Attributes, Size: int64(len(f.Content))})
		if v == flowfile.V2 {
			header = header[len("NiFiFF3"):]
		}
		out.Write(header)
		out.WriteString(f.Content)
	}
	return out.String()
}

func packV1(document, content string) string {
	return tarOf("flowfile.attributes", document, "flowfile.content", content)
}

// sparseV1 has a terabyte of content that is all hole.
func sparseV1() string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	// archive/tar would drop these records under their real names.
	must(w.WriteHeader(&tar.Header{Name: "flowfile.content", PAXRecords: attributes{
		"GNU.HOLLOW.size": "1000000000000", "GNU.HOLLOW.numblocks": "1", "GNU.HOLLOW.map": "0,0",
	}}))
	must(w.Close())
	const endMark = 1024
	start := tarOf("flowfile.attributes", propertiesOf(attributes{"k": "v"}))
	return start[:len(start)-endMark] + strings.ReplaceAll(out.String(), "HOLLOW", "sparse")
}

// tarOf takes names and contents in turn.
func tarOf(entries ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for i := 0; i < len(entries); i += 2 {
		must(w.WriteHeader(&tar.Header{Name: entries[i], Size: int64(len(entries[i+1]))}))
		_, err := io.WriteString(w, entries[i+1])
		must(err)
	}
	must(w.Close())
	return out.String()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

const prolog = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE properties SYSTEM "http://java.sun.com/dtd/properties.dtd">
`

func propertiesOf(a attributes) string {
	var out strings.Builder
	for key, value := range a {
		fmt.Fprintf(&out, "  <entry key=\"%s\">%s</entry>\n", escape(key), escape(value))
	}
	return prolog + "<properties>\n" + out.String() + "</properties>"
}

// escape writes all but printable ASCII as references to UTF-16 code units.
func escape(s string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		switch {
		case unit == '&':
			out.WriteString("&amp;")
		case unit < ' ' || unit > '~' || strings.ContainsRune(`<>"`, rune(unit)):
			fmt.Fprintf(&out, "&#%d;", unit)
		default:
			out.WriteByte(byte(unit))
		}
	}
	return out.String()
}
