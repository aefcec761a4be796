package server_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/httpserve"
	"github.com/deltagate/deltagate/dataplane/server"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

// issue returns a certificate from ca, or a new CA if that is nil.
func issue(t *testing.T, name string, ca *tls.Certificate) *tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: ca == nil, BasicConstraintsValid: true,
	}
	if ca == nil {
		ca = &tls.Certificate{Leaf: template, PrivateKey: private}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, public, ca.PrivateKey)
	must(t, err)
	leaf, err := x509.ParseCertificate(der)
	must(t, err)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}
}

func save(t *testing.T, certificate *tls.Certificate, certFile, keyFile string) {
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	must(t, err)
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
	must(t, os.WriteFile(certFile, append([]byte("\ufeff"), text...), 0o600)) // as Notepad saves it
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
}

func TestClientCertificatesAndCertificateReload(t *testing.T) {
	dir, ca := t.TempDir(), issue(t, "ca", nil)
	pems := httpserve.TLSFiles{Cert: filepath.Join(dir, "tls.crt"), Key: filepath.Join(dir, "tls.key"), ClientCA: filepath.Join(dir, "ca.crt")}
	unused := filepath.Join(dir, "unused")
	save(t, ca, pems.ClientCA, unused)
	save(t, issue(t, "first", ca), pems.Cert, pems.Key)
	if _, err := client.LoadTLS(pems.ClientCA, pems.Cert, pems.Key); err != nil {
		t.Errorf("the client cannot load the files: %v", err)
	}
	config := unrouted()
	config.Accounts = []bundle.Account{{Name: "nifi", CertificateSubject: "CN=nifi", Permissions: []bundle.Permission{bundle.Admin}}}
	p := start(t, config, func(o *server.Options) {
		secure, err := pems.Config(o.Log)
		must(t, err)
		o.TLS = secure
	})
	p.URL = strings.Replace(p.URL, "http", "https", 1)

	roots, served := x509.NewCertPool(), ""
	roots.AddCert(ca.Leaf)
	present := func(certificate *tls.Certificate) {
		p.Client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{
			RootCAs:              roots,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil },
			VerifyConnection: func(state tls.ConnectionState) error {
				served = state.PeerCertificates[0].Subject.CommonName
				return nil
			},
		}}}
	}
	present(issue(t, "nifi", issue(t, "ca", nil)))
	if response, err := p.Client.Get(p.URL + "/healthz"); err == nil {
		t.Errorf("a certificate from another CA gets %s, %v", response.Status, response.Body.Close())
	}
	for _, refused := range []*tls.Certificate{{}, issue(t, "other", ca)} {
		present(refused)
		p.send("x").Want(401)
	}
	present(issue(t, "nifi", ca))
	if got := p.show(p.store("x")).Account; got != "nifi" {
		t.Errorf("the account is %q", got)
	}

	second := issue(t, "second", ca)
	save(t, second, pems.Cert, unused)
	servertest.Eventually(t, "the half-written pair is noticed", func() bool {
		p.do(get, "/healthz", "").Want(200)
		return strings.Contains(p.Log.String(), "keeping the previous TLS certificate")
	})
	save(t, second, pems.Cert, pems.Key)
	servertest.Eventually(t, "the new certificate is served", func() bool {
		p.do(get, "/healthz", "").Want(200)
		return served == "second"
	})
}
