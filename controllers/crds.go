package controllers

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/deltagate/deltagate/config/crd"
	"github.com/deltagate/deltagate/controllers/objects"
)

// InstallCRDs applies this release's CRDs, and returns their names once the API server serves them.
func InstallCRDs(ctx context.Context, config *rest.Config) ([]string, error) {
	scheme, err := NewScheme()
	if err != nil {
		return nil, err
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, err
	}
	files, err := fs.Glob(crd.Files, "bases/*.yaml")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, file := range files {
		name, err := installCRD(ctx, c, file)
		if err != nil {
			return names, fmt.Errorf("install %s: %w", path.Base(file), err)
		}
		names = append(names, name)
	}
	return names, nil
}

func installCRD(ctx context.Context, c client.Client, file string) (name string, err error) {
	text, err := crd.Files.ReadFile(file)
	if err != nil {
		return "", err
	}
	var wish unstructured.Unstructured
	if err := yaml.Unmarshal(text, &wish); err != nil {
		return "", err
	}
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(&wish), client.FieldOwner(objects.Manager), client.ForceOwnership); err != nil {
		return "", err
	}
	return wish.GetName(), wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		var current apiextensionsv1.CustomResourceDefinition
		err := c.Get(ctx, client.ObjectKeyFromObject(&wish), &current)
		return apihelpers.IsCRDConditionTrue(&current, apiextensionsv1.Established), err
	})
}
