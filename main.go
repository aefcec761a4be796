// Command deltagate takes files over HTTP, keeps them durably and delivers them onward.
package main

import (
	"os"

	"github.com/deltagate/deltagate/cmd"
)

func main() {
	os.Exit(cmd.Execute())
}
