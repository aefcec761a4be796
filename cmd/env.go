package cmd

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// fromEnv annotates the flags that flagsFromEnv has set.
const fromEnv = "from-env"

// typed reports whether a flag is on the command line itself.
func typed(flag *pflag.Flag) bool { return flag.Changed && flag.Annotations[fromEnv] == nil }

// flagsFromEnv fills each flag that was not given from DELTAGATE_<FLAG>.
func flagsFromEnv(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "DELTAGATE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(name)
		if value == "" || flag.Changed {
			return
		}
		if err := errors.Join(flags.Set(flag.Name, value), flags.SetAnnotation(flag.Name, fromEnv, []string{name})); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	})
	return errors.Join(errs...)
}

// envSwitch reads one of DeltaFi's on-or-off variables.
func envSwitch(name string, unset bool) (bool, error) {
	switch value := strings.TrimSpace(os.Getenv(name)); strings.ToLower(value) {
	case "":
		return unset, nil
	case "true", "yes", "1":
		return true, nil
	case "false", "no", "0":
		return false, nil
	default:
		return false, fmt.Errorf("%s is %q; use true or false", name, value)
	}
}
