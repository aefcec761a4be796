package egresssink

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNameBytes     = 4 << 10
	maxMetadataBytes = 8 << 20

	// maxElement is the longest name that common file systems take.
	maxElement = 255
	// maxPath and maxDepth keep a filename within reach of tools that open
	// whole paths, of which macOS takes 1,024 bytes.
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
	var reason string
	switch {
	case f.Flow == "" || f.Name == "":
		reason = "flow and filename must not be empty"
	case len(f.Flow) > maxNameBytes || len(f.Name) > maxNameBytes:
		reason = "flow and filename are limited to 4 KiB each"
	case len(f.Metadata) > maxMetadataBytes:
		reason = "metadata is limited to 8 MiB"
	case f.Flow == "." || f.Flow[0] == '/' || strings.Contains(f.Flow, "..") && slices.Contains(strings.Split(f.Flow, "/"), ".."):
		reason = fmt.Sprintf("flow %.200q does not name a directory inside the sink's", f.Flow)
	case strings.EqualFold(f.Flow, PrivateDir):
		reason = fmt.Sprintf("flow %q is reserved for the sink's own state", f.Flow)
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrRejected, reason)
}

func metadataName(name, method string) string { return name + "." + method + metadataSuffix }

// isMethod reports whether text can be the method in a metadata file's name.
func isMethod(text string) bool {
	return text != "" && len(text) <= maxMethod && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_") == ""
}

// naming holds the rules for the names on one file system.
type naming struct {
	ignoresCase bool
}

// stands reports whether a filename can be a path as it is.
func (n naming) stands(name, method string) bool {
	leaf := name[strings.LastIndexByte(name, '/')+1:]
	// Shorter methods and dropped metadata gain no room, so that they do not move a file.
	suffix := len(".") + max(len(method), len(defaultMethod)) + len(metadataSuffix)
	if len(name) > maxPath || len(leaf)+suffix > maxElement || strings.Count(name, "/") > maxDepth {
		return false
	}
	for element := range strings.SplitSeq(name, "/") {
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
