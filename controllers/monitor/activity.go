package monitor

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/report"
	"millrace.dev/millrace/internal/kpi"
	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/flow"
)

const (
	// What the API server takes in an event, and what fits a column.
	maxAction, maxMessage, maxProblem = 128, 1024, 200
	// A queue that is shorter than shortQueue and younger than briefWait is only work in progress.
	shortQueue, briefWait = 100, 3 * time.Second
	// The count shown is the peak of the last peakFor.
	peakFor = time.Minute
	// Back pressure is a flow's normal way to pace itself, until a FlowFile has waited for stalledFor.
	stalledFor = time.Minute
	fullDisk   = 0.9
)

// An activity turns a flow's statuses, as they come, into its status.activity and its KPIsMet condition.
type activity struct {
	plan     *flow.Plan
	trackers []*kpi.Tracker
	// peaks holds the queued counts of the last peakFor, and first is when the earliest of all was taken.
	peaks []peak
	first time.Time
	// problems holds when each that is current was first seen.
	problems map[string]time.Time
}

type peak struct {
	at     time.Time
	queued int64
}

// An announcement is an event to be recorded.
type announcement struct{ kind, reason, kpi, message string }

// track compiles the KPIs. One that is as it was keeps its history. One that is
// invalid is left out: the flow's own reconciler reports it.
func (a *activity) track(def *v1alpha1.FlowDefinition) {
	kpis, _ := kpi.Compile(def.Spec.KPIs, a.plan)
	old := a.trackers
	a.trackers = nil
	for _, k := range kpis {
		t := &kpi.Tracker{Firing: slices.Contains(def.Status.Activity.BreachedKPIs, k.Name)}
		if at := slices.IndexFunc(old, func(t *kpi.Tracker) bool { return t.Name == k.Name && t.Expression("", "") == k.Expression("", "") }); at >= 0 {
			t = old[at]
		}
		t.KPI, a.trackers = k, append(a.trackers, t)
	}
}

// update brings def's status up to date, and returns what to announce once that is stored.
func (a *activity) update(def *v1alpha1.FlowDefinition, now time.Time, workers map[string]admin.Status, all bool) (news []announcement) {
	shown := &def.Status.Activity
	if isStopped(def) {
		*a, *shown = activity{plan: a.plan}, v1alpha1.Activity{}
		a.track(def)
		setCondition(def, metav1.ConditionUnknown, "Suspended", "The flow is not running")
		return nil
	}
	news = a.judge(def, now, workers, all)
	if len(workers) == 0 && def.Status.ReadyReplicas == 0 {
		shown.QueuedFlowFiles = nil
	}
	status := admin.Sum(workers)
	if all {
		a.count(shown, now, status)
	}
	if problem := a.newestProblem(shown.Problem, now, status); all || problem != "" || def.Status.ReadyReplicas == 0 {
		shown.Problem = problem
	}
	return news
}

func isStopped(def *v1alpha1.FlowDefinition) bool {
	return def.Status.Replicas == 0 && (def.Spec.Suspend || def.Spec.MaxWorkers() == 0)
}

func (a *activity) judge(def *v1alpha1.FlowDefinition, now time.Time, workers map[string]admin.Status, all bool) (news []announcement) {
	var breached, breaches []string
	for _, t := range a.trackers {
		t.Observe(now, workers, all)
		if t.Firing {
			breached, breaches = append(breached, t.Name), append(breaches, t.Name+": "+t.Breach)
		}
		switch was := slices.Contains(def.Status.Activity.BreachedKPIs, t.Name); {
		case t.Firing && !was:
			news = append(news, announcement{corev1.EventTypeWarning, "KPIBreached", t.Name, fmt.Sprintf("%s: %s, at %s", t.Name, t.Breach, t.Format(t.Value))})
		case !t.Firing && was:
			news = append(news, announcement{corev1.EventTypeNormal, "KPIRecovered", t.Name, fmt.Sprintf("%s is within bounds again, at %s", t.Name, t.Format(t.Value))})
		}
	}
	switch def.Status.Activity.BreachedKPIs = breached; {
	case len(breached) > 0:
		setCondition(def, metav1.ConditionFalse, "Breached", strings.Join(breaches, "; "))
	case len(a.trackers) < len(def.Spec.KPIs):
		setCondition(def, metav1.ConditionUnknown, "NotEvaluated", "A KPI does not fit the revision that is running; see status.problems")
	case len(workers) == 0:
		setCondition(def, metav1.ConditionUnknown, "NoAnswer", "No worker answers")
	default:
		setCondition(def, metav1.ConditionTrue, "WithinBounds", "No KPI is breached")
	}
	return news
}

func setCondition(def *v1alpha1.FlowDefinition, status metav1.ConditionStatus, reason, message string) {
	if len(def.Spec.KPIs) == 0 {
		meta.RemoveStatusCondition(&def.Status.Conditions, v1alpha1.ConditionKPIsMet)
		return
	}
	meta.SetStatusCondition(&def.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionKPIsMet, Status: status, Reason: reason, Message: report.Cut(message, maxMessage), ObservedGeneration: def.Generation,
	})
}

// count shows the recent peak to two digits, and only once that has halved or doubled.
func (a *activity) count(shown *v1alpha1.Activity, now time.Time, status admin.Status) {
	var queued int64
	for _, c := range status.Connections {
		if c.Queued.FlowFiles >= shortQueue || c.Oldest >= briefWait {
			queued += c.Queued.FlowFiles
		}
	}
	if a.first.IsZero() {
		a.first = now
	}
	a.peaks = append(slices.DeleteFunc(a.peaks, func(p peak) bool { return now.Sub(p.at) > peakFor }), peak{now, queued})
	for _, p := range a.peaks {
		queued = max(queued, p.queued)
	}
	if old := shown.QueuedFlowFiles; old == nil || queued >= 2**old || 2*queued < *old && now.Sub(a.first) >= peakFor {
		step := int64(math.Pow10(max(len(fmt.Sprint(queued))-2, 0)))
		shown.QueuedFlowFiles = new((queued + step/2) / step * step)
	}
}

// newestProblem returns the problem that began last, keeping the one that is shown in a tie.
// It names things and never quotes an error, which may hold a FlowFile's data.
func (a *activity) newestProblem(shown string, now time.Time, status admin.Status) (newest string) {
	current := map[string]time.Time{}
	note := func(format string, args ...any) {
		text := report.Cut(fmt.Sprintf(format, args...), maxProblem)
		if current[text] = a.problems[text]; current[text].IsZero() {
			current[text] = now
		}
	}
	for _, t := range a.trackers {
		if t.Firing {
			note("KPI %q is breached", t.Name)
		}
	}
	for _, part := range a.plan.ComponentParts() {
		switch c := status.Components[part.ID]; {
		case c.Phase == admin.Starting && len(c.Problems) > 0:
			note("%q cannot start", part.Name)
		case slices.ContainsFunc(c.Problems, func(p admin.Problem) bool { return !p.Warning }):
			note("%q has errors", part.Name)
		}
	}
	for _, c := range status.Connections {
		if c.Removed {
			note("%q has FlowFiles, but is no longer in the flow", c.Name)
		} else if c.BackPressure && c.Oldest >= stalledFor {
			note("%q is full", c.Name)
		}
	}
	if status.Disk.Used() >= fullDisk {
		note("a data volume is over %.0f%% full", 100*fullDisk)
	}

	a.problems = current
	if _, still := current[shown]; still {
		newest = shown
	}
	for _, text := range slices.Sorted(maps.Keys(current)) {
		if current[text].After(current[newest]) {
			newest = text
		}
	}
	return newest
}
