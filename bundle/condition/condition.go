// Package condition compiles and evaluates the CEL expression of a route.
package condition

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
)

const (
	// maxCost bounds one evaluation, in CEL's units. It allows a few passes over the largest metadata, of 1 MiB.
	maxCost = 4 << 20
	// maxLoopTime ends loops over steps that CEL counts as one, though they read a whole string.
	maxLoopTime = time.Second
)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("name", cel.StringType), cel.Variable("mediaType", cel.StringType), cel.Variable("size", cel.IntType),
		cel.Variable("metadata", cel.MapType(cel.StringType, cel.StringType)),
		ext.Strings(), cel.CrossTypeNumericComparisons(true), cel.ExtendedValidations(), cel.ASTValidators(restrictions{}),
	)
})

// Condition is safe for concurrent use.
type Condition struct {
	program cel.Program
	loops   bool
	// alternatives are the expression's || operators.
	alternatives []ast.NavigableExpr
}

// Compile checks an expression.
func Compile(expression string) (*Condition, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("column %d: %s", first.Location.Column()+1, strings.TrimSuffix(first.Message, " (in container '')"))
	}
	if checked.OutputType() != cel.BoolType {
		return nil, fmt.Errorf("it must be true or false, but gives a %s", checked.OutputType())
	}
	root := ast.NavigateAST(checked.NativeRep())
	c := &Condition{
		loops:        len(ast.MatchDescendants(root, ast.KindMatcher(ast.ComprehensionKind))) > 0,
		alternatives: ast.MatchDescendants(root, ast.FunctionMatcher(operators.LogicalOr)),
	}
	options := cel.OptOptimize
	if len(c.alternatives) > 0 {
		options |= cel.OptTrackState
	}
	c.program, err = env.Program(checked, cel.CostLimit(maxCost), cel.InterruptCheckFrequency(1), cel.EvalOptions(options))
	if err != nil {
		return nil, err
	}
	return c, nil
}

// File is what a condition may ask about.
type File struct {
	Name, MediaType string
	Size            int64
	Metadata        map[string]string
}

// Holds evaluates the condition. One that depends on a missing metadata key is false.
func (c *Condition) Holds(file *File) (bool, error) {
	value, details, err := c.evaluate(file)
	switch _, costly := errors.AsType[interpreter.EvalCancelledError](err); {
	case costly || errors.Is(err, interpreter.InterruptError{}):
		return false, errors.New("it takes too many steps")
	case missingKey(err):
		return false, c.hiddenFailure(details)
	}
	return value == types.True, err
}

func (c *Condition) evaluate(file *File) (ref.Val, *cel.EvalDetails, error) {
	if !c.loops {
		return c.program.Eval((*activation)(file))
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxLoopTime)
	defer cancel()
	return c.program.ContextEval(ctx, (*activation)(file))
}

// missingKey reads the text, since CEL has no type for this error. The metadata is the only map.
func missingKey(err error) bool { return err != nil && strings.HasPrefix(err.Error(), "no such key") }

// hiddenFailure finds an alternative that failed beside one with a missing key.
// CEL reports only the first of the two, though the other might have been true.
func (c *Condition) hiddenFailure(details *cel.EvalDetails) error {
	failure := func(e ast.Expr) error {
		value, _ := details.State().Value(e.ID())
		err, _ := value.(error)
		return err
	}
	for _, or := range c.alternatives {
		for _, operand := range or.AsCall().Args() {
			if err := failure(operand); err != nil && !missingKey(err) && failure(or) != nil {
				return err
			}
		}
	}
	return nil
}

type activation File

func (a *activation) Parent() interpreter.Activation { return nil }

func (a *activation) ResolveName(name string) (any, bool) {
	switch name {
	case "name":
		return a.Name, true
	case "mediaType":
		return a.MediaType, true
	case "size":
		return a.Size, true
	case "metadata":
		return a.Metadata, true
	}
	return nil, false
}
