package bundle_test

import (
	"strings"
	"testing"

	"github.com/deltagate/deltagate/bundle"
)

func TestNoSlipInABucketURLLeadsToAWS(t *testing.T) {
	for address, want := range map[string]string{
		"s3://files?endpoint=":                                 "empty or repeated endpoint",
		"s3://files?endpoint=&endpoint=https://s3.example":     "empty or repeated endpoint",
		"s3://files?endpoint=https://s3.example;region=eu":     "semicolon",
		"s3://files?endpoint=https://s3.example%":              "percent sign",
		"s3://files/a#b?endpoint=https://s3.example":           "has a #",
		"s3://files/out&endpoint=https://s3.example":           "needs a ?",
		"s3://files/out?region=eu?endpoint=https://s3.example": "needs a ?",
		"s3://files?endpoint=https://key:s3cr3t@s3.example":    "no credentials",
		"s3://files?Endpoint=https://s3.example":               "unknown parameter",
	} {
		at, err := bundle.ParseBucketURL(address, "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s gives %+v, %v; want %q", address, at, err, want)
		}
	}
	at, err := bundle.ParseBucketURL("s3://files/day=1/a%23b?region=eu&endpoint=http://s3.example:9000", "")
	if want := (bundle.BucketURL{Name: "files", Prefix: "day=1/a#b/", Host: "s3.example:9000", Region: "eu"}); err != nil || at != want {
		t.Errorf("got %+v, %v", at, err)
	}
}
