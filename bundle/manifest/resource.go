package manifest

import (
	"fmt"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/deltagate/deltagate/api/v1alpha1"
)

var (
	kinds = []string{v1alpha1.KindDataSource, v1alpha1.KindEgressSink, v1alpha1.KindDataSink, v1alpha1.KindAccount, v1alpha1.KindDataPlane, kindSecret}

	dataPlaneSchema  = lazySchema("dataplanes")
	dataSourceSchema = lazySchema("datasources")
	egressSinkSchema = lazySchema("egresssinks")
	dataSinkSchema   = lazySchema("datasinks")
	accountSchema    = lazySchema("accounts")
)

// resource is a document after validation.
type resource struct {
	// id is what the document was meant to be, even if its kind is misspelt.
	id   ID
	file string
	// node is nil for a resource that is remembered from an earlier load.
	node *yaml.Node
	// content is zero if the resource is bad.
	content
}

// content has one field set, by kind.
type content struct {
	dataPlane  *v1alpha1.DataPlane
	dataSource *v1alpha1.DataSource
	egressSink *v1alpha1.EgressSink
	dataSink   *v1alpha1.DataSink
	account    *v1alpha1.Account
	secret     secretData
}

// locate says where in the resource's file a problem lies.
func (r *resource) locate(p Problem) Problem {
	p.File, p.Resource = r.file, r.id
	if p.Line == 0 && r.node != nil {
		p.Line = lineOf(r.node, p.Field)
	}
	return p
}

func decode(file string, doc document) (*resource, []Problem) {
	obj := unstructured.Unstructured{Object: doc.object}
	r := &resource{id: ID{intendedKind(obj), obj.GetName()}, file: file, node: doc.node}
	problems := append(checkTypeMeta(obj, r.id.Kind), duplicateKeys(doc.node, "")...)
	if len(problems) == 0 || r.id.Kind == obj.GetKind() {
		var more []Problem
		r.content, more = decodeContent(r.id.Kind, doc.object)
		problems = append(problems, more...)
	}
	if err := r.resolvePath(); err != nil {
		problems = append(problems, invalid("spec.pull.directory.path", err.Error()))
	}
	if len(problems) > 0 {
		r.content = content{}
	}
	for i, p := range problems {
		problems[i] = r.locate(p)
	}
	return r, problems
}

// resolvePath makes a pull's path absolute, so that it means the same wherever the server is started.
func (r *resource) resolvePath() (err error) {
	if r.dataSource == nil || r.dataSource.Spec.Pull == nil {
		return nil
	}
	if dir := r.dataSource.Spec.Pull.Directory; dir != nil && dir.Path != "" {
		if !filepath.IsAbs(dir.Path) {
			dir.Path = filepath.Join(filepath.Dir(r.file), dir.Path)
		}
		dir.Path, err = filepath.Abs(dir.Path)
	}
	return err
}

// intendedKind sees through slips, so that they do not read as a deletion:
// losing the last Account would open a server.
func intendedKind(obj unstructured.Unstructured) string {
	if kind := closest(obj.GetKind(), kinds); kind != "" {
		return kind
	}
	if _, found, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "permissions"); found {
		return v1alpha1.KindAccount
	}
	return obj.GetKind()
}

func checkTypeMeta(obj unstructured.Unstructured, intended string) []Problem {
	version := v1alpha1.GroupVersion.String()
	if intended == kindSecret {
		version = "v1"
	}
	switch kind := obj.GetKind(); {
	case kind == "":
		return []Problem{invalid("kind", "is required; expected one of "+strings.Join(kinds, ", "))}
	case closest(kind, kinds) != kind:
		return []Problem{invalid("kind", fmt.Sprintf("unknown kind %q; %s", kind, suggest(kind, kinds)))}
	case obj.GetAPIVersion() != version:
		return []Problem{invalid("apiVersion", "must be "+version)}
	}
	return nil
}

func decodeContent(kind string, obj object) (c content, problems []Problem) {
	switch kind {
	case v1alpha1.KindDataPlane:
		c.dataPlane, problems = decodeCustom[v1alpha1.DataPlane](dataPlaneSchema, obj)
	case v1alpha1.KindDataSource:
		c.dataSource, problems = decodeCustom[v1alpha1.DataSource](dataSourceSchema, obj)
	case v1alpha1.KindEgressSink:
		c.egressSink, problems = decodeCustom[v1alpha1.EgressSink](egressSinkSchema, obj)
	case v1alpha1.KindDataSink:
		c.dataSink, problems = decodeCustom[v1alpha1.DataSink](dataSinkSchema, obj)
	case v1alpha1.KindAccount:
		c.account, problems = decodeCustom[v1alpha1.Account](accountSchema, obj)
	case kindSecret:
		c.secret, problems = decodeSecret(obj)
	}
	return c, problems
}

func decodeCustom[T any](load func() (*crdSchema, error), obj object) (*T, []Problem) {
	s, err := load()
	if err != nil {
		return nil, []Problem{invalid("kind", err.Error())}
	}
	if problems := s.admit(obj); len(problems) > 0 {
		return nil, problems
	}
	var typed T
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj, &typed); err != nil {
		return nil, []Problem{invalid("spec", err.Error())}
	}
	return &typed, nil
}
