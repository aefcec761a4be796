package cmd

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func TestOperatorNamesWhatIsWrongBeforeItConnects(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "no-kubeconfig")
	for args, want := range map[string]string{
		"": "--image is required",
		"--image i --image-pull-policy sometimes": "use IfNotPresent",
		"--image i":    missing,
		"install-crds": missing,
	} {
		root := newRoot()
		root.SetErr(io.Discard)
		root.SetArgs(append([]string{"operator", "--kubeconfig", missing}, strings.Fields(args)...))
		if err := root.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("operator %s: got %v, want an error with %q", args, err, want)
		}
	}
}
