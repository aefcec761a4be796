package condition

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
)

// unbounded are the functions whose time or result can be the product of two strings' lengths.
var unbounded = []string{"replace", "join", "format", "indexOf", "lastIndexOf"}

// restrictions refuses what no limit could stop: CEL counts the cost of a call
// only once it has returned, and senders choose the strings.
type restrictions struct{}

func (restrictions) Name() string { return "deltagate.restrictions" }

func (restrictions) Validate(_ *cel.Env, _ cel.ValidatorConfig, checked *ast.AST, issues *cel.Issues) {
	for _, e := range ast.MatchDescendants(ast.NavigateAST(checked), ast.AllMatcher()) {
		switch function, args := e.AsCall().FunctionName(), e.AsCall().Args(); {
		case e.Kind() == ast.MapKind:
			// A key that is missing from it could not be told from one that is missing from the metadata.
			issues.ReportErrorAtID(e.ID(), `maps cannot be written here; use a list, as in metadata.env in ["a", "b"]`)
		case slices.Contains(unbounded, function):
			issues.ReportErrorAtID(e.ID(), "%s is not offered, since its cost has no bound; use contains, matches or split", function)
		case function == overloads.Matches && args[len(args)-1].Kind() != ast.LiteralKind:
			issues.ReportErrorAtID(e.ID(), "the pattern of matches must be written out, in quotes")
		}
	}
}
