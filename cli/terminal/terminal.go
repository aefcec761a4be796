// Package terminal shows progress and asks questions.
package terminal

import (
	"os"

	"golang.org/x/term"
)

// Is reports whether file is a terminal.
func Is(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
