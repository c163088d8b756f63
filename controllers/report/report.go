// Package report tells users what a reconciler found: as kstatus conditions, as
// problems in status, and as an event whenever the answer changes.
package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
)

// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// The API server refuses a longer event note. Problems are cut alike, so that a
// status stays small.
const maxText = 1024

// An Outcome is where an object stands.
type Outcome struct {
	// Condition is the one of Ready, Reconciling and Stalled that is true.
	Condition string
	Reason    string
	Message   string
}

// Ready says that the current spec is in effect.
func Ready(reason, format string, args ...any) Outcome {
	return Outcome{v1alpha1.ConditionReady, reason, fmt.Sprintf(format, args...)}
}

// Reconciling says that it will be, with no help from the user.
func Reconciling(reason, format string, args ...any) Outcome {
	return Outcome{v1alpha1.ConditionReconciling, reason, fmt.Sprintf(format, args...)}
}

// Stalled says that the user has to change something.
func Stalled(reason, format string, args ...any) Outcome {
	return Outcome{v1alpha1.ConditionStalled, reason, fmt.Sprintf(format, args...)}
}

// Refused is the outcome of problems that include an error. An object that only
// lacks something has its own reason, since that is routine while GitOps applies.
func Refused(problems component.Problems) Outcome {
	errs := slices.DeleteFunc(slices.Clone(problems), func(p component.Problem) bool { return p.Severity != component.Error })
	reason, first := "MissingValue", errs[0]
	if i := slices.IndexFunc(errs, func(p component.Problem) bool { return p.Code != component.MissingValue }); i >= 0 {
		reason, first = "Invalid", errs[i]
	}
	if len(errs) > 1 {
		return Stalled(reason, "%s (and %d more in status.problems)", first, len(errs)-1)
	}
	return Stalled(reason, "%s", first)
}

// A Reporter writes statuses and events.
type Reporter struct {
	Client client.StatusClient
	Events events.EventRecorder
}

// Write puts an outcome and problems into status, which is part of obj, and
// stores obj's status unless it is still as in before.
func (r Reporter) Write(ctx context.Context, before, obj client.Object, status *v1alpha1.Status, outcome Outcome, problems component.Problems) error {
	outcome.Message = cut(outcome.Message)
	last := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	news := last == nil || last.Reason != outcome.Reason || last.Message != outcome.Message

	status.ObservedGeneration = obj.GetGeneration()
	status.Problems = summarize(problems)
	setConditions(status, outcome)
	if equality.Semantic.DeepEqual(before, obj) {
		return nil
	}
	if err := r.Client.Status().Update(ctx, obj); err != nil {
		return fmt.Errorf("write the status: %w", err)
	}
	if news {
		kind := corev1.EventTypeNormal
		if outcome.Condition == v1alpha1.ConditionStalled {
			kind = corev1.EventTypeWarning
		}
		r.Events.Eventf(obj, nil, kind, outcome.Reason, "Reconcile", "%s", outcome.Message)
	}
	return nil
}

// setConditions keeps Ready always, and the other two only while they are true.
func setConditions(status *v1alpha1.Status, outcome Outcome) {
	for _, name := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		condition := metav1.Condition{
			Type: name, Status: metav1.ConditionFalse, ObservedGeneration: status.ObservedGeneration,
			Reason: outcome.Reason, Message: outcome.Message,
		}
		if name == outcome.Condition {
			condition.Status = metav1.ConditionTrue
		} else if name != v1alpha1.ConditionReady {
			meta.RemoveStatusCondition(&status.Conditions, name)
			continue
		}
		meta.SetStatusCondition(&status.Conditions, condition)
	}
}

func summarize(problems component.Problems) (first []v1alpha1.Problem) {
	for _, severity := range []component.Severity{component.Error, component.Warning} {
		for _, p := range problems {
			if p.Severity == severity && len(first) < v1alpha1.MaxProblems {
				first = append(first, v1alpha1.Problem{
					Severity: string(p.Severity), Code: string(p.Code),
					Component: cut(p.Component), Type: cut(p.Type), Property: cut(p.Property), Message: cut(p.Message),
				})
			}
		}
	}
	return first
}

func cut(text string) string { return Cut(text, maxText) }

// Cut returns text within limit bytes and as the API server will store it, so that it compares equal later.
func Cut(text string, limit int) string {
	const ellipsis = "..."
	if len(text) > limit {
		text = text[:limit-len(ellipsis)] + ellipsis
	}
	return strings.ToValidUTF8(text, "")
}
