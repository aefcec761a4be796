// conda-forge has no promtool; Debian's package prometheus does.

//go:build e2e

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/deltagate/deltagate/test/programs"
)

func TestPromtoolAcceptsTheQueriesAndFiresTheAlerts(t *testing.T) {
	promtool := programs.Need(t, "promtool")
	alerts, queries := monitoring(t)
	text, err := yaml.Marshal(ruleFile{[]ruleGroup{{"alerts", alerts}, {"queries", queries}}})
	must(t, err)
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata")))
	must(t, os.WriteFile(filepath.Join(dir, "rules.yaml"), text, 0o600))
	must(t, programs.Complete(exec.Command(promtool, "check", "rules", filepath.Join(dir, "rules.yaml"))))
	must(t, programs.Complete(exec.Command(promtool, "test", "rules", filepath.Join(dir, "alerts_test.yaml"))))
}
