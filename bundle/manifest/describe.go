package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const mustBeString = "must be a string; put the value in quotes"

// describe words an API server's error for someone who is editing a file.
func describe(root *schema.Structural, err *field.Error) Problem {
	s, _ := schemaAt(root, err.Field)
	value, isString := err.BadValue.(string)
	detail := strings.TrimPrefix(err.Detail, err.Field+" in body ")
	switch {
	case err.Type == field.ErrorTypeRequired:
		detail = "is required"
	case err.Type == field.ErrorTypeTypeInvalid:
		detail = describeType(s, value, detail)
	case err.Type == field.ErrorTypeNotSupported && isString:
		var allowed []string
		for _, option := range s.ValueValidation.Enum {
			allowed = append(allowed, fmt.Sprint(option.Object))
		}
		detail = fmt.Sprintf("unknown value %q; %s", value, suggest(value, allowed))
	case err.Type == field.ErrorTypeInvalid && isString && (s.Type == "string" || s.XIntOrString):
		detail = fmt.Sprintf("%q %s", value, detail)
	case err.Type == field.ErrorTypeDuplicate:
		detail = err.ErrorBody()
	}
	return invalid(err.Field, detail)
}

func describeType(s *schema.Structural, got, detail string) string {
	switch {
	case s.Type == "string" && slices.Contains([]string{"integer", "number", "boolean"}, got):
		return mustBeString
	case s.Type == "boolean":
		return "must be true or false, without quotes"
	case s.Type == "array":
		return "must be a list"
	case s.Type == "object":
		return "must be a map of keys and values"
	case s.XIntOrString:
		return "must be a whole number or a string"
	}
	return detail
}

var goFieldError = regexp.MustCompile(`ObjectMeta\.(\S+) of type string$`)

func describeMetadataError(err error) Problem {
	if match := goFieldError.FindStringSubmatch(err.Error()); match != nil {
		return invalid("metadata."+match[1], mustBeString)
	}
	return invalid("metadata", "must be a map with a name, and optionally a namespace and maps of labels and annotations")
}

// schemaAt follows a field path as far as the schema goes, and returns what is left of it.
func schemaAt(s *schema.Structural, path string) (*schema.Structural, string) {
	for path != "" {
		step, rest := cutStep(path)
		property, known := s.Properties[step]
		switch {
		case known:
			s, path = &property, rest
		case s.Items != nil:
			s, path = s.Items, rest
		case s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil:
			return s.AdditionalProperties.Structural, ""
		default:
			return s, path
		}
	}
	return s, ""
}

func unknownInSchema(root *schema.Structural, path string) Problem {
	if _, inSpec := root.Properties["spec"].Properties[path]; inSpec {
		return invalid(path, "unknown field; indent it under spec")
	}
	parent, key := schemaAt(root, path)
	return unknownField(path, key, slices.Sorted(maps.Keys(parent.Properties)))
}

func unknownField(path, key string, known []string) Problem {
	if len(known) == 0 {
		return invalid(path, "unknown field")
	}
	return invalid(path, "unknown field; "+suggest(key, known))
}

func suggest(word string, known []string) string {
	if match := closest(word, known); match != "" {
		return fmt.Sprintf("did you mean %q?", match)
	}
	return "expected one of " + strings.Join(known, ", ")
}

// closest returns the known word that word is probably a slip for, or "".
func closest(word string, known []string) string {
	const maxEdits = 2
	best, fewest := "", maxEdits+1
	for _, candidate := range known {
		if len(word) > len(candidate)+maxEdits {
			continue
		}
		if n := editDistance(strings.ToLower(word), strings.ToLower(candidate)); n < fewest && n <= len(candidate)/2 {
			best, fewest = candidate, n
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
