//go:build e2e

// Package e2e installs deltagate on a real one-node cluster, with helm, kubectl and curl as a user would.
//
// KUBECONFIG names the cluster, which must be disposable: the tests change its
// CRDs and its node's labels. E2E_IMAGE names an image that is loaded on the
// node. Names under E2E_DOMAIN must resolve to the default ingress controller.
// NODE_IP is an address of this machine that pods reach, for the servers that the tests start.
package e2e

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/deltagate/deltagate/test/services"
)

const (
	root     = "../.."
	prefix   = "deltagate-e2e-"
	patience = 90 * time.Second
)

var image = cmp.Or(os.Getenv("E2E_IMAGE"), "deltagate:dev")

func TestMain(m *testing.M) {
	if err := checkCluster(); err != nil {
		log.Fatal(err)
	}
	defer services.StopAll()
	m.Run()
}

func checkCluster() error {
	if os.Getenv("KUBECONFIG") == "" {
		return errors.New("set KUBECONFIG to a disposable cluster; ~/.kube/config is never used")
	}
	nodes, err := execute("", "kubectl", "get", "nodes", "-o", "name")
	if err != nil {
		return err
	}
	if len(strings.Fields(nodes)) != 1 {
		return errors.New("these tests run only on a disposable cluster of one node")
	}
	used, err := execute("", "kubectl", "get", "deployments", "-A", "-l", "app.kubernetes.io/name=deltagate", "-o", "jsonpath={.items[*].metadata.namespace}")
	for _, namespace := range strings.Fields(used) {
		if !strings.HasPrefix(namespace, prefix) {
			return fmt.Errorf("deltagate is installed in the namespace %s, so this cluster is not disposable", namespace)
		}
	}
	return err
}

func nodeIP(t testing.TB) string {
	host := os.Getenv("NODE_IP")
	if host == "" {
		t.Fatal("set NODE_IP to an address of this machine that pods can reach")
	}
	return host
}

func execute(stdin, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = root, strings.NewReader(stdin), &stdout, &stderr, time.Second
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w\n%.2000s%.2000s", cmd, err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// site is a namespace, with the test that is using it.
type site struct {
	t               testing.TB
	namespace, host string
}

// newSite makes a namespace that enforces Pod Security "restricted".
func newSite(t testing.TB) site {
	namespace := prefix + strings.ToLower(rand.Text()[:6])
	s := site{t, namespace, namespace + "." + cmp.Or(os.Getenv("E2E_DOMAIN"), "ingress.test")}
	s.kubectl("create", "namespace", namespace)
	s.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	t.Cleanup(func() {
		s.describeIfFailed()
		s.kubectl("delete", "--ignore-not-found", "--wait=false", "namespace/"+namespace,
			"clusterrole/deltagate-operator-"+namespace, "clusterrolebinding/deltagate-operator-"+namespace)
	})
	return s
}

func (s site) describeIfFailed() {
	if !s.t.Failed() {
		return
	}
	for _, args := range [][]string{
		{"get", "deltagate,pods,pvc", "-o", "wide"},
		{"events", "--types=Warning"},
		{"logs", "-l", "app.kubernetes.io/name=deltagate", "--prefix", "--tail=15"},
	} {
		output, err := s.tryKubectl("", args...)
		s.t.Logf("kubectl %s: %v\n%.8000s", args[0], err, output)
	}
}

func (s site) must(output string, err error) string {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
	return output
}

func (s site) tryKubectl(stdin string, args ...string) (string, error) {
	return execute(stdin, "kubectl", append([]string{"--namespace", s.namespace}, args...)...)
}

func (s site) kubectl(args ...string) string {
	s.t.Helper()
	return s.must(s.tryKubectl("", args...))
}

func (s site) get(object, path string) string {
	s.t.Helper()
	return s.kubectl("get", object, "-o", "jsonpath="+path)
}

func resource(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: deltagate.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n---\n", kind, name, spec)
}

func routedSource(name string) string {
	return resource("DataSource", name, "routes: [{name: archive, to: {name: egress-sink}}]")
}

func (s site) apply(manifests string) {
	s.t.Helper()
	s.must(s.tryKubectl(manifests, "apply", "-f", "-"))
}

func (s site) ready(objects ...string) {
	s.t.Helper()
	s.kubectl(append([]string{"wait", "--for=condition=Ready", "--timeout=" + patience.String()}, objects...)...)
}

func (s site) awaitReason(object, condition, reason string) {
	s.t.Helper()
	s.kubectl("wait", object, "--timeout="+patience.String(), fmt.Sprintf(`--for=jsonpath={.status.conditions[?(@.type=="%s")].reason}=%s`, condition, reason))
}

func (s site) awaitGone(args ...string) {
	s.t.Helper()
	s.kubectl(append([]string{"wait", "--for=delete", "--timeout=" + patience.String()}, args...)...)
}

// eventually is for state that gives no signal.
func (s site) eventually(check func() error) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up: %v", err)
		}
	}
}

// helm installs or upgrades with site/values.yaml and further values, and returns the notes.
func (s site) helm(values string, flags ...string) string {
	s.t.Helper()
	colon := strings.LastIndex(image, ":")
	dist := s.t.TempDir()
	s.must(execute("", "helm", "package", "charts/deltagate", "--version", "1.0.0", "--destination", dist))
	return s.must(execute(values, "helm", append([]string{
		"upgrade", "--install", "deltagate", dist + "/deltagate-1.0.0.tgz", "--namespace", s.namespace, "--wait", "--timeout", patience.String(),
		"-f", "test/e2e/site/values.yaml", "-f", "-",
		"--set-string", "image.repository=" + image[:colon] + ",image.tag=" + image[colon+1:] + ",ingress.host=" + s.host,
	}, flags...)...))
}

const workloads = "app.kubernetes.io/managed-by=deltagate-operator"

// pods changes when a pod of the data plane or a sink is replaced or restarted.
func (s site) pods() string {
	s.t.Helper()
	return s.kubectl("get", "pods", "-l", workloads, "-o", "jsonpath={.items[*].metadata.uid} {.items[*].status.containerStatuses[*].restartCount}")
}

func (s site) equal(what, got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Fatalf("%s: got %.400q, want %.400q", what, got, want)
	}
}
