// Package wake tells a goroutine that there is something to look at.
package wake

// Signal serves one receiver. Sends that it has not taken yet count as one.
type Signal chan struct{}

// New returns a Signal that has not been sent.
func New() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}
