package cmd

import (
	"fmt"
	"os"
	"strings"
)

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
