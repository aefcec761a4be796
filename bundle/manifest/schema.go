package manifest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/deltagate/deltagate/config/crd"
)

// crdSchema does to a resource what an API server does on a strict create.
type crdSchema struct {
	structural *schema.Structural
	openAPI    validation.SchemaValidator
	rules      *cel.Validator
}

// lazySchema puts off compiling a kind's rules until a manifest has that kind.
func lazySchema(plural string) func() (*crdSchema, error) {
	return sync.OnceValues(func() (*crdSchema, error) {
		s, err := loadSchema(plural)
		if err != nil {
			return nil, fmt.Errorf("load the built-in CRD of %s: %w", plural, err)
		}
		return s, nil
	})
}

func loadSchema(plural string) (*crdSchema, error) {
	text, err := crd.Files.ReadFile("bases/deltagate.io_" + plural + ".yaml")
	if err != nil {
		return nil, err
	}
	var definition apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &definition); err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	err = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(
		definition.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil)
	if err != nil {
		return nil, err
	}
	structural, err := schema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	openAPI, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil, err
	}
	return &crdSchema{structural, openAPI, cel.NewValidator(structural, true, celconfig.PerCallLimit)}, nil
}

// admit fills in obj's defaults and returns all that is wrong with it.
func (s *crdSchema) admit(obj object) []Problem {
	// The CRDs' rules for names are stricter than the general one.
	problems := checkMetadata(obj, func(string, bool) []string { return nil })
	metadataOK := len(problems) == 0

	// An API server, too, ignores the status of a resource that is applied.
	delete(obj, "status")
	for _, path := range pruning.PruneWithOptions(obj, s.structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		problems = append(problems, unknownInSchema(s.structural, path))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(obj, s.structural)
	defaulting.Default(obj, s.structural)

	errs := validation.ValidateCustomResource(nil, obj, s.openAPI)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structural, obj)...)
	if metadataOK && !slices.ContainsFunc(errs, blocksRules) {
		broken, _ := s.rules.Validate(context.Background(), nil, s.structural, obj, nil, celconfig.RuntimeCELCostBudget)
		for _, err := range broken {
			// A rule cannot point below metadata, where it sees only the name.
			if err.Field == "metadata" {
				err.Field = "metadata.name"
			}
		}
		errs = append(errs, broken...)
	}
	for _, err := range errs {
		problems = append(problems, describe(s.structural, err))
	}
	return problems
}

// blocksRules reports whether the types and bounds that CEL rules rely on are broken.
func blocksRules(err *field.Error) bool {
	return err.Type == field.ErrorTypeTypeInvalid || err.Type == field.ErrorTypeTooLong || err.Type == field.ErrorTypeTooMany
}

func checkMetadata(obj object, validName metavalidation.ValidateNameFunc) []Problem {
	meta, found, unknown, err := objectmeta.GetObjectMetaWithOptions(obj, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return []Problem{describeMetadataError(err)}
	}
	var problems []Problem
	for _, path := range unknown {
		problems = append(problems, unknownField(path, strings.TrimPrefix(path, "metadata."), []string{"name", "namespace", "labels", "annotations"}))
	}
	if !found || meta.Name == "" {
		return append(problems, invalid("metadata.name", "is required"))
	}
	if meta.Namespace == "" {
		meta.Namespace = metav1.NamespaceDefault
	}
	for _, err := range metavalidation.ValidateObjectMeta(meta, true, validName, field.NewPath("metadata")) {
		problems = append(problems, invalid(err.Field, err.ErrorBody()))
	}
	return problems
}
