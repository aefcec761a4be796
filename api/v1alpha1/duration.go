package v1alpha1

import (
	"fmt"
	"strings"
	"time"

	"github.com/deltagate/deltagate/api/duration"
)

// Duration is a length of time, such as 500ms, 90s, 72h, 7d or 1d12h.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="size(self) > 0 && self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?([0-9]+ms)?$')",message="must be a duration such as 30s, 5m, 72h, 7d or 1d12h"
type Duration string

// Age is how long something is kept: a duration such as 72h, 7d or 1d12h, or "forever". The unit m is minutes.
// ---
// Zero is refused because it is often meant as "off", and M because it is often meant as months.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.matches('^(?i:forever)$') || self.matches('[1-9]') && self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?$')",message="must be forever, or a duration above zero such as 72h, 7d or 1d12h"
type Age string

// Forever is the Age that nothing reaches.
const Forever Age = "forever"

// Parse gives the length of time.
func (d Duration) Parse() (time.Duration, error) { return duration.Parse(string(d)) }

// Parse gives the longest time.Duration for "forever".
func (a Age) Parse() (time.Duration, error) {
	if strings.EqualFold(string(a), string(Forever)) {
		return duration.Longest, nil
	}
	age, err := Duration(a).Parse()
	if err != nil || age == 0 || strings.HasSuffix(string(a), "ms") {
		return 0, fmt.Errorf("%.40q must be forever, or a duration above zero such as 72h, 7d or 1d12h", a)
	}
	return age, nil
}

// Retention deletes files by age. It spares those that wait for delivery or have an unacknowledged error.
// +kubebuilder:validation:XValidation:rule="size(dyn(self)) == size([has(self.content), has(self.records)].filter(given, given))",message="content or records has no value; give an age or forever, or leave the field out"
type Retention struct {
	// Content is the age at which a file loses its content. Its record stays.
	// +nullable
	// +optional
	Content Age `json:"content,omitempty"`

	// Records is the age at which a file loses its record, and any content with it. It is no less than content.
	// +nullable
	// +optional
	Records Age `json:"records,omitempty"`
}
