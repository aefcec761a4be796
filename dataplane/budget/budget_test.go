package budget_test

import (
	"errors"
	"testing"

	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

func TestOfLargeRequestsTheFirstGetsThrough(t *testing.T) {
	b := budget.New(1600)
	first, second, small := b.Share(), b.Share(), b.Share()
	grow := func(s *budget.Share, size int, want error) {
		t.Helper()
		if err := s.Grow(size); !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
	grow(&first, 200, nil)
	grow(&second, 1000, nil)
	grow(&second, 1, deltafile.Unavailable)
	grow(&small, 100, nil)
	second.Release()
	grow(&first, 1300, nil)
	grow(&first, 1, deltafile.Unavailable)
	grow(&first, 100, deltafile.TooLarge)

	first.Release()
	grow(&second, 1500, nil)
}
