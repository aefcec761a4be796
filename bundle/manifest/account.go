package manifest

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
)

const emptyScope = "must name at least one DataSource; leave the field out to allow all of them"

// credential is a value that by itself identifies an account.
type credential struct{ field, value string }

// account compiles one Account, to nothing but its name if it has any error.
func (c *compiler) account(account *v1alpha1.Account) bundle.Account {
	id, spec, before := ID{v1alpha1.KindAccount, account.Name}, account.Spec, len(c.problems)
	out := bundle.Account{Name: account.Name, DataSources: c.scope(id, spec.DataSources)}
	c.refuseNull(place{id, "spec.dataSources"}, lastApplied(account).DataSources, spec.DataSources == nil)
	for _, permission := range spec.Permissions {
		out.Permissions = append(out.Permissions, bundle.Permission(permission))
	}
	switch {
	case spec.TokenSecretRef != nil:
		out.TokenSHA256 = c.hashSecret(id, "spec.tokenSecretRef", *spec.TokenSecretRef, strings.TrimSpace)
		c.claim(id, credential{"spec.tokenSecretRef", out.TokenSHA256}, "token")
	case spec.PasswordSecretRef != nil:
		out.PasswordSHA256 = c.hashSecret(id, "spec.passwordSecretRef", *spec.PasswordSecretRef, trimLineEnd)
	case spec.CertificateSubject != "":
		out.CertificateSubject = strings.TrimSpace(spec.CertificateSubject)
		c.claim(id, credential{"spec.certificateSubject", bundle.ParseSubject(out.CertificateSubject)}, "subject")
	default:
		out.Networks = c.networks(id, "spec.networks", spec.Networks)
	}
	if c.failedSince(before) {
		return bundle.Account{Name: account.Name}
	}
	return out
}

func (c *compiler) scope(id ID, names []v1alpha1.Name) []string {
	if names != nil && len(names) == 0 {
		c.report(id, "spec.dataSources", ReasonInvalid, emptyScope)
	}
	var scope []string
	for i, name := range names {
		source := ID{v1alpha1.KindDataSource, string(name)}
		if !c.exists[source] {
			message := fmt.Sprintf("there is no %s", source)
			if owner := c.aliases[source.Name]; owner != "" {
				message += fmt.Sprintf("; an alias grants nothing, so write %q", owner)
			}
			c.report(id, fmt.Sprintf("spec.dataSources[%d]", i), ReasonDataSourceNotFound, message)
		}
		scope = append(scope, source.Name)
	}
	return scope
}

// hashSecret returns "" after reporting why the value cannot be used.
func (c *compiler) hashSecret(id ID, field string, ref v1alpha1.SecretKeyReference, trim func(string) string) string {
	if value := c.secretLine(place{id, field}, ref, trim); value != "" {
		return bundle.HashSecret(value)
	}
	return ""
}

func (c *compiler) claim(id ID, cred credential, what string) {
	if owner, taken := c.credentials[cred]; taken {
		c.report(id, cred.field, ReasonDuplicateCredential, fmt.Sprintf("Account/%s has the same %s; each needs its own", owner, what))
	} else if cred.value != "" {
		c.credentials[cred] = id.Name
	}
}

func (c *compiler) networks(id ID, list string, networks []v1alpha1.Network) []netip.Prefix {
	var prefixes []netip.Prefix
	for i, network := range networks {
		field := fmt.Sprintf("%s[%d]", list, i)
		prefix, err := bundle.ParseNetwork(string(network))
		if err != nil {
			c.report(id, field, ReasonInvalid, fmt.Sprintf("%q is not a CIDR range or an IP address", network))
			continue
		}
		if prefix != prefix.Masked() {
			c.report(id, field, ReasonNetworkWidened,
				fmt.Sprintf("%s admits all of %s; for one address, write %s", network, prefix.Masked(), prefix.Addr()))
		}
		prefixes = append(prefixes, prefix.Masked())
	}
	return prefixes
}
