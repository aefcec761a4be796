package cmd

import (
	"fmt"
	"io"

	"github.com/deltagate/deltagate/cli/terminal"
	"github.com/deltagate/deltagate/dataplane/upkeep"
	"github.com/deltagate/deltagate/text/display"
)

// withSteps runs work under a display of its progress.
func withSteps[T any](work func(upkeep.Progress) (T, error)) (T, error) {
	tuneMemory()
	var steps terminal.Steps
	defer steps.End()
	return work(func(step string, total int64, unit upkeep.Unit) func(int64) {
		return steps.Begin(step, total, unit == upkeep.Bytes)
	})
}

func reportDamage(out io.Writer, damaged []upkeep.Damage) error {
	for _, damage := range damaged {
		fmt.Fprintf(out, "damaged  %s  %s\n", damage.DID, damage.Error)
	}
	if len(damaged) == 0 {
		return nil
	}
	return partialError{fmt.Errorf("the content of %s is damaged; all else is sound", display.Files(len(damaged)))}
}
