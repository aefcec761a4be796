package controllers_test

import (
	"slices"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/deltagate/deltagate/bundle/manifest"
)

func TestAPIServerAndValidateGiveTheSameVerdicts(t *testing.T) {
	t.Parallel()
	s := newNamespace(t)
	for dir, valid := range map[string]bool{"../bundle/manifest/testdata/valid": true, "../config/samples": true, "../bundle/manifest/testdata/invalid": false} {
		for _, file := range manifest.ReadPath(dir) {
			s.must(file.Err)
			_, problems := manifest.Load([]manifest.File{file})
			// An API server does not look at what a resource refers to.
			problems = slices.DeleteFunc(problems, func(p manifest.Problem) bool { return p.Warning() || p.Reason == manifest.ReasonSecretNotFound })
			err := cluster.admin.Create(t.Context(), s.parse(string(file.Data)), client.DryRunAll, client.FieldValidation("Strict"))
			if (err == nil) != valid || (len(problems) == 0) != valid {
				t.Errorf("%s: the API server says %v, and validate says %v", file.Name, err, problems)
			}
		}
	}
}
