package cmd

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/api/client"
)

// The exit codes are a contract with scripts; docs/cli.md lists them.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitNotFound    = 3
	exitDenied      = 4
	exitUnavailable = 5
	exitPartial     = 6
	exitInterrupted = 130
)

// usageError is a mistake on the command line, found before anything was done.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// partialError ends a command that did some of its work, and would do that again if repeated.
type partialError struct{ error }

func (e partialError) Unwrap() error { return e.error }

// reported is an error that has been shown already: it keeps its class under a short summary.
type reported struct {
	summary string
	cause   error
}

func (e reported) Error() string { return e.summary }
func (e reported) Unwrap() error { return e.cause }

// judge returns the exit code for err, and what to do about it if the message does not say.
func judge(err error, cmd *cobra.Command) (code int, advice string) {
	code, advice = classify(err, cmd)
	if _, partial := errors.AsType[partialError](err); partial && code != exitInterrupted {
		code = exitPartial
	}
	return code, advice
}

func classify(err error, cmd *cobra.Command) (code int, advice string) {
	_, usage := errors.AsType[usageError](err)
	broken, _ := errors.AsType[*client.ConnectionError](err)
	switch status := client.Status(err); {
	case usage:
		return exitUsage, fmt.Sprintf("See `%s --help`.", cmd.CommandPath())
	case cmd.Context().Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(cmd.Context()))):
		return exitInterrupted, ""
	case status == http.StatusNotFound:
		return exitNotFound, ""
	case status == http.StatusUnauthorized:
		return exitDenied, "Sign in with --token, --token-file, --user and --password, or --cert and --key."
	case status == http.StatusForbidden:
		return exitDenied, "Use another account, or have this one's permissions and data sources widened."
	case broken != nil && broken.Handshake():
		return exitDenied, "Check that the server speaks TLS, that --ca-cert names its CA, and that it accepts any --cert."
	case broken != nil:
		return exitUnavailable, "Check that the server is running, and that --url or DELTAGATE_URL names it."
	case client.Temporary(err):
		return exitUnavailable, "Try again later."
	}
	return exitFailed, ""
}
