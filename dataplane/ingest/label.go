package ingest

import (
	"cmp"
	"mime"
	"strings"
	"unicode"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// label is what a file says of itself outside its metadata. The name may be empty.
type label struct{ name, mediaType string }

// labelsFiles reports whether a FlowFile media type has the parameter of api.PackMediaType.
func labelsFiles(contentType string) bool {
	_, parameters, _ := mime.ParseMediaType(contentType) // parameters that cannot be read are ignored
	return strings.EqualFold(parameters["unpack"], "deltagate")
}

// takeLabel removes the label from a FlowFile's attributes.
func takeLabel(attributes map[string]string) label {
	own := label{name: attributes[api.NameAttribute], mediaType: cmp.Or(attributes[api.MediaTypeAttribute], deltafile.OctetStream)}
	delete(attributes, api.NameAttribute)
	delete(attributes, api.MediaTypeAttribute)
	return own
}

// checkMediaType holds an attribute to what a header could have said, since it will be sent as one.
func checkMediaType(mediaType string) error {
	if strings.ContainsFunc(mediaType, func(r rune) bool { return r != '\t' && r <= unicode.MaxASCII && unicode.IsControl(r) }) {
		return deltafile.Invalid.Errorf("the media type %.200q holds a control character", mediaType)
	}
	return deltafile.CheckName("Content-Type", mediaType)
}
