package api

import _ "embed"

// OpenAPI describes the REST API. The server offers it at /api/v2/openapi.yaml.
//
//go:embed openapi.yaml
var OpenAPI []byte
