// Package crd holds the generated CustomResourceDefinitions.
package crd

import "embed"

// Files has one CRD per kind, as bases/deltagate.io_<plural>.yaml.
//
//go:embed bases/*.yaml
var Files embed.FS
