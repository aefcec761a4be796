//go:build e2e

package e2e

import (
	"crypto/rand"
	"strings"
	"testing"
)

// TestChart puts one release through its life. Each step can also run alone.
func TestChart(t *testing.T) {
	s := newSite(t)
	s.followNotes(s.helm(""))
	s.awaitFile("default/hello.txt", "Hello")
	s.wantMetadataFile("default/hello.txt", true)

	for _, step := range []struct {
		name string
		run  func(site)
	}{
		{"a new DataSource serves once Ready", newDataSource},
		{"a large upload passes the ingress", largeUpload},
		{"networks admit a sender without credentials", networksAccount},
		{"a revoked Account is refused", revokedAccount},
		{"drop_metadata", dropMetadata},
		{"the sink switched off and on", sinkSwitch},
		{"no storage node", noStorageNode},
		{"pods deleted under load", podsDeletedUnderLoad},
		{"the operator scaled to zero", withoutOperator},
		{"TLS with a client certificate", clientCertificate},
		{"upgrade", upgrade},
		{"uninstall and reinstall", reinstall},
		{"pulled files wait for a DataSink that is down", pullAndOutage},
	} {
		passed := t.Run(step.name, func(t *testing.T) {
			s := site{t, s.namespace, s.host}
			// The ingress controller learns of a new pod a moment after the operator does.
			s.sender("default", s.adminToken()).sendUntil("first.txt", "first", "200")
			step.run(s)
		})
		if !passed {
			return
		}
	}
}

func newDataSource(s site) {
	before, orders := s.pods(), s.sender("orders", s.adminToken())
	orders.send("a.txt", "early", "400")
	s.apply(routedSource("orders"))
	s.ready("datasource/orders")
	orders.send("a.txt", "an order", "200")
	s.awaitFile("orders/a.txt", "an order")
	s.equal("the status", s.get("datasource/orders", "{.status.url} {.status.deployment} {.status.persistentVolumeClaim}"),
		"http://"+s.host+ingressPath+" deltagate deltagate")

	s.kubectl("patch", "datasource/orders", "--type=merge", "-p", `{"spec":{"paused":true}}`)
	s.ready("datasource/orders")
	orders.send("b.txt", "paused", "503")
	s.equal("the pods", s.pods(), before)
}

func largeUpload(s site) {
	content := make([]byte, 64<<20)
	_, _ = rand.Read(content) // it never fails
	paced := s.sender("default", s.adminToken())
	paced.flags = append(paced.flags, "--limit-rate", "20M", "-H", "Transfer-Encoding: chunked")
	paced.send("large.bin", string(content), "200")
	s.awaitFile("default/large.bin", string(content))
}

func networksAccount(s site) {
	before, anonymous := s.pods(), s.sender("default", "")
	anonymous.send("open.txt", "refused", "401")

	// On one node, the sender and the ingress controller both have the node's address.
	node := s.get("nodes", `{.items[0].status.addresses[?(@.type=="InternalIP")].address}`)
	s.apply(resource("Account", "existing-senders", "permissions: [DeltaFileIngress], networks: ["+node+"]"))
	s.ready("account/existing-senders")
	anonymous.send("open.txt", "through a proxy that is not trusted", "401")

	s.helm("dataPlane: {trustedProxies: [" + node + "]}")
	s.ready("dataplane/default")
	anonymous.send("open.txt", "admitted", "200")
	s.awaitFile("default/open.txt", "admitted")

	s.apply(resource("Account", "existing-senders", "permissions: [DeltaFileIngress], networks: [192.0.2.0/24]"))
	s.ready("account/existing-senders")
	anonymous.send("open.txt", "from another network", "401")
	s.equal("the pods", s.pods(), before)
}

func revokedAccount(s site) {
	before, token := s.pods(), rand.Text()
	nifi := s.sender("default", token)
	s.kubectl("create", "secret", "generic", "nifi", "--from-literal=token="+token)
	s.apply(resource("Account", "nifi", "permissions: [DeltaFileIngress], tokenSecretRef: {name: nifi, key: token}"))
	s.awaitReason("account/nifi", "Ready", "SecretNotLabelled")
	nifi.send("nifi.txt", "x", "401")

	for _, revoke := range [][]string{{"label", "secret/nifi", "deltagate.io/use-"}, {"delete", "account/nifi"}} {
		s.kubectl("label", "secret/nifi", "deltagate.io/use=true")
		s.ready("account/nifi")
		nifi.send("nifi.txt", "x", "200")
		s.kubectl(revoke...)
		nifi.sendUntil("nifi.txt", "x", "401")
	}
	s.equal("the pods", s.pods(), before)
}

func dropMetadata(s site) {
	s.helm("deltafi: {egress_sink: {drop_metadata: true}}")
	s.ready("egresssink/egress-sink")
	s.sender("default", s.adminToken()).send("bare.txt", "bare", "200")
	s.awaitFile("default/bare.txt", "bare")
	s.wantMetadataFile("default/bare.txt", false)
}

func sinkSwitch(s site) {
	admin := s.sender("default", s.adminToken())
	s.apply(routedSource("waiting"))
	s.helm("deltafi: {egress_sink: {enabled: false}}")
	s.awaitGone("deploy/deltafi-egress-sink", "service/deltafi-egress-sink-service")
	s.awaitReason("datasource/waiting", "Ready", "SinkNotFound")
	s.ready("datasource/default")
	did := admin.send("stored.txt", "only stored", "200")
	s.sender("waiting", s.adminToken()).send("queued.txt", "queued", "200")

	s.helm("")
	s.awaitFile("waiting/queued.txt", "queued")
	s.awaitFile("default/hello.txt", "Hello")
	_, content := admin.curl("", "/api/v2/deltafile/"+did+"/content")
	s.equal("the stored file", content, "only stored")
	if listing := s.must(s.inSink("egress-sink", "ls", "default")); strings.Contains(listing, "stored.txt") {
		s.t.Fatalf("a file that took no route was delivered:\n%s", listing)
	}
}
