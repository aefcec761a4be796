package manifest

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/bundle"
)

// doc is a manifest of six lines: the spec is on the fifth, before a separator.
func doc(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: deltagate.io/v1alpha1\nkind: %s\nmetadata:\n  name: %s\nspec: {%s}\n---\n", kind, name, spec)
}

func secretDoc(name, body string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata:\n  name: %s\n%s\n---\n", name, body)
}

func tokenAccount(name, secret string) string {
	return doc("Account", name, "permissions: [Admin], tokenSecretRef: {name: "+secret+", key: token}")
}

func loadText(text string) (*bundle.Bundle, []Problem) {
	return Load([]File{{Name: "m.yaml", Data: []byte(text)}})
}

func mustLoad(t *testing.T, text string) *bundle.Bundle {
	t.Helper()
	b, problems := loadText(text)
	if len(problems) > 0 {
		t.Fatalf("unexpected problems: %v", problems)
	}
	return b
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("\n got %s\nwant it to contain %s", got, want)
	}
}

func reasons(problems []Problem) []Reason {
	var out []Reason
	for _, p := range problems {
		out = append(out, p.Reason)
	}
	return out
}
