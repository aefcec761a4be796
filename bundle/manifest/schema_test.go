package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/deltagate/deltagate/bundle"
)

func eachFile(t *testing.T, dir string, test func(*testing.T, File)) {
	t.Helper()
	files := ReadPath(dir)
	if len(files) == 0 {
		t.Fatalf("no manifests in %s", dir)
	}
	for _, file := range files {
		t.Run(file.Name, func(t *testing.T) { test(t, file) })
	}
}

func TestValidManifestsAreAdmitted(t *testing.T) {
	eachFile(t, "testdata/valid", func(t *testing.T, file File) {
		b, problems := Load([]File{file})
		equal(t, len(b.DataSources)+len(b.EgressSinks)+len(b.DataSinks)+len(b.Accounts) == 1, b.DataPlane == nil)
		for _, p := range problems {
			if !p.Warning() && p.Reason != ReasonSecretNotFound {
				t.Error(p)
			}
		}
	})
}

func TestInvalidManifestsAreRefusedWithTheirCause(t *testing.T) {
	eachFile(t, "testdata/invalid", func(t *testing.T, file File) {
		first, _, _ := strings.Cut(string(file.Data), "\n")
		b, problems := Load([]File{file})
		equal(t, Usable(b), false)
		if len(problems) != 1 {
			t.Fatalf("want one problem, got %v", problems)
		}
		p := problems[0]
		contains(t, p.String(), strings.TrimSpace(strings.TrimPrefix(first, "# want:")))
		if p.File != file.Name || p.Line == 0 || p.Resource.Kind == "" || p.Field == "" || p.Reason != ReasonInvalid {
			t.Errorf("problem is not fully placed: %#v", p)
		}
	})
}

func TestSamplesHaveNoProblems(t *testing.T) {
	b, problems := Load(ReadPath("../../config/samples"))
	equal(t, problems, nil)
	equal(t, Usable(b), true)
}

// A 1.30 API server compiles new rules with the libraries of 1.29.
func TestRulesCompileOnKubernetes130(t *testing.T) {
	env := environment.MustBaseEnvSet(version.MajorMinor(1, 29))
	compiled := 0
	var check func(s *schema.Structural, root bool)
	check = func(s *schema.Structural, root bool) {
		results, err := cel.Compile(s, model.SchemaDeclType(s, root), celconfig.PerCallLimit, env, cel.NewExpressionsEnvLoader())
		if err != nil {
			t.Fatal(err)
		}
		for _, result := range results {
			compiled++
			if result.Error != nil {
				t.Error(result.Error)
			}
		}
		for _, property := range s.Properties {
			check(&property, false)
		}
		if s.Items != nil {
			check(s.Items, false)
		}
	}
	for _, load := range []func() (*crdSchema, error){dataPlaneSchema, dataSourceSchema, egressSinkSchema, dataSinkSchema, accountSchema} {
		s, err := load()
		if err != nil {
			t.Fatal(err)
		}
		check(s.structural, true)
	}
	if compiled == 0 {
		t.Error("found no rules")
	}
}

func TestBundleKnowsEveryPermission(t *testing.T) {
	s, err := accountSchema()
	if err != nil {
		t.Fatal(err)
	}
	item, _ := schemaAt(s.structural, "spec.permissions[0]")
	var got []bundle.Permission
	for _, option := range item.ValueValidation.Enum {
		got = append(got, bundle.Permission(fmt.Sprint(option.Object)))
	}
	slices.Sort(got)
	equal(t, got, []bundle.Permission{
		bundle.Admin, bundle.DeltaFileAcknowledge, bundle.DeltaFileCancel, bundle.DeltaFileContentView, bundle.DeltaFileDelete, bundle.DeltaFileExport,
		bundle.DeltaFileImport, bundle.DeltaFileIngress, bundle.DeltaFileMetadataView, bundle.DeltaFileMetadataWrite,
		bundle.DeltaFileReplay, bundle.DeltaFileResume, bundle.StatusView,
	})
}
