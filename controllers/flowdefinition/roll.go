package flowdefinition

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/controllers/report"
	"millrace.dev/millrace/controllers/workload"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;delete

// roll replaces at most one outdated worker, and says where the workers stand.
func (p *pass) roll(ctx context.Context) (report.Outcome, error) {
	rolling := report.Reconciling("Progressing", "Starting revision %s", p.target.Name)
	if !p.set.DeletionTimestamp.IsZero() || p.set.Status.ObservedGeneration < p.set.Generation {
		// A pod deleted now could come back as it was.
		return rolling, nil
	}
	if err := p.fitClaims(ctx); err != nil {
		return rolling, err
	}

	workers := p.slots()
	if failure := p.failure(workers); failure != "" {
		rolling = report.Stalled("WorkerFailed", "%s", failure)
	}
	if pod := p.nextToReplace(workers); pod != nil {
		return rolling, p.replace(ctx, pod)
	}
	for _, pod := range workers {
		if pod == nil || !ready(pod) || revisionOf(pod) != p.target.Name {
			return rolling, nil
		}
	}
	p.reportStranded(ctx, workers)
	switch {
	case len(p.pods) > len(workers):
		return report.Reconciling("Stopping", "Stopping %d of %d workers", len(p.pods)-len(workers), len(p.pods)), nil
	case p.def.Spec.Suspend:
		return report.Ready("Suspended", "The workers are stopped, and their data is kept"), nil
	case len(workers) == 1:
		return report.Ready("Running", "1 worker runs revision %s", p.target.Name), nil
	}
	return report.Ready("Running", "%d workers run revision %s", len(workers), p.target.Name), nil
}

// slots returns the workers that there should be, by ordinal, with nil for a missing one.
func (p *pass) slots() []*corev1.Pod {
	workers := make([]*corev1.Pod, p.wantedWorkers())
	for i := range p.pods {
		if n, _ := ordinal(p.def, &p.pods[i]); n < len(workers) {
			workers[n] = &p.pods[i]
		}
	}
	return workers
}

// nextToReplace picks an outdated worker that can go now. One that is not ready,
// or is draining, serves nobody and goes first. A ready one waits until all the others are.
func (p *pass) nextToReplace(workers []*corev1.Pod) *corev1.Pod {
	var next *corev1.Pod
	wait := false
	for _, pod := range workers {
		switch {
		case pod == nil:
			// The StatefulSet controller goes up the ordinals and gives up at a pod that
			// lacks one of its claims, so this one cannot appear until that is replaced.
			wait = wait || next == nil || hasClaims(next, p.set)
		case !pod.DeletionTimestamp.IsZero():
			wait = true
		case orderOf(pod) != "":
			return pod
		case revisionOf(pod) == p.target.Name:
			wait = wait || !ready(pod)
		case !ready(pod):
			return pod
		default:
			next = cmp.Or(next, pod)
		}
	}
	if wait {
		return nil
	}
	return next
}

// failure says why a worker cannot run the target, or returns "".
func (p *pass) failure(workers []*corev1.Pod) string {
	missing := ""
	for n, pod := range workers {
		switch {
		case pod == nil:
			missing = cmp.Or(missing, workload.WorkerName(p.def, int32(n)))
		case revisionOf(pod) != p.target.Name || ready(pod) || !pod.DeletionTimestamp.IsZero() || orderOf(pod) != "":
		case crash(pod) != "":
			return "Worker " + pod.Name + " " + crash(pod)
		case p.overdue(unreadySince(pod)):
			return "Worker " + pod.Name + " is not ready after " + p.StartTimeout.String() + ": " + obstacle(pod)
		}
	}

	key := client.ObjectKeyFromObject(p.def)
	if missing == "" {
		p.missing.Delete(key)
		return ""
	}
	last, _ := p.missing.Load(key)
	current, _ := last.(absence)
	if current.worker != missing || current.revision != p.target.Name {
		current = absence{missing, p.target.Name, time.Now()}
		p.missing.Store(key, current)
	}
	if p.overdue(current.since) {
		return "Worker " + missing + " was not created within " + p.StartTimeout.String() +
			"; see `kubectl describe statefulset " + p.def.Name + "`"
	}
	return ""
}

// An absence is a wait for a pod that does not exist, as when a quota refuses it.
// No object records when that began, so a restarted operator waits afresh.
type absence struct {
	worker, revision string
	since            time.Time
}

// overdue reports whether a wait has lasted too long, or else arranges to look again then.
func (p *pass) overdue(since time.Time) bool {
	left := p.StartTimeout - time.Since(since)
	if left > 0 {
		p.recheckIn(left)
	}
	return left <= 0
}
