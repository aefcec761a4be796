package postgres

import (
	"fmt"
	"regexp"
	"strings"
)

// nothing is a pattern that no text matches.
const nothing = `(?=a)b`

// token is a set, in which a leading "]" stands for itself, or one character.
var token = regexp.MustCompile(`(?s)\[[!^].[^\]]*\]|\[[^!^][^\]]*\]|.`)

// globToRegexp gives a glob the meaning that it has in SQLite. Literals are
// written as code points, so that no name can be taken for syntax.
func globToRegexp(glob string) string {
	pattern := "^"
	for _, t := range token.FindAllString(glob, -1) {
		switch runes := []rune(t); {
		case t == "*":
			pattern = strings.TrimSuffix(pattern, ".*") + ".*"
		case t == "?":
			pattern += "."
		case t == "[":
			return nothing // it is never closed
		case runes[0] == '[':
			pattern += set(runes[1 : len(runes)-1])
		default:
			pattern += literal(runes[0])
		}
	}
	return pattern + "$"
}

func set(members []rune) string {
	pattern := "["
	if members[0] == '!' || members[0] == '^' {
		pattern, members = "[^", members[1:]
	}
	for len(members) > 0 {
		pattern += literal(members[0])
		if len(members) < 3 || members[1] != '-' || members[0] == ']' {
			members = members[1:]
			continue
		}
		if members[0] < members[2] {
			pattern += "-" + literal(members[2])
		}
		members = members[3:]
	}
	return pattern + "]"
}

func literal(r rune) string { return fmt.Sprintf(`\U%08x`, r) }
