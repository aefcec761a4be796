package controllers_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/test/certificate"
	"github.com/deltagate/deltagate/test/programs"
)

func (s *site) kubectlApply(manifest string) {
	s.t.Helper()
	dir := s.t.TempDir()
	config := filepath.Join(dir, "config")
	s.must(os.WriteFile(config, cluster.env.KubeConfig, 0o600))
	kubectl := exec.CommandContext(s.t.Context(), programs.Need(s.t, "kubectl"),
		"--kubeconfig", config, "--cache-dir", dir, "-n", s.namespace, "apply", "--validate=false", "-f", "-")
	kubectl.Stdin = strings.NewReader("---\n" + manifest)
	if out, err := kubectl.CombinedOutput(); err != nil {
		s.t.Fatalf("kubectl: %v: %s", err, out)
	}
}

func TestNullWidensNothingHoweverItIsApplied(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runPlane("")
	manifests := func(scope, when, include, age string) []string {
		return []string{
			resource("Account/a", "permissions: [Admin], networks: [192.0.2.7], dataSources: "+scope),
			resource("DataSource/routed", fmt.Sprintf("routes: [{name: r, to: {name: s}, when: %s}]", when)),
			resource("DataSource/pulled", fmt.Sprintf(`pull: {schedule: "@daily", directory: {volume: v, include: %s}}`, include)),
			resource("DataSource/kept", fmt.Sprintf("retention: {records: %s}", age)),
		}
	}
	nulls := manifests("null", "null", "null", "null")
	for _, manifest := range nulls {
		if err := s.tryApply(manifest); err == nil || !strings.Contains(err.Error(), "leave the field out") {
			t.Errorf("a server-side apply of %s gives %v", manifest, err)
		}
	}

	// The first round creates the resources, and the second patches them.
	for range 2 {
		s.kubectlApply(strings.Join(nulls, "\n---\n"))
		s.want("Account/a", "Ready=False/Invalid", "spec.dataSources: had no value")
		s.want("DataSource/routed", "Ready=False/Invalid", "spec.routes[0].when: had no value")
		s.want("DataSource/pulled", "Ready=False/PullInvalid", "spec.pull.directory.include: had no value")
		s.want("DataSource/kept", "Ready=False/Invalid", "spec.retention.records: had no value")
		s.admitted(bundle.AdminAccount)
		s.kubectlApply(strings.Join(manifests("[kept]", `"size > 0"`, `["*.csv"]`, "7d"), "\n---\n"))
		s.load(func(b *bundle.Bundle) bool { return len(b.DataSources) == 3 && len(b.Accounts[0].DataSources) == 1 })
		s.want("Account/a", ready)
	}
}

func TestSinkGetsNoClaimThatHoldsOtherFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, name := range []string{"store", "out"} {
		s.apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, labels: {deltagate.io/use: "true"}},
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, name))
	}
	s.set(plane, "storage: {existingClaim: store}")
	s.set("EgressSink/a", "storage: {existingClaim: out}")
	await[appsv1.Deployment](s, "deltagate")
	await[appsv1.Deployment](s, "deltafi-a")
	for claim, reason := range map[string]string{"store": "ClaimIsStore", "out": "ClaimInUse"} {
		s.set("EgressSink/b", "retention: 1d, storage: {existingClaim: "+claim+"}")
		s.want("EgressSink/b", "Ready=False/"+reason, claim)
	}
	var deployments appsv1.DeploymentList
	s.must(cluster.admin.List(t.Context(), &deployments, client.InNamespace(s.namespace)))
	equal(s, "the number of Deployments", len(deployments.Items), 2)
}

func TestSinkStopsRatherThanRemoveFilesAtAnOldAge(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	replicas := func(n int32) {
		await(s, "deltafi-a", func(d *appsv1.Deployment) bool { return *d.Spec.Replicas == n })
	}
	for slip, reason := range map[string]string{`pod: {labels: {"no label": x}}`: "ApplyFailed", "storage: {existingClaim: typo}": "ClaimNotFound"} {
		s.set("EgressSink/a", "retention: 1d")
		replicas(1)
		s.set("EgressSink/a", "retention: 1d, "+slip)
		s.want("EgressSink/a", "Ready=False/"+reason)
		replicas(1)
		s.set("EgressSink/a", "retention: 90d, "+slip)
		replicas(0)
	}
}

func TestByteOrderMarksInTheDataPlanesSecrets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.setSecret("deltagate-admin", true, `token: "\ufeffmine\r\n"`)
	cert, key := certificate.SelfSigned(t, "deltagate")
	s.setSecret("tls", true, fmt.Sprintf("tls.crt: %q, tls.key: %q", "\ufeff"+string(cert), "\ufeff"+string(key)))
	s.set(plane, "tls: {secretName: tls, clientCASecretRef: {name: tls, key: tls.crt}}")
	await(s, "deltagate", func(d *appsv1.Deployment) bool {
		return slices.ContainsFunc(d.Spec.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.Secret != nil && v.Secret.SecretName == "tls" })
	})
	equal(s, "the token's hash", s.admitted(bundle.AdminAccount).Accounts[0].TokenSHA256, bundle.HashSecret("mine"))
}
