package controllers_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
)

const foreignService = `{apiVersion: v1, kind: Service, metadata: {name: orders}, spec: {ports: [port: 80]}}`

func TestSomeoneElsesObjectIsLeftAlone(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	ns.apply(foreignService)
	before := await[corev1.Service](ns, "orders")
	ns.apply(orders)
	ns.awaitFlow("NameTaken", "Service orders already exists")
	if after := await[corev1.Service](ns, "orders"); after.ResourceVersion != before.ResourceVersion {
		t.Errorf("the Service became %+v", after)
	}
	ns.delete(before)
	ns.awaitFlow("Running")
}

func TestAFlowThatDoesNotListenNeedsNoService(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	ns.apply(foreignService)
	ns.apply(`{apiVersion: millrace.dev/v1alpha1, kind: FlowDefinition, metadata: {name: orders},
		spec: {processors: {Make: {type: GenerateFlowFile, autoTerminate: [success]}}}}`)
	ns.awaitFlow("Running")
	ns.awaitPorts(80)
}

func TestAFlowOfTheSameNamePicksUpWhatWasLeft(t *testing.T) {
	t.Parallel()
	ns, first := running(t)
	pod := ns.worker(0)
	must(t, ns.Delete(t.Context(), first, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	await(ns, "orders", func(def *v1alpha1.FlowDefinition) bool { return len(def.Finalizers) == 1 })
	must(t, ns.tryPatch(first, "metadata: {finalizers: null}")) // as the garbage collector would
	awaitGone[v1alpha1.FlowDefinition](ns, "orders")
	ns.expectClaimKept(dataClaim)
	policy := await[appsv1.StatefulSet](ns, "orders").Spec.PersistentVolumeClaimRetentionPolicy
	if policy.WhenDeleted != appsv1.RetainPersistentVolumeClaimRetentionPolicyType || policy.WhenScaled != policy.WhenDeleted {
		t.Errorf("the claims' policy is %+v", policy)
	}

	ns.apply(orders)
	second := ns.awaitFlow("Running")
	for _, obj := range []client.Object{
		await[appsv1.StatefulSet](ns, "orders"), await[corev1.Service](ns, "orders"), await[corev1.Secret](ns, second.Status.Revision),
	} {
		if !metav1.IsControlledBy(obj, second) || len(obj.GetOwnerReferences()) != 1 {
			t.Errorf("%T is owned by %v", obj, obj.GetOwnerReferences())
		}
	}
	ns.expectUntouched(pod)
}

func TestDeletionFinishesWithoutTheFlowsSecrets(t *testing.T) {
	t.Parallel()
	ns, def := running(t, "replicas: 2")
	must(t, ns.DeleteAllOf(t.Context(), &corev1.Secret{}))
	ns.delete(def)
	awaitGone[v1alpha1.FlowDefinition](ns, "orders")
	// No worker has vouched for its volume.
	ns.expectClaimKept(dataClaim)
	if state := await[corev1.ConfigMap](ns, "orders-cluster-state"); len(state.OwnerReferences) > 0 {
		t.Errorf("the state would go with %v", state.OwnerReferences)
	}
}

func TestDriftIsRepaired(t *testing.T) {
	t.Parallel()
	ns, def := running(t)
	must(t, ns.tryPatch(named[appsv1.StatefulSet]("orders"), "spec: {replicas: 0}"))
	await(ns, "orders", func(set *appsv1.StatefulSet) bool { return *set.Spec.Replicas == 1 })
	ns.delete(named[corev1.Service]("orders"))
	ns.awaitPorts(8080)
	ns.delete(named[corev1.Secret](def.Status.Revision))
	ns.awaitRevisions(def.Status.Revision)
}
