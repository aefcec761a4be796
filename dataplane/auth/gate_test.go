package auth_test

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/auth"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

func networks(prefixes ...string) (parsed []netip.Prefix) {
	for _, prefix := range prefixes {
		parsed = append(parsed, netip.MustParsePrefix(prefix))
	}
	return parsed
}

func gate(t rapid.TB, accounts ...bundle.Account) *auth.Gate {
	g := &auth.Gate{Mode: auth.Auto, Proxies: networks("192.0.2.240/28"), AdminToken: func() (string, error) { return "root", nil }}
	if err := g.Configure(accounts); err != nil {
		t.Fatal(err)
	}
	return g
}

// admit returns the account, or the class of the refusal. Nothing is sent anywhere.
func admit(g *auth.Gate, peer string, subject *pkix.Name, headers ...string) string {
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	r.RemoteAddr = peer
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	if subject != nil {
		certificate, sequence := &x509.Certificate{}, subject.ToRDNSequence()
		certificate.Subject.FillFromRDNSequence(&sequence)
		r.TLS = &tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{{certificate}}}
	}
	caller, err := g.Admit(r)
	if class, refused := deltafile.RefusalOf(err); refused {
		return string(class)
	}
	return caller.Account
}

func basic(login string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(login))
}

func TestWhoIsAdmitted(t *testing.T) {
	g := gate(t,
		bundle.Account{Name: "token", TokenSHA256: bundle.HashSecret("t")},
		bundle.Account{Name: "user", PasswordSHA256: bundle.HashSecret("pé:w")},
		bundle.Account{Name: "nifi", CertificateSubject: `o = "Acme, Inc.", CN=nif\C3\AF`},
		bundle.Account{Name: "wide", Networks: networks("192.0.2.0/24", "2001:db8::/32")},
		bundle.Account{Name: "narrow", Networks: networks("192.0.2.8/29")},
		bundle.Account{Name: "broken"},
	)
	const inside, outside, proxy, nobody = "192.0.2.1:1", "198.51.100.1:1", "192.0.2.241:1", "anonymous"
	nifi := &pkix.Name{CommonName: "nifï", Organization: []string{"Acme, Inc."}}
	for i, c := range [][2]string{
		{admit(g, outside, nil), nobody},
		{admit(g, outside, nil, "Authorization: bearer  t"), "token"},
		{admit(g, outside, nil, "Authorization: Bearer root"), bundle.AdminAccount},
		{admit(g, outside, nil, "Authorization: Bearer "), nobody},
		{admit(g, inside, nil, "Authorization: Bearer wrong"), nobody},
		{admit(g, outside, nil, basic("user:pé:w")), "user"},
		{admit(g, outside, nil, basic("user:p\xe9:w")), "user"},
		{admit(g, outside, nil, basic("token:t")), nobody},
		{admit(g, outside, nil, basic("broken:")), nobody},
		{admit(g, outside, nil, basic("user:pé:w"), "Origin: https://example.org"), "forbidden"},
		{admit(g, outside, nifi), "nifi"},
		{admit(g, outside, nifi, "Sec-Fetch-Site: cross-site"), "forbidden"},
		{admit(g, outside, &pkix.Name{CommonName: "nifï"}), nobody},
		{admit(g, outside, &pkix.Name{}), nobody},

		{admit(g, inside, nil), "wide"},
		{admit(g, "192.0.2.9:1", nil), "narrow"},
		{admit(g, "[::ffff:192.0.2.9]:1", nil), "narrow"},
		{admit(g, "[2001:db8::1]:1", nil), "wide"},
		{admit(g, inside, nil, "Origin: http://example.com"), nobody},
		{admit(g, outside, nil, "X-Forwarded-For: 192.0.2.1"), nobody},
		{admit(g, inside, nil, "X-Forwarded-For: 192.0.2.1"), nobody},
		{admit(g, inside, nil, "Forwarded: for=192.0.2.1"), nobody},
		{admit(g, proxy, nil, "X-Forwarded-For: 192.0.2.9"), "narrow"},
		{admit(g, proxy, nil, "X-Forwarded-For: 198.51.100.1, 192.0.2.9:80", "X-Forwarded-For: 192.0.2.242"), "narrow"},
		{admit(g, proxy, nil, "X-Forwarded-For: 192.0.2.9, 198.51.100.1"), nobody},
		{admit(g, proxy, nil, "X-Forwarded-For: 192.0.2.9, unknown"), nobody},
		{admit(g, proxy, nil, "X-Real-IP: 192.0.2.9"), nobody},
	} {
		if c[0] != c[1] {
			t.Errorf("row %d: got %q, want %q", i, c[0], c[1])
		}
	}
}

func TestASubjectMatchesAsGoPrintsIt(t *testing.T) {
	value := rapid.StringOfN(rapid.SampledFrom([]rune(`ab1 ,="\+é`)), 1, 5, -1)
	rapid.Check(t, func(t *rapid.T) {
		subject := pkix.Name{CommonName: value.Draw(t, "CN"), OrganizationalUnit: rapid.SliceOfN(value, 0, 2).Draw(t, "OU")}
		other := pkix.Name{CommonName: value.Draw(t, "other")}
		g := gate(t, bundle.Account{Name: "a", CertificateSubject: subject.String()})
		if admit(g, "", &subject) != "a" || other.String() != subject.String() && admit(g, "", &other) == "a" {
			t.Fatalf("%s is mismatched", subject)
		}
	})
}

func TestTheGateClosesEvenWithoutAnAdminToken(t *testing.T) {
	full := errors.New("disk full")
	g := &auth.Gate{Mode: auth.Auto, Loopback: true, AdminToken: func() (string, error) { return "", full }}
	if err := g.Configure([]bundle.Account{{Name: "broken"}}); !errors.Is(err, full) || admit(g, "127.0.0.1:1", nil) != "anonymous" {
		t.Errorf("got %v, and the gate is open", err)
	}
}

func BenchmarkAdmit(b *testing.B) {
	g := gate(b, bundle.Account{Name: "token", TokenSHA256: bundle.HashSecret("a-token-of-the-usual-length")})
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	r.Header.Set("Authorization", "Bearer a-token-of-the-usual-length")
	for b.Loop() {
		if _, err := g.Admit(r); err != nil {
			b.Fatal(err)
		}
	}
}
