package manifest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/test/certificate"
)

func TestDataSinkDefaults(t *testing.T) {
	b := mustLoad(t, doc("DataSink", "a", `http: {url: "https://a.example/in"}`)+doc("DataSource", "a", "routes: [{name: r, to: {kind: DataSink, name: a}}]"))
	equal(t, b.DataSinks, []bundle.DataSink{{
		Name: "a", Concurrency: 16, GiveUpAfter: 24 * time.Hour,
		HTTP: &bundle.HTTPSink{Endpoint: bundle.Endpoint{URL: "https://a.example/in", Timeout: time.Minute}, Method: "POST", Format: bundle.FormatRaw},
	}})
	equal(t, b.DataSources[0].Routes[0].To, b.DataSinks[0].Ref())
}

func TestCredentialsWorkAsEditorsSaveThem(t *testing.T) {
	cert, key := certificate.SelfSigned(t, "gate")
	crlf := func(pem []byte) string { return strings.ReplaceAll(string(pem), "\n", "\r\n") }
	const tls = "tls: {caSecretRef: {name: s, key: tls.crt}, certificateSecretName: s}"
	b := mustLoad(t, secretDoc("s", fmt.Sprintf(`stringData: {token: "\ufeffabc\r\n", password: " päss \n", tls.crt: %q, tls.key: %q,
  AWS_ACCESS_KEY_ID: "id\n", AWS_SECRET_ACCESS_KEY: "key\r\n", AWS_SESSION_TOKEN: "session\n"}`, "\ufeff"+crlf(cert), crlf(key)))+
		doc("DataSink", "a", `paused: true, concurrency: 2, retry: {giveUpAfter: 2d}, http: {url: "https://a.example", format: deltafi, method: PUT, dataSource: In, timeout: 500ms,
  headers: {x-team: "a\n"}, credentials: {tokenSecretRef: {name: s, key: token}, headers: {x-api-key: {name: s, key: token}}}, `+tls+"}")+
		doc("DataSink", "b", `http: {url: "http://b.example", credentials: {user: me, passwordSecretRef: {name: s, key: password}}}`)+
		doc("DataSink", "c", `s3: {url: "s3://files/out", credentials: {secretName: s}, `+tls+"}"))
	pems := bundle.TLS{CA: crlf(cert), Certificate: crlf(cert), Key: crlf(key)}
	equal(t, b.DataSinks[0], bundle.DataSink{Name: "a", Paused: true, Concurrency: 2, GiveUpAfter: 48 * time.Hour, HTTP: &bundle.HTTPSink{
		Method: "PUT", Format: bundle.FormatDeltaFi, DataSource: "In",
		Endpoint: bundle.Endpoint{
			URL: "https://a.example", Timeout: time.Second / 2, TLS: pems,
			Headers: map[string]string{"Authorization": "Bearer abc", "X-Api-Key": "abc", "X-Team": "a"},
		},
	}})
	equal(t, b.DataSinks[1].HTTP.Headers, map[string]string{"Authorization": "Basic bWU6IHDDpHNzIA=="})
	equal(t, b.DataSinks[2].S3, &bundle.Bucket{
		URL: "s3://files/out", AccessKeyID: "id", SecretAccessKey: "key", SessionToken: "session", Timeout: time.Minute, TLS: pems,
	})
}

func TestBadDataSinkMakesFilesWaitAndShowsNoSecret(t *testing.T) {
	http := func(fields string) string { return `http: {url: "https://a.example", ` + fields + "}" }
	for spec, want := range map[string]string{
		`http: {url: "https://me:s3cr3t@a.example"}`:                              "spec.http.url: must be like",
		`http: {url: "https://a.example/%zz?key=s3cr3t"}`:                         "spec.http.url: must be like",
		`http: {url: "https://a.example/?key=s3cr3t 1"}`:                          "write a space as %20",
		`http: {url: "https://:80/s3cr3t"}`:                                       "spec.http.url: must be like",
		`http: {url: "https://a.example:65536"}`:                                  "port from 1 to 65535",
		`http: {url: "http://a.example", tls: {certificateSecretName: s}}`:        "spec.http.tls: needs a server",
		`s3: {url: "s3://files?secret=s3cr3t"}`:                                   `unknown parameter "secret"`,
		`s3: {url: "s3://files", credentials: {secretName: s}}`:                   `has no key "AWS_ACCESS_KEY_ID"`,
		`s3: {url: "s3://files", credentials: {secretName: gone}}`:                "no usable Secret/gone",
		http("timeout: 0s"):                                                       "spec.http.timeout: must be above zero",
		http(`headers: {"X-Key: s3cr3t": ""}`):                                    "a header's name",
		http(`headers: {X-Key: "s3cr3t\nHost: b"}`):                               "X-Key: must be one line",
		http("headers: {content-length: s3cr3t}"):                                 "sets this header itself",
		http("headers: {DELTAFIMETADATA: s3cr3t}"):                                "sets this header itself",
		http("format: deltafi, headers: {DataSource: b}"):                         "sets this header itself",
		http("headers: {X-Key: s3cr3t, x-key: s3cr3t}"):                           "given twice",
		http("credentials: {tokenSecretRef: {name: gone, key: token}}"):           "no usable Secret/gone",
		http("credentials: {tokenSecretRef: {name: s, key: lines}}"):              "must be one line",
		http("credentials: {headers: {X-Key: {name: s, key: blank}}}"):            "is empty",
		http("credentials: {user: me, passwordSecretRef: {name: s, key: other}}"): `has no key "other"`,
		http("tls: {caSecretRef: {name: s, key: token}}"):                         "holds no PEM certificate",
		http("tls: {certificateSecretName: s}"):                                   "must be a PEM certificate and its unencrypted key",

		http("headers: {authorization: s3cr3t}, credentials: {tokenSecretRef: {name: s, key: token}}"): "set by the credentials",
	} {
		b, problems := loadText(doc("DataSink", "a", spec) + doc("DataSource", "a", "routes: [{name: r, to: {kind: DataSink, name: a}}]") +
			secretDoc("s", `stringData: {token: s3cr3t, lines: "s3cr3t\ns3cr3t", blank: "\n", tls.crt: s3cr3t, tls.key: s3cr3t}`))
		text := fmt.Sprint(problems)
		contains(t, text, want)
		contains(t, text, "there is no usable DataSink/a; files wait")
		if len(b.DataSinks) > 0 || len(b.DataSources[0].Routes) != 1 || strings.Contains(text, "s3cr3t") {
			t.Errorf("%s: got %+v with %s", spec, b, text)
		}
	}
}

func TestDataSinkNeverFallsBack(t *testing.T) {
	sink := doc("DataSink", "a", `http: {url: "https://a.example", credentials: {tokenSecretRef: {name: s, key: token}}}`)
	for file, text := range map[string]string{"secret.yaml": "", "sink.yaml": strings.Replace(sink, "spec: {", "spec: {pausd: true, ", 1)} {
		w := watch(t, map[string]string{"sink.yaml": sink, "secret.yaml": secretDoc("s", "stringData: {token: x}")})
		w.write(file, text)
		equal(t, w.settle().DataSinks, nil)
	}
}
