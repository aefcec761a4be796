package manifest

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// lineOf finds the line of a field such as spec.routes[0].name or, if that is
// absent, of the nearest field around it.
func lineOf(node *yaml.Node, field string) int {
	line := node.Line
	for field != "" {
		// A map's key may hold dots itself.
		key, value := child(node, field)
		rest := ""
		if key == nil {
			var step string
			step, rest = cutStep(field)
			key, value = child(node, step)
		}
		if key == nil {
			break
		}
		line, node, field = key.Line, value, rest
	}
	return line
}

// cutStep takes the first key or index off a field path.
func cutStep(field string) (step, rest string) {
	field = strings.TrimPrefix(field, "[")
	if end := strings.IndexAny(field, ".[]"); end >= 0 {
		return field[:end], strings.TrimLeft(field[end:], "].")
	}
	return field, ""
}

// child returns a mapping's key and value, a sequence's item twice, or nils.
func child(node *yaml.Node, step string) (key, value *yaml.Node) {
	switch node.Kind {
	case yaml.MappingNode:
		for i := 0; i < len(node.Content); i += 2 {
			if node.Content[i].Value == step {
				return node.Content[i], node.Content[i+1]
			}
		}
	case yaml.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i]
		}
	}
	return nil, nil
}

// repeatedKeys lists the keys of one mapping that came before in it.
func repeatedKeys(node *yaml.Node) []*yaml.Node {
	var repeated []*yaml.Node
	seen := map[string]bool{}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		key := node.Content[i]
		if seen[key.Value] {
			repeated = append(repeated, key)
		}
		seen[key.Value] = true
	}
	return repeated
}

// duplicateKeys reports the repeated keys at and below node, which stands at field.
func duplicateKeys(node *yaml.Node, field string) []Problem {
	var problems []Problem
	for _, key := range repeatedKeys(node) {
		problems = append(problems, Problem{Line: key.Line, Field: joinField(field, key.Value), Reason: ReasonInvalid, Message: "duplicate key"})
	}
	for i, value := range node.Content {
		switch {
		case len(value.Content) == 0:
		case node.Kind == yaml.SequenceNode:
			problems = append(problems, duplicateKeys(value, fmt.Sprintf("%s[%d]", field, i))...)
		case i%2 == 1:
			problems = append(problems, duplicateKeys(value, joinField(field, node.Content[i-1].Value))...)
		}
	}
	return problems
}

func joinField(field, key string) string {
	if field == "" {
		return key
	}
	return field + "." + key
}
