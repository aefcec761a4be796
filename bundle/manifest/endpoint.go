package manifest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
)

// transportHeaders belong to the HTTP client, whatever the request is for.
var transportHeaders = []string{
	"Host", "Content-Length", "Transfer-Encoding", "Connection", "Keep-Alive", "Expect", "TE", "Trailer", "Upgrade", "Accept-Encoding",
}

// endpoint refuses the reserved headers, which the data plane sets for this use.
// No message quotes the URL or a header's value, since either may be a secret.
func (c *compiler) endpoint(at place, spec v1alpha1.Endpoint, reserved []string) bundle.Endpoint {
	out := bundle.Endpoint{URL: strings.TrimSpace(spec.URL), Timeout: c.period(at.in("timeout"), spec.Timeout)}
	address, err := url.Parse(out.URL)
	switch {
	case err != nil || address.Hostname() == "" || strings.Contains(address.RawQuery, " "):
		c.refuse(at.in("url"), "must be like https://HOST:PORT/PATH; write a space as %%20 and a percent sign as %%25")
		return out
	case !validPort(address.Port()):
		c.refuse(at.in("url"), "must have a port from 1 to 65535")
	}
	out.TLS = c.clientTLS(at.in("tls"), spec.TLS, address.Scheme == "https")
	out.Headers = c.headers(at, spec, slices.Concat(transportHeaders, reserved))
	return out
}

func validPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return text == "" || err == nil && port > 0
}

func (c *compiler) headers(at place, spec v1alpha1.Endpoint, reserved []string) map[string]string {
	headers := map[string]string{}
	set := func(at place, name, value string) {
		key := http.CanonicalHeaderKey(name)
		switch _, taken := headers[key]; {
		case !httpguts.ValidHeaderFieldName(name):
			// A whole line such as "X-Key: secret" may stand where the name should.
			c.refuse(at, "a header's name may hold only letters, digits and signs such as hyphens, with no space or colon")
		case slices.ContainsFunc(reserved, func(own string) bool { return strings.EqualFold(own, name) }):
			c.refuse(at.in(name), "deltagate sets this header itself")
		case taken:
			c.refuse(at.in(name), "this header is given twice, or is set by the credentials")
		case !httpguts.ValidHeaderFieldValue(value):
			c.refuse(at.in(name), "must be one line of text")
		}
		headers[key] = value
	}
	credentials := spec.Credentials
	if ref := credentials.TokenSecretRef; ref != nil {
		headers["Authorization"] = "Bearer " + c.secretLine(at.in("credentials.tokenSecretRef"), *ref, strings.TrimSpace)
	}
	if ref := credentials.PasswordSecretRef; ref != nil {
		login := credentials.User + ":" + c.secretLine(at.in("credentials.passwordSecretRef"), *ref, trimLineEnd)
		headers["Authorization"] = "Basic " + base64.StdEncoding.EncodeToString([]byte(login))
	}
	for _, name := range slices.Sorted(maps.Keys(credentials.Headers)) {
		secret := at.in("credentials.headers")
		set(secret, name, c.secretLine(secret.in(name), credentials.Headers[name], strings.TrimSpace))
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Headers)) {
		set(at.in("headers"), name, strings.TrimSpace(spec.Headers[name]))
	}
	if len(headers) == 0 {
		return nil
	}
	return headers
}

func (c *compiler) bucket(at place, spec v1alpha1.Bucket) bundle.Bucket {
	out := bundle.Bucket{URL: strings.TrimSpace(spec.URL), Timeout: c.period(at.in("timeout"), spec.Timeout)}
	address, err := bundle.ParseBucketURL(out.URL, "")
	if err != nil {
		c.refuse(at.in("url"), "%v", err)
		return out
	}
	out.TLS = c.clientTLS(at.in("tls"), spec.TLS, address.Secure)
	if spec.Credentials == nil {
		return out
	}
	at, name := at.in("credentials.secretName"), spec.Credentials.SecretName
	if data, found := c.secret(at, name); found {
		line := func(key string) string {
			return c.secretLine(at, v1alpha1.SecretKeyReference{Name: name, Key: key}, strings.TrimSpace)
		}
		out.AccessKeyID, out.SecretAccessKey = line("AWS_ACCESS_KEY_ID"), line("AWS_SECRET_ACCESS_KEY")
		if strings.TrimSpace(SecretText(data["AWS_SESSION_TOKEN"])) != "" {
			out.SessionToken = line("AWS_SESSION_TOKEN")
		}
	}
	return out
}

func (c *compiler) clientTLS(at place, spec v1alpha1.ClientTLS, secure bool) (out bundle.TLS) {
	if !secure && spec != (v1alpha1.ClientTLS{}) {
		c.refuse(at, "needs a server whose address starts with https://")
		return out
	}
	if ref := spec.CASecretRef; ref != nil {
		data, found := c.secret(at.in("caSecretRef"), ref.Name)
		if out.CA = SecretText(data[ref.Key]); found && !x509.NewCertPool().AppendCertsFromPEM([]byte(out.CA)) {
			c.report(at.id, at.in("caSecretRef").field, ReasonSecretInvalid, fmt.Sprintf("key %q of Secret/%s holds no PEM certificate", ref.Key, ref.Name))
		}
	}
	if name := spec.CertificateSecretName; name != "" {
		at = at.in("certificateSecretName")
		data, found := c.secret(at, name)
		out.Certificate, out.Key = SecretText(data["tls.crt"]), SecretText(data["tls.key"])
		if _, err := tls.X509KeyPair([]byte(out.Certificate), []byte(out.Key)); found && err != nil {
			c.report(at.id, at.field, ReasonSecretInvalid, fmt.Sprintf("tls.crt and tls.key of Secret/%s must be a PEM certificate and its unencrypted key: %v", name, err))
		}
	}
	return out
}
