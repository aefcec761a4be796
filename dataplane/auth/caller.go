// Package auth decides who a request comes from and what they may do.
package auth

import (
	"slices"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Caller is whom a request was admitted as.
type Caller struct {
	// Account is empty when nobody has to sign in.
	Account string
	Scope   deltafile.Scope
	// SignedIn is set for a browser that was admitted by its session.
	SignedIn bool

	permissions []bundle.Permission
}

var (
	anyone = &Caller{permissions: []bundle.Permission{bundle.Admin}}
	admin  = &Caller{Account: bundle.AdminAccount, permissions: anyone.permissions}
)

// May reports whether the caller has the permission.
func (c *Caller) May(permission bundle.Permission) bool {
	return slices.Contains(c.permissions, permission) || slices.Contains(c.permissions, bundle.Admin)
}

// Require fails with deltafile.Forbidden unless the caller has the permission.
func (c *Caller) Require(permission bundle.Permission) error {
	if c.May(permission) {
		return nil
	}
	return deltafile.Forbidden.Errorf("the account %q lacks the permission %s", c.Account, permission)
}
