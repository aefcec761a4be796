package egresssink

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNameBytes     = 4 << 10
	maxMetadataBytes = 8 << 20

	// maxElement is the longest name that common file systems take.
	maxElement = 255
	// maxPath and maxDepth keep a filename, below a flow of up to maxElement,
	// within reach of tools that open whole paths, of which macOS takes 1,024 bytes.
	maxPath  = 640
	maxDepth = 32

	defaultMethod  = "POST"
	maxMethod      = 20
	metadataSuffix = ".metadata.json"

	hashDigits = 32
	// maxReadable leaves a safe name room for its hash and any metadata suffix.
	maxReadable = maxElement - len("~") - hashDigits - len(".") - maxMethod - len(metadataSuffix)
)

// check refuses a file that no sink could write.
func (f *File) check() error {
	top, _, _ := strings.Cut(path.Clean(f.Flow), "/")
	var reason string
	switch {
	case f.Flow == "" || f.Name == "":
		reason = "flow and filename must not be empty"
	case len(f.Flow) > maxNameBytes || len(f.Name) > maxNameBytes:
		reason = "flow and filename are limited to 4 KiB each"
	case len(f.Metadata) > maxMetadataBytes:
		reason = "metadata is limited to 8 MiB"
	case top == "" || top == "." || strings.Contains("/"+f.Flow+"/", "/../"):
		reason = fmt.Sprintf("flow %.200q does not name a directory inside the sink's", f.Flow)
	case strings.EqualFold(top, PrivateDir):
		reason = fmt.Sprintf("flow %q is reserved for the sink's own state", top)
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrRejected, reason)
}

func metadataName(name, method string) string { return name + "." + method + metadataSuffix }

// isMethod reports whether text can be the method in a metadata file's name.
func isMethod(text string) bool {
	return text != "" && len(text) <= maxMethod &&
		!strings.ContainsFunc(text, func(r rune) bool { return (r < 'A' || r > 'Z') && r != '-' && r != '_' })
}

// Key is where a file goes in a store of objects, in which no name is in another's way.
func Key(flow, name string) string {
	var key string
	for key = range (naming{}).places(&entry{flow: path.Clean(flow), name: name}) {
		break
	}
	return key
}

// naming holds the rules for the names on one file system.
type naming struct {
	ignoresCase bool
}

// places yields the paths that a file may take, best first: its flow and its
// name, each as it is or under its safe name.
func (n naming) places(e *entry) iter.Seq[string] {
	leaf := e.name[strings.LastIndexByte(e.name, '/')+1:]
	// Shorter methods and dropped metadata gain no room, so that they do not move a file.
	suffix := len(".") + max(len(e.method), len(defaultMethod)) + len(metadataSuffix)
	nameStands := len(leaf)+suffix <= maxElement && n.stands(e.name, maxPath)
	return func(yield func(string) bool) {
		within := func(dir string) bool {
			return (!nameStands || yield(dir+"/"+e.name)) && yield(dir+"/"+safeName(e.name))
		}
		if !n.stands(e.flow, maxElement) || within(e.flow) {
			within(safeName(e.flow))
		}
	}
}

// stands reports whether text can be a relative path as it is.
func (n naming) stands(text string, limit int) bool {
	if len(text) > limit || strings.Count(text, "/") > maxDepth {
		return false
	}
	for element := range strings.SplitSeq(text, "/") {
		if !n.elementStands(element) {
			return false
		}
	}
	return true
}

func (n naming) elementStands(element string) bool {
	return element != "" && element != "." && element != ".." && len(element) <= maxElement &&
		utf8.ValidString(element) && !strings.ContainsFunc(element, isUnsafe) &&
		!looksSafeNamed(element) && !n.looksLikeMetadata(element)
}

func isUnsafe(r rune) bool { return r == '/' || unicode.IsControl(r) }

func (n naming) looksLikeMetadata(element string) bool {
	suffix := metadataSuffix
	if n.ignoresCase {
		element, suffix = strings.ToUpper(element), strings.ToUpper(suffix)
	}
	rest, found := strings.CutSuffix(element, suffix)
	dot := strings.LastIndexByte(rest, '.')
	return found && dot >= 0 && isMethod(rest[dot+1:])
}

func looksSafeNamed(element string) bool {
	tilde := len(element) - hashDigits - 1
	return tilde >= 0 && element[tilde] == '~' && strings.Trim(element[tilde+1:], "0123456789abcdefABCDEF") == ""
}

// safeName is the one path element that stands in for name. No other name gets
// it, because a name of this shape never stands as it is.
func safeName(name string) string {
	readable := strings.Map(func(r rune) rune {
		if isUnsafe(r) || r == utf8.RuneError {
			return '_'
		}
		return r
	}, name)
	// The end of a long name says the most: it has the extension.
	readable = strings.ToValidUTF8(readable[max(0, len(readable)-maxReadable):], "")
	sum := sha256.Sum256([]byte(name))
	return strings.TrimLeft(readable, ".-") + "~" + hex.EncodeToString(sum[:hashDigits/2])
}
