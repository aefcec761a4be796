package manifest

import (
	"encoding/base64"
	"maps"
	"slices"

	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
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
