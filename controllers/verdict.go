package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deltagate/deltagate/api/v1alpha1"
)

// verdict is what a condition will say. The zero value is "nothing is wrong",
// so cmp.Or picks the first of several troubles.
type verdict struct {
	reason, message string
	// works is set for a remark on something that works all the same.
	works bool
}

func trouble[R ~string](reason R, format string, args ...any) verdict {
	return verdict{reason: string(reason), message: fmt.Sprintf(format, args...)}
}

func (v verdict) ok() bool { return v.reason == "" || v.works }

// worst prefers a trouble to a remark, and otherwise the first.
func worst(verdicts ...verdict) verdict {
	if i := slices.IndexFunc(verdicts, func(v verdict) bool { return !v.ok() }); i >= 0 {
		return verdicts[i]
	}
	return cmp.Or(verdicts...)
}

// maxMessage is the limit of an event's note.
const maxMessage = 1024

func (v verdict) condition(conditionType string, generation int64) metav1.Condition {
	c := metav1.Condition{
		Type: conditionType, Status: metav1.ConditionFalse, ObservedGeneration: generation,
		Reason: cmp.Or(v.reason, v1alpha1.ReasonReady), Message: shorten(v.message),
	}
	if v.ok() {
		c.Status = metav1.ConditionTrue
	} else if v.reason == v1alpha1.ReasonNoReport {
		c.Status = metav1.ConditionUnknown
	}
	return c
}

func shorten(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	return strings.ToValidUTF8(message[:maxMessage-len("...")], "") + "..."
}

// alarming reports whether a reason deserves a warning. The others are part of
// any start or stop, were asked for, or repeat what is said elsewhere.
func alarming(reason string) bool {
	return !slices.Contains([]string{
		"", v1alpha1.ReasonReady, v1alpha1.ReasonPropagating, v1alpha1.ReasonStarting, v1alpha1.ReasonResizing,
		v1alpha1.ReasonClaimUnbound, v1alpha1.ReasonDataPlaneNotReady, v1alpha1.ReasonNoDataPlane, v1alpha1.ReasonStopping, v1alpha1.ReasonStopped,
		v1alpha1.ReasonPaused, v1alpha1.ReasonIngressOff, v1alpha1.ReasonNotConfigured, v1alpha1.ReasonNoReport,
	}, reason)
}
