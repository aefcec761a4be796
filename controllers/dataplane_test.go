package controllers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/test/certificate"
)

func TestSourceIsReadyOnlyOnceThePodRunsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set("DataSource/a", "")
	s.want("DataSource/a", "Ready=False/NoDataPlane")
	s.set(plane, "externalURL: https://gate.example.com/")
	s.want("DataSource/a", "Ready=False/DataPlaneNotReady")
	pod := s.run("deltagate")
	s.want(plane, "Ready=False/PodUnreachable", "9090")
	s.load(sources(1))
	status := s.want("DataSource/a", ready)
	equal(s, "the status", []string{status.URL, status.Deployment, status.PersistentVolumeClaim},
		[]string{"https://gate.example.com/api/v2/deltafile/ingress", "deltagate", "deltagate"})
	s.want(plane, ready)
	version := await[v1alpha1.DataSource](s, "a").ResourceVersion
	annotation := await[corev1.Pod](s, pod.Name).Annotations["deltagate.io/refresh"]

	s.set("DataSource/b", "")
	second := s.published(sources(2))
	await(s, pod.Name, func(now *corev1.Pod) bool { return now.Annotations["deltagate.io/refresh"] != annotation })
	s.want("DataSource/b", "Ready=False/Propagating")

	// The pod need not catch up with later changes for b to be Ready.
	s.set("DataSource/c", "")
	s.published(sources(3))
	s.loaded.Store(&second.Digest)
	s.want("DataSource/b", ready)
	s.want(plane, "Ready=False/Propagating")
	equal(s, "the version of a", await[v1alpha1.DataSource](s, "a").ResourceVersion, version)
	equal(s, "the Deployment's generation", await[appsv1.Deployment](s, "deltagate").Generation, 1)
}

// A Secret changes what a resource means, but not its generation.
func TestAccountIsNotReadyWhileItsNewTokenTravels(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runPlane("")
	s.setSecret("nifi", true, "token: "+strings.Repeat("a", 32))
	s.set("Account/nifi", "permissions: [DeltaFileIngress], tokenSecretRef: {name: nifi, key: token}")
	before := s.admitted("nifi", bundle.AdminAccount)
	s.want("Account/nifi", ready)

	s.setSecret("nifi", true, "token: "+strings.Repeat("b", 32))
	s.published(func(b *bundle.Bundle) bool { return b.Digest != before.Digest })
	// Each further bundle shows that the pass before it is over.
	for i, id := range []string{"DataSource/a", "DataSource/b"} {
		s.set(id, "")
		s.published(sources(i + 1))
	}
	conditions := await[v1alpha1.Account](s, "nifi").Status.Conditions
	equal(s, "the reason", meta.FindStatusCondition(conditions, v1alpha1.ConditionReady).Reason, v1alpha1.ReasonPropagating)

	s.load(sources(2))
	s.want("Account/nifi", ready)
}

func TestPassWithNothingToDoWritesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set(sink, "")
	s.set("DataSource/a", "routes: [{name: r, to: {name: a}}]")
	s.run("deltafi-a")
	s.want(sink, ready)
	s.runPlane("")
	// A Secret's label changes this Account's status and nothing else, so it shows when a pass is over.
	s.set("Account/marker", "permissions: [Admin], tokenSecretRef: {name: marker, key: token}")
	s.load(func(b *bundle.Bundle) bool { return len(b.Accounts) == 3 })
	s.want(plane, ready)
	pass := func() {
		s.setSecret("marker", false, "")
		s.want("Account/marker", "Ready=False/SecretNotLabelled")
		s.delete(await[corev1.Secret](s, "marker"))
		s.want("Account/marker", "Ready=False/SecretNotFound")
	}
	pass()
	before := s.writes.Load()
	pass()
	equal(s, "writes besides the marker's two", s.writes.Load()-before-2, 0)

	versions := func() []string {
		return []string{
			await[appsv1.Deployment](s, "deltagate").ResourceVersion, await[appsv1.Deployment](s, "deltafi-a").ResourceVersion,
			await[corev1.Secret](s, "deltagate-bundle").ResourceVersion, await[corev1.Service](s, "deltagate").ResourceVersion,
			await[v1alpha1.DataSource](s, "a").ResourceVersion, await[v1alpha1.DataPlane](s, "default").ResourceVersion,
		}
	}
	was := versions()
	s.stop()
	s.startOperator("deltagate:1")
	pass()
	equal(s, "the versions after a restart", versions(), was)
}

func TestProblemsBetweenResources(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runPlane("trustedProxies: [10.0.0.0/8]")
	s.set("DataSource/a", "aliases: [Orders]")
	s.set("DataSource/b", "aliases: [Orders]")
	s.set("DataSource/c", "routes: [{name: r, to: {name: missing}}]")
	s.set("Account/early", "permissions: [Admin], dataSources: [d], networks: [192.0.2.1]")
	b := s.admitted("early", bundle.AdminAccount)
	equal(s, "the proxies", fmt.Sprint(b.DataPlane.TrustedProxies), "[10.0.0.0/8]")
	s.load(func(b *bundle.Bundle) bool { return len(b.DataSources) == 3 && len(b.Accounts) == 3 })

	s.want("DataSource/a", ready)
	s.want("DataSource/b", "Ready=False/AliasConflict", "DataSource/a")
	s.wantEvent("DataSource/b", "Warning AliasConflict")
	s.want("DataSource/c", "Ready=False/SinkNotFound", "EgressSink/missing")
	s.want("DataSource/c", "Serving=True/Ready")
	s.want("Account/early", "Ready=True/DataSourceNotFound", "DataSource/d")
}

func TestAccountsNeverFallBack(t *testing.T) {
	t.Parallel()
	const account = "Account/a"
	s := newSite(t)
	s.runPlane("")
	s.set(account, "permissions: [Admin], tokenSecretRef: {name: s, key: token}")
	for _, revoke := range []struct {
		do     func()
		reason string
	}{
		{func() { s.setSecret("s", false, "token: hunter2") }, "SecretNotLabelled"},
		{func() { s.setSecret("s", true, `token: ""`) }, "SecretInvalid"},
		{func() { s.delete(await[corev1.Secret](s, "s")) }, "SecretNotFound"},
		{func() {
			held := await[v1alpha1.Account](s, "a")
			s.patch(held, `{"metadata":{"finalizers":["example.com/hold"]}}`)
			s.delete(held)
		}, ""},
	} {
		s.setSecret("s", true, "token: hunter2")
		equal(s, "the credential", s.admitted("a", bundle.AdminAccount).Accounts[0].TokenSHA256, bundle.HashSecret("hunter2"))
		s.want(account, ready)
		revoke.do()
		s.admitted(bundle.AdminAccount)
		if revoke.reason != "" {
			s.want(account, "Ready=False/"+revoke.reason, "Secret/s")
		}
	}
}

func TestAdminToken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	isAdmin := func(token []byte) {
		s.published(func(b *bundle.Bundle) bool {
			return len(token) > 0 && len(b.Accounts) == 2 && b.Accounts[0].TokenSHA256 == bundle.HashSecret(string(token))
		})
	}
	s.setSecret("deltagate-admin", false, "token: theirs")
	s.set(plane, "")
	s.run("deltagate")
	s.want(plane, "Ready=False/NotOwned", "Secret/deltagate-admin")
	s.admitted()
	s.setSecret("deltagate-admin", true, "token: theirs")
	isAdmin([]byte("theirs"))

	s.delete(await[corev1.Secret](s, "deltagate-admin"))
	made := await[corev1.Secret](s, "deltagate-admin")
	isAdmin(made.Data["token"])
	equal(s, "the Secret's owners", made.OwnerReferences, nil)
	s.patch(made, `{"data":null}`)
	isAdmin(await(s, made.Name, func(now *corev1.Secret) bool { return now.Data != nil }).Data["token"])
}

func TestBadTLSSecretLeavesThePodServing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runPlane("")
	s.set(plane, "tls: {secretName: tls, clientCASecretRef: {name: tls, key: ca}}")
	s.want(plane, "Ready=False/SecretNotFound")
	s.set("DataSource/a", "")
	s.load(sources(1))
	s.want("DataSource/a", ready)

	cert, key := certificate.SelfSigned(t, "gate")
	pair := fmt.Sprintf("tls.crt: %q, tls.key: %q", cert, key)
	s.setSecret("tls", false, "")
	s.want(plane, "Ready=False/SecretNotLabelled")
	s.setSecret("tls", true, "")
	s.want(plane, "Ready=False/SecretInvalid", "tls.crt")
	s.setSecret("tls", true, pair)
	s.want(plane, "Ready=False/SecretInvalid", `"ca"`)
	equal(s, "the Deployment's generation", await[appsv1.Deployment](s, "deltagate").Generation, 1)

	s.setSecret("tls", true, fmt.Sprintf("%s, ca: %q", pair, cert))
	await(s, "deltagate", func(d *appsv1.Deployment) bool {
		return slices.ContainsFunc(container(d).Args, func(arg string) bool { return strings.HasPrefix(arg, "--tls-client-ca=") })
	})
	ports := await[corev1.Service](s, "deltagate").Spec.Ports
	equal(s, "the Service's ports", len(ports) == 2 && slices.ContainsFunc(ports, func(p corev1.ServicePort) bool { return p.Port == 443 }), true)
}

func TestOversizedSourceKeepsItsLastSpecAndStopsNoOther(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runPlane("")
	s.set("Account/a", "permissions: [Admin], networks: [192.0.2.1]")
	s.set("DataSource/big", "metadata: {k: small}")
	s.published(sources(1))
	s.admitted("a", bundle.AdminAccount)

	s.set("DataSource/big", "metadata: {k: "+strings.Repeat("x", 1<<20)+"}")
	s.want("DataSource/big", "Ready=False/BundleTooLarge")
	s.want(plane, "Ready=False/BundleTooLarge", "DataSource/big")
	s.delete(await[v1alpha1.Account](s, "a"))
	s.admitted(bundle.AdminAccount)
	s.set("DataSource/other", "")
	equal(s, "the spec in effect", s.load(sources(2)).DataSources[0].Metadata["k"], "small")
	s.want("DataSource/other", ready)
}
