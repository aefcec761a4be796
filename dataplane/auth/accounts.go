package auth

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/deltagate/deltagate/bundle"
)

// accounts finds a caller by credential. Secrets are looked up by their hash,
// so the time that a lookup takes tells nothing about them.
type accounts struct {
	byToken    map[string]*Caller
	byPassword map[login]*Caller
	bySubject  map[string]*Caller
	// networks is sorted from the narrowest to the widest.
	networks []network
	// signers holds, by name, the accounts that can have a session.
	signers map[string]signer
}

type login struct{ user, passwordHash string }

type network struct {
	prefix netip.Prefix
	caller *Caller
}

func newAccounts(specs []bundle.Account, adminToken string) *accounts {
	a := &accounts{
		byToken: map[string]*Caller{}, byPassword: map[login]*Caller{}, bySubject: map[string]*Caller{}, signers: map[string]signer{},
	}
	// The operator's token is random and the same for all replicas. One that a server made is its own.
	var pepper string
	if i := slices.IndexFunc(specs, func(spec bundle.Account) bool { return spec.Name == bundle.AdminAccount }); i >= 0 {
		pepper = specs[i].TokenSHA256
	}
	for _, spec := range specs {
		caller := &Caller{Account: spec.Name, permissions: spec.Permissions}
		if len(spec.DataSources) > 0 {
			caller.Scope = spec.DataSources
		}
		if spec.TokenSHA256 != "" {
			a.byToken[spec.TokenSHA256] = caller
		}
		if spec.PasswordSHA256 != "" {
			a.byPassword[login{spec.Name, spec.PasswordSHA256}] = caller
		}
		if hash := spec.TokenSHA256 + spec.PasswordSHA256; hash != "" {
			a.signers[spec.Name] = newSigner(caller, hash, pepper)
		}
		if subject := bundle.ParseSubject(spec.CertificateSubject); subject != "" && a.bySubject[subject] == nil {
			a.bySubject[subject] = caller
		}
		for _, prefix := range spec.Networks {
			a.networks = append(a.networks, network{prefix, caller})
		}
	}
	slices.SortStableFunc(a.networks, func(x, y network) int { return cmp.Compare(y.prefix.Bits(), x.prefix.Bits()) })
	if adminToken != "" {
		a.byToken[bundle.HashSecret(adminToken)] = admin
		a.signers[admin.Account] = newSigner(admin, bundle.HashSecret(adminToken), pepper)
	}
	return a
}

func (a *accounts) byAddress(addr netip.Addr) *Caller {
	for _, n := range a.networks {
		if n.prefix.Contains(addr) {
			return n.caller
		}
	}
	return nil
}
