package manifest

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/deltagate/deltagate/api/v1alpha1"
)

const kindSecret = "Secret"

// secretData is a Secret's data with its stringData laid over it.
type secretData map[string][]byte

// decodeSecret is written by hand because the libraries' errors quote values.
func decodeSecret(obj object) (secretData, []Problem) {
	problems := checkMetadata(obj, metavalidation.NameIsDNSSubdomain)
	known := []string{"apiVersion", "kind", "metadata", "type", "immutable", "data", "stringData"}
	for _, key := range slices.Sorted(maps.Keys(obj)) {
		if !slices.Contains(known, key) {
			problems = append(problems, unknownField(key, key, known))
		}
	}
	data := secretData{}
	problems = append(problems, data.add(obj, "data", base64.StdEncoding.DecodeString)...)
	problems = append(problems, data.add(obj, "stringData", func(text string) ([]byte, error) { return []byte(text), nil })...)
	return data, problems
}

func (d secretData) add(obj object, field string, decode func(string) ([]byte, error)) []Problem {
	entries, ok := obj[field].(object)
	if !ok && obj[field] != nil {
		return []Problem{invalid(field, "must be a map of keys and values")}
	}
	var problems []Problem
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		text, isString := entries[key].(string)
		value, err := decode(text)
		switch {
		case len(validation.IsConfigMapKey(key)) > 0:
			// In {token:abc}, with no space, the value is part of the key.
			problems = append(problems, invalid(field, "a key may hold only letters, digits, hyphens, underscores and dots; is a space missing after a colon?"))
		case !isString && entries[key] != nil:
			problems = append(problems, invalid(joinField(field, key), mustBeString))
		case err != nil:
			problems = append(problems, invalid(joinField(field, key), "is not base64; plain text goes in stringData"))
		default:
			d[key] = value
		}
	}
	return problems
}

// secret reports a Secret that is not found.
func (c *compiler) secret(at place, name string) (map[string][]byte, bool) {
	data, found := c.secrets(name)
	if !found {
		c.problems = append(c.problems, Problem{
			Resource: at.id, Field: at.field, Reason: ReasonSecretNotFound, Secret: name, Message: fmt.Sprintf("there is no usable Secret/%s", name),
		})
	}
	return data, found
}

// secretLine returns "" after reporting why the value cannot be used.
func (c *compiler) secretLine(at place, ref v1alpha1.SecretKeyReference, trim func(string) string) string {
	data, found := c.secret(at, ref.Name)
	raw, hasKey := data[ref.Key]
	switch value := trim(SecretText(raw)); {
	case !found:
	case !hasKey:
		c.report(at.id, at.field, ReasonSecretInvalid, fmt.Sprintf("Secret/%s has no key %q", ref.Name, ref.Key))
	case value == "":
		c.report(at.id, at.field, ReasonSecretInvalid, fmt.Sprintf("key %q of Secret/%s is empty", ref.Key, ref.Name))
	case strings.ContainsFunc(value, unicode.IsControl):
		c.report(at.id, at.field, ReasonSecretInvalid, fmt.Sprintf("key %q of Secret/%s must be one line of text", ref.Key, ref.Name))
	default:
		return value
	}
	return ""
}

// SecretText reads a value as an editor or PowerShell saved it: perhaps with a byte order mark, and then perhaps in UTF-16.
func SecretText(value []byte) string {
	text, _, _ := transform.Bytes(encodings.BOMOverride(transform.Nop), value) // it replaces what it cannot decode
	return string(text)
}

func trimLineEnd(text string) string { return strings.TrimRight(text, "\r\n") }
