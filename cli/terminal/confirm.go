package terminal

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
)

// Confirm asks a question on the terminal. Anything but a yes is a no.
func Confirm(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	typed := make(chan string, 1)
	go func() { // a read cannot be interrupted; the process ends soon after
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-typed:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
