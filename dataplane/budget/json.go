package budget

// EntryWeight is about what a key and its value take beyond their text, while
// a map of them grows and is then sorted or copied.
const EntryWeight = 128

// CountJSON returns how many objects a JSON text has, and how many members
// and elements follow a first one. Decoded, these can take a hundred
// times the room of their text, so they are counted beforehand.
func CountJSON(text []byte) (objects, entries int) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '{':
			objects++
		case c == ',':
			entries++
		}
	}
	return objects, entries
}
