// Package duration reads lengths of time as people type them, such as 7d or 1d12h.
package duration

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"
)

// Longest stands for any duration that is longer still.
const Longest time.Duration = math.MaxInt64

var (
	form = regexp.MustCompile(`^(?:(\d+)[wW])?(?:(\d+(?:\.\d+)?)[dD])?(?:(\d+(?:\.\d+)?)[hH])?(?:(\d+(?:\.\d+)?)m)?(?:(\d+(?:\.\d+)?)[sS])?(?:(\d+)ms)?$`)
	// units has one unit for each group of form.
	units = []time.Duration{7 * 24 * time.Hour, 24 * time.Hour, time.Hour, time.Minute, time.Second, time.Millisecond}
)

// Parse reads weeks, days and the units of time.ParseDuration down to ms, largest first. It rounds up.
func Parse(text string) (time.Duration, error) {
	groups := form.FindStringSubmatch(text)
	if text == "" || groups == nil {
		return 0, fmt.Errorf("%.40q must be a duration such as 30s, 5m, 72h, 7d or 1d12h", text)
	}
	var sum float64
	for i, unit := range units {
		count, _ := strconv.ParseFloat(groups[i+1], 64) // zero if absent, infinite if huge
		sum += count * float64(unit)
	}
	if sum >= float64(Longest) {
		return Longest, nil
	}
	return time.Duration(math.Ceil(sum)), nil
}
