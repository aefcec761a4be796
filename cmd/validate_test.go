package cmd

import (
	"fmt"
	"strings"
	"testing"
)

func TestValidate(t *testing.T) {
	const (
		samples = "../config/samples"
		summary = "valid: 1 DataPlane, 1 DataSource, 1 EgressSink, 1 DataSink, 1 Account\n"
		source  = "apiVersion: deltagate.io/v1alpha1\nkind: DataSource\nmetadata: {name: a}\n"
	)
	for name, test := range map[string]struct {
		args                            []string
		env, stdin, stdout, stderr, err string
	}{
		"directory":          {args: []string{samples}, stdout: summary},
		"flag":               {args: []string{"--config", samples}, stdout: summary},
		"environment":        {env: samples, stdout: summary},
		"argument beats env": {args: []string{samples}, env: "absent", stdout: summary},
		"file given twice":   {args: []string{samples, samples + "/account.yaml"}, stdout: summary},
		"warning": {
			args: []string{"-"}, stdin: source + "spec: {routes: [{name: r, to: {name: s}}]}",
			stdout: "valid: 1 DataSource, 0 EgressSinks, 0 DataSinks, 0 Accounts (1 warning)\n",
			stderr: "warning: <stdin>:4: DataSource/a: spec.routes[0].to.name: there is no usable EgressSink/s; files wait until there is\n",
		},
		"errors": {
			args: []string{"-", "absent"}, stdin: source + "spec: {Paused: true}", err: "not valid: 2 errors",
			stderr: "error: <stdin>:4: DataSource/a: spec.Paused: unknown field; did you mean \"paused\"?\n" +
				"error: absent: cannot be read: no such file or directory\n",
		},
		"no path":         {err: "name the manifests"},
		"empty input":     {args: []string{"-"}, err: "no usable DataSource"},
		"empty directory": {args: []string{t.TempDir()}, err: "found no *.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("DELTAGATE_CONFIG", test.env)
			var stdout, stderr strings.Builder
			root := newRoot()
			root.SetArgs(append([]string{"validate"}, test.args...))
			root.SetIn(strings.NewReader(test.stdin))
			root.SetOut(&stdout)
			root.SetErr(&stderr)
			err := root.Execute()
			if (err != nil) != (test.err != "") || !strings.Contains(fmt.Sprint(err), test.err) {
				t.Errorf("error %v, want %q", err, test.err)
			}
			if stdout.String() != test.stdout || stderr.String() != test.stderr {
				t.Errorf("printed %q and %q, want %q and %q", &stdout, &stderr, test.stdout, test.stderr)
			}
		})
	}
}
