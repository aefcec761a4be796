// Package condition compiles and evaluates the CEL expression of a route.
package condition

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
)

// maxCost bounds one evaluation, in CEL's units: about one for each step.
const maxCost = 100_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("name", cel.StringType), cel.Variable("mediaType", cel.StringType), cel.Variable("size", cel.IntType),
		cel.Variable("metadata", cel.MapType(cel.StringType, cel.StringType)),
		ext.Strings(), cel.CrossTypeNumericComparisons(true), cel.ExtendedValidations(),
	)
})

// Condition is safe for concurrent use.
type Condition struct{ program cel.Program }

// Compile checks an expression.
func Compile(expression string) (*Condition, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("column %d: %s", first.Location.Column()+1, first.Message)
	}
	if ast.OutputType() != cel.BoolType {
		return nil, fmt.Errorf("it must be true or false, but gives a %s", ast.OutputType())
	}
	program, err := env.Program(ast, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize))
	return &Condition{program}, err
}

// File is what a condition may ask about.
type File struct {
	Name, MediaType string
	Size            int64
	Metadata        map[string]string
}

// Holds evaluates the condition. One that depends on a missing metadata key is false.
func (c *Condition) Holds(file *File) (bool, error) {
	value, _, err := c.program.Eval((*activation)(file))
	switch _, costly := errors.AsType[interpreter.EvalCancelledError](err); {
	case costly:
		return false, errors.New("it takes too many steps")
	case err != nil && strings.HasPrefix(err.Error(), "no such key"): // CEL has no type for this error
		return false, nil
	}
	return value == types.True, err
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
