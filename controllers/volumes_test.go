package controllers_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"millrace.dev/millrace/api/v1alpha1"
)

const dataClaim = "millrace-data-orders-0"

func (ns namespace) expectClaimKept(name string) {
	ns.t.Helper()
	if claim := await[corev1.PersistentVolumeClaim](ns, name); claim.DeletionTimestamp != nil || len(claim.OwnerReferences) > 0 {
		ns.t.Errorf("the claim would not be kept: %+v", claim.ObjectMeta)
	}
}

func (ns namespace) bind(name string) {
	ns.t.Helper()
	claim := await[corev1.PersistentVolumeClaim](ns, name)
	must(ns.t, ns.tryPatch(claim, "spec: {volumeName: some-volume}"))
	claim.Status.Phase, claim.Status.Capacity = corev1.ClaimBound, claim.Spec.Resources.Requests
	must(ns.t, ns.Status().Update(ns.t.Context(), claim))
}

func hasMount(dir string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Containers[0].VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == dir })
	}
}

func TestClaimsCanBeAddedAndRemoved(t *testing.T) {
	t.Parallel()
	ns, def := running(t, "replicas: 3")
	// The StatefulSet controller cannot bring this one back before those below it have the claim.
	ns.setCondition(ns.worker(2), notReady)
	ns.awaitFlow("Progressing")
	ns.edit("volumes: [{name: inbox, mountPath: /inbox, claim: {size: 1Gi}}]")
	def = ns.awaitNext(def)
	volumes := ns.worker(2, hasMount("/inbox")).Spec.Volumes
	inbox := volumes[slices.IndexFunc(volumes, func(v corev1.Volume) bool { return strings.HasPrefix(v.Name, "inbox") })]

	ns.edit("volumes: null")
	ns.awaitNext(def)
	if hasMount("/inbox")(ns.worker(2)) {
		t.Error("the volume is still mounted")
	}
	ns.expectClaimKept(inbox.PersistentVolumeClaim.ClaimName)
	ns.expectClaimKept(dataClaim)
}

func TestAFlowWaitsForWhatItMounts(t *testing.T) {
	t.Parallel()
	ns, def := running(t)
	pod := ns.worker(0)
	ns.edit("volumes: [{name: revision, mountPath: /lookup, configMap: {name: lookup}}, {name: tmp, mountPath: /tmp/, emptyDir: {}}]")
	ns.awaitFlow("MissingValue", `ConfigMap "lookup"`)
	ns.expectUntouched(pod)
	ns.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: lookup}}")
	ns.awaitNext(def)
	ns.worker(0, hasMount("/lookup"), hasMount("/tmp"))
}

func TestAVolumeCannotHideTheWorkersData(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	ns.apply(ordersWith("volumes: [{name: scratch, mountPath: /var/lib/millrace/content, emptyDir: {}}]"))
	ns.awaitFlow("Invalid", `volume "scratch"`, "choose another mountPath")
}

func TestClaimsGrowWhereTheClassAllows(t *testing.T) {
	t.Parallel()
	must(t, applyYAML(kube, `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: elastic}, provisioner: none, allowVolumeExpansion: true}`))
	elastic, _ := running(t, "storage: {size: 1Gi, storageClassName: elastic}")
	fixed, _ := running(t, "storage: {size: 1Gi}")
	for _, ns := range []namespace{elastic, fixed} {
		ns.bind(dataClaim)
		ns.edit("storage: {size: 2Gi}")
	}
	await(elastic, dataClaim, func(c *corev1.PersistentVolumeClaim) bool {
		return c.Spec.Resources.Requests.Storage().String() == "2Gi"
	})
	await(fixed, "orders", func(def *v1alpha1.FlowDefinition) bool {
		return says(def, def.Status.Status, "Running") && len(def.Status.Problems) == 1 &&
			strings.Contains(def.Status.Problems[0].Message, "stays at 1Gi, because it cannot grow to 2Gi")
	})
	fixed.expectClaimKept(dataClaim)
}

func TestOnlyAClaimWithNoVolumeIsReplaced(t *testing.T) {
	t.Parallel()
	ns, def := running(t, "replicas: 2", "storage: {storageClassName: misspelt}")
	ns.bind(dataClaim)
	ns.edit("storage: {storageClassName: standard}")
	ns.awaitNext(def)
	await(ns, "millrace-data-orders-1", func(c *corev1.PersistentVolumeClaim) bool { return c.DeletionTimestamp != nil })
	ns.expectClaimKept(dataClaim)
}

func TestAClaimThatIsBeingRestoredIsKept(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	ns.apply(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ` + dataClaim + `
  labels: {millrace.dev/flow: orders}
  annotations: {millrace.dev/storage: of-an-earlier-size}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Gi}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: backup}`)
	ns.apply(orders)
	ns.awaitFlow("Running")
	ns.reconcile()
	ns.expectClaimKept(dataClaim)
}
