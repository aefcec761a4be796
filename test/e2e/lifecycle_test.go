//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

func upgrade(s site) {
	token := s.adminToken()
	admin := s.sender("default", token)
	did := admin.send("old.txt", "before the upgrade", "200")
	// This stands for an earlier release, whose CRD lacked a field.
	const crd, spec = "crd/datasources.deltagate.io", "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"
	s.kubectl("patch", crd, "--type=json", "-p", `[{"op": "remove", "path": "`+spec+`/maxFileSize"}]`)

	// To the cluster, the full name of a loaded image is another image.
	repository, tag, _ := strings.Cut("docker.io/library/"+image, ":")
	s.helm("", "--set-string", "image.repository="+repository)
	for _, deployment := range []string{"deploy/deltagate-operator", "deploy/deltagate", "deploy/deltafi-egress-sink"} {
		s.kubectl("wait", deployment, "--timeout="+patience.String(), "--for=jsonpath={.spec.template.spec.containers[0].image}="+repository+":"+tag)
		s.kubectl("rollout", "status", deployment)
	}

	s.apply(resource("DataSource", "small", "maxFileSize: 4"))
	s.ready("datasource/small")
	s.sender("small", token).sendUntil("big.txt", "too large", "413")
	_, content := admin.curl("", "/api/v2/deltafile/"+did+"/content")
	s.equal("the stored file", content, "before the upgrade")
	s.awaitFile("default/old.txt", "before the upgrade")
	s.equal("the hook's account", s.kubectl("get", "clusterrolebinding/deltagate-crds-"+s.namespace, "--ignore-not-found"), "")
}

func reinstall(s site) {
	token := s.adminToken()
	admin := s.sender("default", token)
	did := admin.send("kept.txt", "kept", "200")
	s.awaitFile("default/kept.txt", "kept")
	s.apply(resource("DataSource", "undelivered", "routes: [{name: archive, to: {name: missing}}]"))
	s.awaitReason("datasource/undelivered", "Serving", "Ready")
	s.sender("undelivered", token).send("owed.txt", "owed", "200")
	const identity = "{.items[*].metadata.uid}"
	claims := s.get("pvc", identity)

	s.must(execute("", "helm", "uninstall", "deltagate", "--namespace", s.namespace, "--wait"))
	s.awaitGone("pods", "-l", "app.kubernetes.io/name=deltagate")
	s.equal("what is left", s.kubectl("get", "deployments,services,ingresses", "-o", "name"), "")

	s.helm("")
	s.equal("the claims", s.get("pvc", identity), claims)
	admin.sendUntil("again.txt", "again", "200")
	_, content := admin.curl("", "/api/v2/deltafile/"+did+"/content")
	s.equal("the stored file", content, "kept")
	s.awaitFile("default/kept.txt", "kept")
	s.apply(resource("EgressSink", "missing", ""))
	s.eventually(func() error {
		_, err := s.inSink("missing", "cat", "undelivered/owed.txt")
		return err
	})
}

func TestOnlyTheSinkBesideDeltaFi(t *testing.T) {
	s := newSite(t)
	const theirs = "service/deltafi-egress-sink-service"
	s.kubectl("create", "service", "clusterip", "deltafi-egress-sink-service", "--tcp=80")
	version := s.get(theirs, "{.metadata.resourceVersion}")
	s.helm("dataPlane: {enabled: false}", "--wait=hookOnly")
	s.awaitReason("egresssink/egress-sink", "Ready", "NotOwned")

	s.followNotes(s.helm("{dataPlane: {enabled: false}, deltafi: {egress_sink: {name: second}}}"))
	s.equal("the file", s.must(s.inSink("second", "cat", "default/hello.txt")), "Hello")
	s.equal("the Deployments", s.get("deployments", "{.items[*].metadata.name}"), "deltafi-second deltagate-operator")
	s.equal("the claims", s.get("pvc", "{.items[*].metadata.name}"), "deltafi-second")
	s.equal("the version of DeltaFi's Service", s.get(theirs, "{.metadata.resourceVersion}"), version)
}

func TestKustomize(t *testing.T) {
	s := newSite(t)
	target := func(names ...string) {
		s.must(execute("", "make", append(names, "IMG="+image, "NAMESPACE="+s.namespace)...))
	}
	target("install", "deploy")
	s.ready("dataplane/default", "datasource/default", "egresssink/egress-sink")
	direct := s.sender("default", s.adminToken())
	direct.url = "http://" + s.get("service/deltagate", "{.spec.clusterIP}")
	direct.sendUntil("k.txt", "kustomize", "200")
	s.awaitFile("default/k.txt", "kustomize")

	target("undeploy")
	s.awaitGone("deploy/deltagate", "deploy/deltafi-egress-sink")
	s.equal("the claims", s.get("pvc", "{.items[*].metadata.name}{.items[*].metadata.deletionTimestamp}"), "deltafi-egress-sink deltagate")
}
