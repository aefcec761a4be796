package controllers

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/deltagate/deltagate/api/pemfile"
	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle/manifest"
	"github.com/deltagate/deltagate/controllers/objects"
)

const labelHint = `lacks the label ` + v1alpha1.LabelUse + `: "true"`

// secret returns the data of a Secret that a resource names.
func (p *pass) secret(name string) (map[string][]byte, verdict) {
	switch secret := p.secrets[name]; {
	case secret == nil:
		return nil, trouble(manifest.ReasonSecretNotFound, "there is no Secret/%s", name)
	case !offered(secret):
		return nil, trouble(v1alpha1.ReasonSecretNotLabelled, "Secret/%s %s", name, labelHint)
	default:
		return secret.Data, verdict{}
	}
}

func emptyKey(name, key string) verdict {
	return trouble(manifest.ReasonSecretInvalid, "Secret/%s has nothing under the key %q", name, key)
}

// token returns the token in a Secret, and makes one if there is none. A Secret
// of that name that someone has offered is used as it is.
func (p *pass) token(ctx context.Context, o owner, wish *corev1.Secret) (string, verdict) {
	current, found, v := find(ctx, p, wish)
	token := strings.TrimSpace(manifest.SecretText(current.Data[objects.TokenKey]))
	switch {
	case !v.ok():
		return "", v
	case found && !o.Made(current) && !offered(current):
		return "", notOwned(wish)
	case found && !o.Made(current) && token == "":
		return "", emptyKey(wish.Name, objects.TokenKey)
	case token != "":
		return token, verdict{}
	}

	// Unlike an apply, neither request can replace a token that the cache has yet to see.
	token = rand.Text()
	wish.Data = map[string][]byte{objects.TokenKey: []byte(token)}
	var err error
	if found {
		patch := client.MergeFromWithOptions(current.DeepCopy(), client.MergeFromWithOptimisticLock{})
		current.Data = wish.Data
		err = p.client.Patch(ctx, current, patch)
	} else {
		err = p.client.Create(ctx, wish)
	}
	if err != nil {
		return "", p.failed("write", wish, err)
	}
	p.note(o, wish, "Created", "made a token in %s", idOf(wish))
	return token, verdict{}
}

// checkTLS keeps a running pod from being replaced by one that could not start.
func (p *pass) checkTLS(spec *v1alpha1.ServerTLS) verdict {
	if spec == nil {
		return verdict{}
	}
	data, v := p.secret(spec.SecretName)
	if !v.ok() {
		return v
	}
	if _, err := tls.X509KeyPair(pemfile.Clean(data[corev1.TLSCertKey]), pemfile.Clean(data[corev1.TLSPrivateKeyKey])); err != nil {
		return trouble(manifest.ReasonSecretInvalid, "tls.crt and tls.key of Secret/%s cannot be used: %v", spec.SecretName, err)
	}
	return p.checkCA(spec.ClientCASecretRef)
}

func (p *pass) checkCA(ca *v1alpha1.SecretKeyReference) verdict {
	if ca == nil {
		return verdict{}
	}
	data, v := p.secret(ca.Name)
	if v.ok() && !x509.NewCertPool().AppendCertsFromPEM(pemfile.Clean(data[ca.Key])) {
		return trouble(manifest.ReasonSecretInvalid, "key %q of Secret/%s holds no PEM certificate", ca.Key, ca.Name)
	}
	return v
}
