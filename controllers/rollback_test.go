package controllers_test

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"millrace.dev/millrace/controllers"
	"millrace.dev/millrace/controllers/workload"
)

func TestAChangeThatDoesNotCompileReachesNoWorker(t *testing.T) {
	t.Parallel()
	ns, first := running(t)
	pod := ns.worker(0)
	ns.edit(`parameters: {Port: "eighty"}, image: other`)
	def := ns.awaitFlow("Invalid", "Receive", "Listening Port", "1 worker runs revision "+first.Status.Revision)
	if p := def.Status.Problems[0]; p.Component != "Receive" || p.Property != "Listening Port" || p.Code != "invalid" {
		t.Errorf("the problem: %+v", p)
	}
	ns.expectUntouched(pod)
	ns.awaitRevisions(first.Status.Revision)

	// Stopping a broken flow must not have to wait for its repair.
	ns.edit("suspend: true")
	ns.awaitFlow("Invalid", "The workers are stopped")
}

func TestARevisionThatFailsAtStartIsRolledBack(t *testing.T) {
	t.Parallel()
	ns, first := running(t, "replicas: 2")
	spared := ns.worker(1)
	ns.edit("image: crashing")
	def := ns.awaitFlow("RolledBack", lastWords, "2 workers run revision "+first.Status.Revision)
	if def.Status.Revision != first.Status.Revision {
		t.Errorf("the workers are meant to run %s", def.Status.Revision)
	}
	ns.expectUntouched(spared)

	ns.edit("image: mended")
	ns.awaitRevisions(ns.awaitNext(first).Status.Revision)
}

func TestAFirstRevisionThatFailsKeepsTrying(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	ns.apply(ordersWith("image: crashing"))
	ns.awaitFlow("WorkerFailed", "orders-0", lastWords)
	ns.setCondition(ns.worker(0), isReady)
	ns.awaitFlow("Running")
}

func TestAWorkerThatNeverGetsReadyIsRolledBackAndCanBeRetried(t *testing.T) {
	t.Parallel()
	ns, first := running(t)
	ns.edit("image: manual")
	pod, late := ns.worker(0, runs(manual)), notReady
	late.LastTransitionTime = metav1.NewTime(time.Now().Add(-2 * time.Hour))
	ns.setCondition(pod, late, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "Insufficient memory."})
	ns.awaitFlow("RolledBack", "Insufficient memory", "1 worker runs")

	ns.delete(named[corev1.ConfigMap](pod.Labels[workload.RevisionLabel]))
	ns.setCondition(ns.worker(0, runs(manual)), isReady)
	ns.awaitNext(first)
}

func TestWorkersThatKubernetesRejectsAreRolledBack(t *testing.T) {
	t.Parallel()
	ns, _ := running(t)
	pod := ns.worker(0)
	ns.edit("resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}")
	ns.awaitFlow("RolledBack", "must be less than or equal to memory limit")
	ns.expectUntouched(pod)
}

func TestAWorkerThatIsNeverCreatedIsReported(t *testing.T) {
	restartOperator(t, func(o *controllers.Options) { o.StartTimeout = 200 * time.Millisecond })
	ns := newNamespace(t)
	// No controller is here to fill in the status, by which a quota is enforced.
	ns.apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: "0"}}}`)
	quota := await[corev1.ResourceQuota](ns, "none")
	quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: quota.Spec.Hard}
	must(t, ns.Status().Update(t.Context(), quota))
	ns.apply(orders)
	ns.awaitFlow("WorkerFailed", "orders-0 was not created", "kubectl describe statefulset orders")
}

func TestTheLastGoodRevisionOutlivesItsInputsAndTheOperator(t *testing.T) {
	ns := newNamespace(t)
	ns.apply(fmt.Sprintf(pathSecret, "first"))
	ns.apply(ordersWith(`parameterRefs: {Port: {kind: Secret, name: listener, key: port}}`))
	first := ns.awaitFlow("Running")
	ns.edit("image: crashing")
	ns.awaitFlow("RolledBack", "1 worker runs")

	restartOperator(t, func(*controllers.Options) {})
	ns.delete(named[corev1.Secret]("listener"))
	ns.awaitFlow("MissingValue", `Secret "listener"`)
	old := ns.worker(0)
	ns.delete(named[appsv1.StatefulSet]("orders"))
	ns.delete(old)

	pod := ns.worker(0, func(pod *corev1.Pod) bool { return pod.UID != old.UID })
	ns.awaitFlow("MissingValue", "1 worker runs revision "+first.Status.Revision)
	if plan, _ := ns.mounted(pod); plan.Nodes[0].Properties["Listening Port"].Text != "8081" {
		t.Errorf("the plan: %+v", plan)
	}
}
