// Install fetches the programs that it is given, for tests that will run without a network.
package main

import (
	"context"
	"log"
	"os"

	"github.com/deltagate/deltagate/test/programs"
)

func main() {
	for _, name := range os.Args[1:] {
		if _, err := programs.Find(context.Background(), name); err != nil {
			log.Fatal(err)
		}
	}
}
