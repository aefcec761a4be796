// Package deploy checks the chart and compose.yaml with their own tools, and without a cluster.
package deploy

import (
	"bytes"
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/deltagate/deltagate/bundle/manifest"
	"github.com/deltagate/deltagate/test/programs"
)

const chart = "charts/deltagate"

func command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), programs.Need(t, program), args...)
	cmd.Dir = "../.."
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s%s", err, stdout, &stderr)
	}
	return string(stdout), err
}

func template(t *testing.T, values string, flags ...string) (string, error) {
	t.Helper()
	cmd := command(t, "helm", append([]string{"template", "gate", chart, "--namespace", "files", "--kube-version", "1.30.0", "-f", "-"}, flags...)...)
	cmd.Stdin = strings.NewReader(values)
	return output(cmd)
}

// release holds each rendered object under its "Kind/name".
type release map[string]string

// render also holds the chart's resources to their CRDs.
func render(t *testing.T, values string, flags ...string) release {
	t.Helper()
	text, err := template(t, values, flags...)
	must(t, err)
	r := release{}
	var resources []manifest.File
	for document := range strings.SplitSeq(strings.TrimPrefix(text, "---\n"), "\n---\n") {
		var object metav1.PartialObjectMetadata
		must(t, yaml.Unmarshal([]byte(document), &object))
		r[object.Kind+"/"+object.Name] = document
		if strings.HasPrefix(object.APIVersion, "deltagate.io/") {
			resources = append(resources, manifest.File{Name: object.Kind, Data: []byte(document)})
		}
	}
	_, problems := manifest.Load(resources)
	equal(t, problems, nil)
	return r
}

// get fails for a field that the type does not have.
func get[T any](t *testing.T, r release, id string) *T {
	t.Helper()
	if r[id] == "" {
		t.Fatalf("the chart has no %s", id)
	}
	return parse[T](t, r[id])
}

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	must(t, yaml.UnmarshalStrict([]byte(text), value))
	return value
}

func (r release) wantNo(t *testing.T, ids ...string) {
	t.Helper()
	for _, id := range ids {
		equal(t, r[id], "")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}
