package serve_test

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/binary"
	"github.com/deltagate/deltagate/test/programs"
)

func TestAReleaseRunsOutsideTheCheckout(t *testing.T) {
	dist, helm := t.TempDir(), programs.Need(t, "helm")
	// Without -trimpath, the libraries need not be compiled again.
	must(t, programs.Complete(exec.Command("make", "-C", "../..", "release", "VERSION=1.2.3", "DIST="+dist, "HELM="+helm,
		"PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "RELEASEFLAGS=")))
	name := "deltagate_1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	if sum := fmt.Sprintf("%x *%s.tar.gz", sha256.Sum256([]byte(read(dist, name+".tar.gz"))), name); !strings.Contains(read(dist, "SHA256SUMS"), sum) {
		t.Errorf("SHA256SUMS lacks %s", sum)
	}
	must(t, programs.Complete(exec.Command("tar", "-C", dist, "-xzf", filepath.Join(dist, name+".tar.gz"))))
	built := binary.Path
	defer func() { binary.Path = built }()
	binary.Path = filepath.Join(dist, name, "deltagate")
	t.Chdir(t.TempDir())

	if version, err := exec.Command(binary.Path, "version").Output(); !strings.HasPrefix(string(version), "deltagate 1.2.3 (") {
		t.Errorf("the version is %q, %v", version, err)
	}
	send(t, binary.Serve(t, "data").URL, "default", "")
	servertest.Eventually(t, "the file appears", func() bool { return read("data", "egress-sink", "default", "a.txt") == "hello" })
	if objects, err := exec.Command(helm, "template", "gate", filepath.Join(dist, "deltagate-1.2.3.tgz")).Output(); !strings.Contains(string(objects), "deltagate:1.2.3") {
		t.Errorf("the chart does not name the release's image: %v", err)
	}
}
