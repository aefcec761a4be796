package cmd

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"deltagate": func() { os.Exit(Execute()) }})
}

// TestClientScripts gives each script an open server at $DELTAGATE_URL on the store in
// $DATA, one with accounts at $CLOSED, and at $BROKEN one that breaks off every reply.
func TestClientScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/client",
		Setup: func(env *testscript.Env) error {
			config := servertest.Default()
			config.DataSources = append(config.DataSources, bundle.DataSource{Name: "tiny", MaxFileSize: 4}, bundle.DataSource{Name: "paused", Paused: true},
				servertest.Source("queued", "missing"))
			open := servertest.Start(t, config)
			env.Setenv("DELTAGATE_URL", open.URL)
			env.Setenv("DATA", open.DataDir)

			closed := servertest.Default()
			closed.Accounts = []bundle.Account{
				{Name: "ops", TokenSHA256: bundle.HashSecret("ops-token"), Permissions: []bundle.Permission{bundle.Admin}},
				{Name: "sender", PasswordSHA256: bundle.HashSecret("pä:ss"), Permissions: []bundle.Permission{bundle.DeltaFileIngress}},
			}
			env.Setenv("CLOSED", servertest.Start(t, closed).URL)

			broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Length", "1000")
				fmt.Fprint(w, "part")
			}))
			env.Defer(broken.Close)
			env.Setenv("BROKEN", broken.URL)
			// Under the race detector, every process would linger for a second.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARGUMENT... runs deltagate.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code, err := 0, ts.Exec("deltagate", args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					code, err = exit.ExitCode(), nil
				}
				if ts.Check(err); strconv.Itoa(code) != args[0] {
					ts.Fatalf("the exit code is %d", code)
				}
			},
			// keep NAME sets a variable to the last command's output.
			"keep": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
			// write FILE GO_STRING [REPEATS]
			"write": func(ts *testscript.TestScript, _ bool, args []string) {
				text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
				ts.Check(err)
				repeats, err := strconv.Atoi(append(args, "1")[2])
				ts.Check(err)
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Repeat(text, repeats)), 0o600))
			},
		},
	})
}
