package flowfile

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// properties gathers the entries of a Java XML properties document.
type properties struct {
	entries map[string]string
	size    int // of the keys and values so far

	open  []string // the elements that have not ended yet
	key   string
	value strings.Builder
}

// parseProperties returns the entries of document. encoding/xml neither fetches
// a DTD nor expands the entities that one declares.
func parseProperties(document string, limit int) (map[string]string, error) {
	decoder := xml.NewDecoder(strings.NewReader(hideReferences(strings.TrimPrefix(document, "\uFEFF"))))
	decoder.CharsetReader = func(string, io.Reader) (io.Reader, error) {
		return nil, errors.New("only UTF-8 is supported")
	}
	var p properties
	for p.size <= limit {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			if p.entries == nil {
				return nil, malformed("%s has no <properties>", attributesEntry)
			}
			return p.entries, nil
		}
		if err == nil {
			err = p.add(token)
		}
		if err != nil {
			return nil, malformed("%s: %.200q", attributesEntry, err)
		}
	}
	return nil, tooLarge(limit)
}

func (p *properties) add(token xml.Token) error {
	switch token := token.(type) {
	case xml.StartElement:
		return p.start(token)
	case xml.EndElement:
		if p.inside("entry") {
			p.entries[p.key] = p.value.String()
			p.value.Reset()
		}
		p.open = p.open[:len(p.open)-1]
	case xml.CharData:
		if p.inside("entry") {
			text, err := p.text(string(token))
			p.value.WriteString(text)
			return err
		}
		if !p.inside("comment") && strings.TrimSpace(string(token)) != "" {
			return errors.New("text outside an <entry>")
		}
	}
	return nil
}

func (p *properties) start(element xml.StartElement) (err error) {
	name := element.Name.Local
	switch {
	case name == "properties" && p.entries == nil:
		p.entries = map[string]string{}
	case name == "comment" && p.inside("properties"):
	case name == "entry" && p.inside("properties"):
		i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == "key" })
		if i < 0 {
			return errors.New("an <entry> has no key")
		}
		p.key, err = p.text(element.Attr[i].Value)
	default:
		return fmt.Errorf("unexpected <%s>", name)
	}
	p.open = append(p.open, name)
	return err
}

func (p *properties) inside(name string) bool {
	return len(p.open) > 0 && p.open[len(p.open)-1] == name
}

// text finishes decoding a key or a piece of a value, and counts it.
func (p *properties) text(decoded string) (string, error) {
	text, err := resolveReferences(decoded)
	p.size += len(text)
	return text, err
}
