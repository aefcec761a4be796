package manifest

import (
	"time"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
)

// KeepAll stands in for the retention of a bad resource, whose author may have been lengthening it.
func KeepAll() bundle.Retention {
	return bundle.Retention{Content: new(bundle.Forever), Records: new(bundle.Forever)}
}

func (c *compiler) retention(at place, spec v1alpha1.Retention) bundle.Retention {
	out := bundle.Retention{Content: c.age(at.in("content"), spec.Content), Records: c.age(at.in("records"), spec.Records)}
	if outlasts(out.Content, out.Records) {
		c.refuse(at.in("records"), "%s is less than the %s of content, which goes with its record", spec.Records, spec.Content)
		return KeepAll()
	}
	return out
}

func outlasts(content, records *time.Duration) bool {
	return content != nil && records != nil && *content > *records
}

// sourceRetention keeps the default for records from cutting short what a source asks for its content.
func (c *compiler) sourceRetention(at place, spec v1alpha1.Retention) bundle.Retention {
	out := c.retention(at, spec)
	if out.Records == nil && outlasts(out.Content, c.defaults.Records) {
		out.Records = out.Content
	}
	return out
}

func (c *compiler) age(at place, text v1alpha1.Age) *time.Duration {
	if text == "" {
		return nil
	}
	age, err := text.Parse()
	if err != nil {
		c.refuse(at, "%v", err)
		return new(bundle.Forever)
	}
	return &age
}

// SuspendDefaultRetention is for a bundle that lacks the spec of some DataSource.
// The default would otherwise delete files that this spec is meant to keep.
func SuspendDefaultRetention(b *bundle.Bundle) {
	if b.DataPlane != nil {
		b.DataPlane.Retention = bundle.Retention{}
	}
}
