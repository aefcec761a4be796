//go:build e2e

package e2e

import (
	"os"
	"path/filepath"

	"github.com/deltagate/deltagate/test/certificate"
)

func clientCertificate(s site) {
	host := "deltagate." + s.namespace
	cert, key := certificate.SelfSigned(s.t, host)
	certFile, keyFile := filepath.Join(s.t.TempDir(), "tls.crt"), filepath.Join(s.t.TempDir(), "tls.key")
	s.must("", os.WriteFile(certFile, cert, 0o600))
	s.must("", os.WriteFile(keyFile, key, 0o600))
	s.kubectl("create", "secret", "tls", "gate", "--cert", certFile, "--key", keyFile)
	s.kubectl("label", "secret/gate", "deltagate.io/use=true")
	s.apply(resource("Account", "peer", "permissions: [DeltaFileIngress], certificateSubject: CN="+host))
	s.helm("dataPlane: {tls: {secretName: gate, clientCASecretRef: {name: gate, key: tls.crt}}}")
	s.ready("dataplane/default", "account/peer")

	peer := s.sender("default", "")
	peer.url = "https://" + host
	peer.flags = []string{"--cacert", certFile, "--resolve", host + ":443:" + s.get("service/deltagate", "{.spec.clusterIP}")}
	peer.sendUntil("tls.txt", "no certificate", "401")
	peer.flags = append(peer.flags, "--cert", certFile, "--key", keyFile)
	peer.send("tls.txt", "mutual", "200")
	s.awaitFile("default/tls.txt", "mutual")
	s.helm("")
}
