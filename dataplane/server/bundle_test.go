package server_test

import (
	"errors"
	"io"
	"os"
	"testing"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/auth"
	"github.com/deltagate/deltagate/dataplane/server"
)

func TestBundleCarriesTheAdministratorAndTheProxies(t *testing.T) {
	compiled := func(proxies string) *bundle.Bundle {
		b, err := bundle.Decode([]byte(`{"dataSources":[{"name":"default"}], "dataPlane":{"trustedProxies":[` + proxies + `]}, "accounts":[
			{"name":"office","permissions":["DeltaFileIngress"],"networks":["192.0.2.0/24"]},
			{"name":"system:admin","permissions":["Admin"],"tokenSHA256":"` + bundle.HashSecret("secret") + `"}]}`))
		must(t, err)
		return b
	}
	p := start(t, compiled(""), func(o *server.Options) { o.Auth, o.AdminInBundle = auth.Required, true })
	p.as("secret").store("a")
	if _, err := os.Stat(p.AdminTokenFile()); !os.IsNotExist(err) {
		t.Errorf("the server made an admin token of its own: %v", err)
	}

	for _, step := range []struct {
		proxies string
		status  int
	}{{`"127.0.0.1/32"`, 200}, {"", 401}} {
		config := compiled(step.proxies)
		must(t, p.Configure(config))
		p.send("b", header{"X-Forwarded-For": "192.0.2.7"}).Want(step.status)

		response, err := p.Client.Get(p.MetricsURL + bundle.DigestPath)
		must(t, err)
		digest, err := io.ReadAll(response.Body)
		must(t, errors.Join(err, response.Body.Close()))
		if string(digest) != config.Digest+"\n" {
			t.Errorf("the server reports the bundle %q, want %q", digest, config.Digest)
		}
	}
}
