package controllers_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"millrace.dev/millrace/api/v1alpha1"
)

func (ns namespace) awaitReadyWorkers(ready, all int32) {
	ns.t.Helper()
	await(ns, "orders", func(def *v1alpha1.FlowDefinition) bool {
		return def.Status.ReadyReplicas == ready && def.Status.Replicas == all
	})
}

func TestWorkersAreReplacedOneAtATime(t *testing.T) {
	t.Parallel()
	ns, first := running(t, "replicas: 3")
	old := []*corev1.Pod{ns.worker(0), ns.worker(1), ns.worker(2)}
	ns.edit("image: manual")
	for n := range old {
		pod := ns.worker(n, runs(manual))
		ns.awaitReadyWorkers(2, 3)
		if def := ns.awaitFlow("Progressing"); def.Status.LastGoodRevision != first.Status.Revision {
			t.Errorf("%s counts as good before every worker runs it", def.Status.LastGoodRevision)
		}
		ns.expectUntouched(old[n+1:]...)
		ns.setCondition(pod, isReady)
	}
	ns.awaitRevisions(ns.awaitNext(first).Status.Revision)
}

func TestAnUnreadyWorkerGoesFirst(t *testing.T) {
	t.Parallel()
	ns, _ := running(t, "replicas: 3")
	healthy := []*corev1.Pod{ns.worker(0), ns.worker(2)}
	ns.setCondition(ns.worker(1), notReady)
	ns.awaitFlow("Progressing")
	ns.edit("image: manual")
	ns.worker(1, runs(manual))
	ns.expectUntouched(healthy...)
}

func TestAStuckRollDoesNotBlockTheNext(t *testing.T) {
	t.Parallel()
	ns, first := running(t, "replicas: 2")
	ns.edit("image: manual")
	ns.worker(0, runs(manual))
	ns.edit("image: mended")
	ns.awaitNext(first)
	ns.worker(0, runs("mended"))
	ns.worker(1, runs("mended"))
}

func TestScalingReplacesNoWorker(t *testing.T) {
	t.Parallel()
	ns, _ := running(t)
	pod := ns.worker(0)
	ns.edit("replicas: 3")
	ns.awaitFlow("Running", "3 workers")
	ns.edit("replicas: 1")
	ns.awaitFlow("Running", "1 worker")
	// These pods run nothing, so they cannot prove their volumes empty.
	await(ns, "orders", func(def *v1alpha1.FlowDefinition) bool {
		return len(def.Status.Problems) == 2 && strings.Contains(def.Status.Problems[1].Message, "claim millrace-data-orders-2 keeps")
	})
	ns.expectUntouched(pod)
	ns.expectClaimKept("millrace-data-orders-2")
}
