package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Reason says, for programs, what kind of problem was found.
type Reason string

// The reasons. They are API, fit for the conditions of a resource.
const (
	ReasonUnreadable          Reason = "Unreadable"
	ReasonInvalid             Reason = "Invalid"
	ReasonDuplicate           Reason = "Duplicate"
	ReasonAliasConflict       Reason = "AliasConflict"
	ReasonSinkNotFound        Reason = "SinkNotFound"
	ReasonDataSourceNotFound  Reason = "DataSourceNotFound"
	ReasonSecretNotFound      Reason = "SecretNotFound"
	ReasonSecretInvalid       Reason = "SecretInvalid"
	ReasonDuplicateCredential Reason = "DuplicateCredential"
	ReasonNetworkWidened      Reason = "NetworkWidened"
	ReasonPullInvalid         Reason = "PullInvalid"
	ReasonVolumeNotFound      Reason = "VolumeNotFound"
)

// ID names a resource.
type ID struct{ Kind, Name string }

func (id ID) String() string {
	if id.Name == "" {
		return id.Kind
	}
	return id.Kind + "/" + id.Name
}

// Problem is an error or a warning. It never holds a Secret's value.
type Problem struct {
	// File and Line are set where they are known.
	File string
	Line int
	// Resource is zero for a problem with a whole file.
	Resource ID
	// Field is a path such as spec.routes[0].to.name.
	Field   string
	Reason  Reason
	Message string
	// Secret names the one that ReasonSecretNotFound is about.
	Secret string
}

// Warning reports whether the resource is right as written, and at worst waits for something else.
func (p Problem) Warning() bool {
	return slices.Contains([]Reason{ReasonSinkNotFound, ReasonVolumeNotFound, ReasonDataSourceNotFound, ReasonNetworkWidened}, p.Reason)
}

// String is one line that is safe to show on a terminal.
func (p Problem) String() string {
	var line strings.Builder
	for _, part := range []string{p.place(), p.Resource.String(), p.Field} {
		if part != "" {
			line.WriteString(printable(part) + ": ")
		}
	}
	return line.String() + printable(p.Message)
}

func (p Problem) place() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func invalid(field, message string) Problem {
	return Problem{Field: field, Reason: ReasonInvalid, Message: message}
}
