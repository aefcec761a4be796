package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	yaml11 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"
)

// object is a resource in the form that apiextensions works on.
type object = map[string]any

// document is one resource as it stands in a file.
type document struct {
	object object
	node   *yaml.Node
}

// syntaxError is why no resource of a file can be trusted.
type syntaxError struct {
	line    int
	message string
}

func (e *syntaxError) Error() string { return e.message }

// parse splits a file into its resources. It decodes each twice, because only
// yaml/v3 knows lines and only yaml/v2 reads values as kubectl does (yes is true).
func parse(file File) ([]document, error) {
	if file.Err != nil {
		return nil, file.Err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file.Data)
	if err != nil || !utf8.Valid(text) {
		return nil, errors.New("is not UTF-8 text; save it as UTF-8")
	}
	text = jsonAsYAML(text)
	nodes, values := yaml.NewDecoder(bytes.NewReader(text)), yaml11.NewDecoder(bytes.NewReader(text))
	var documents []document
	for {
		var root yaml.Node
		if err := nodes.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, describeYAMLError(err, text)
		}
		value, err := nextValue(values)
		if err != nil {
			// The library's message quotes the value, which may be a secret.
			return nil, &syntaxError{root.Content[0].Line, "this document has a key, tag or alias that cannot be used; put values that start with { [ ! & or * in quotes"}
		}
		if value == nil {
			continue
		}
		if documents, err = appendResources(documents, value, root.Content[0]); err != nil {
			return nil, err
		}
	}
}

func nextValue(decoder *yaml11.Decoder) (any, error) {
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	text, err := yaml11.Marshal(value)
	if err != nil {
		return nil, err
	}
	if text, err = kubeyaml.YAMLToJSON(text); err != nil {
		return nil, err
	}
	var converted any
	err = utiljson.Unmarshal(text, &converted)
	return converted, err
}

// appendResources adds one resource, or the items of a List.
func appendResources(documents []document, value any, node *yaml.Node) ([]document, error) {
	obj, ok := value.(object)
	if !ok {
		return nil, &syntaxError{node.Line, "expected a resource, with apiVersion, kind and metadata"}
	}
	// Two resources have probably run together, and neither can be told apart.
	if keys := repeatedKeys(node); len(keys) > 0 {
		return nil, &syntaxError{keys[0].Line, fmt.Sprintf("duplicate key %q; is a --- missing between two resources?", keys[0].Value)}
	}
	if obj["kind"] != "List" {
		return append(documents, document{obj, node}), nil
	}
	items, ok := obj["items"].([]any)
	_, list := child(node, "items")
	if !ok || list == nil || len(list.Content) != len(items) {
		return nil, &syntaxError{node.Line, "a List must have a list of items"}
	}
	for i, item := range items {
		var err error
		if documents, err = appendResources(documents, item, list.Content[i]); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

var (
	yamlError  = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

func describeYAMLError(err error, text []byte) error {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	message := parts[2]
	switch {
	case strings.Contains(message, "unknown anchor"):
		// The anchor's name may be a password that starts with a star.
		message = "an alias has no anchor; put values that start with * in quotes"
	case bytes.ContainsRune(text, '\u00a0'):
		before, _, _ := bytes.Cut(text, []byte("\u00a0"))
		message += fmt.Sprintf("; line %d has a no-break space, as text from a web page may", 1+bytes.Count(before, []byte("\n")))
	case strings.Contains(message, "cannot start any token"):
		message += "; indent with spaces, not tabs, and put values that start with @ ` or % in quotes"
	}
	return &syntaxError{line, "not valid YAML or JSON: " + message}
}

// jsonAsYAML respells the escapes that JSON has and YAML lacks, such as surrogate pairs.
func jsonAsYAML(text []byte) []byte {
	if !bytes.ContainsRune(text, '\\') || !json.Valid(text) {
		return text
	}
	return jsonString.ReplaceAllFunc(text, func(literal []byte) []byte {
		var value string
		if json.Unmarshal(literal, &value) != nil {
			return literal
		}
		return strconv.AppendQuote(nil, value)
	})
}
