package controllers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/revision"
)

const patience = 2 * time.Minute

// orders is the flow that most tests start from.
const orders = `
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: orders}
spec:
  parameters: {Port: "8080"}
  processors:
    Receive:
      type: ListenHTTP
      properties: {Listening Port: "#{Port}"}
      autoTerminate: [success]
`

// A namespace is one test's own, and enforces the restricted Pod Security level.
type namespace struct {
	t    *testing.T
	name string
	client.Client
}

func newNamespace(t *testing.T) namespace {
	t.Helper()
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "test-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	must(t, kube.Create(t.Context(), ns))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(strings.Join(operator.log.containing(ns.Name), "\n"))
		}
	})
	return namespace{t, ns.Name, client.NewNamespacedClient(kube, ns.Name)}
}

// running returns a namespace in which orders runs, with more lines of spec.
func running(t *testing.T, spec ...string) (namespace, *v1alpha1.FlowDefinition) {
	t.Helper()
	ns := newNamespace(t)
	ns.apply(ordersWith(spec...))
	return ns, ns.awaitFlow("Running")
}

func ordersWith(spec ...string) string { return orders + "  " + strings.Join(spec, "\n  ") }

func (ns namespace) apply(text string) {
	ns.t.Helper()
	must(ns.t, applyYAML(ns, text))
}

func (ns namespace) tryPatch(obj client.Object, patch string) error {
	data, err := yaml.YAMLToJSON([]byte(patch))
	must(ns.t, err)
	return ns.Patch(ns.t.Context(), obj, client.RawPatch(types.MergePatchType, data))
}

// edit merges YAML into the spec of orders.
func (ns namespace) edit(spec string) {
	ns.t.Helper()
	must(ns.t, ns.tryPatch(named[v1alpha1.FlowDefinition]("orders"), "spec: {"+spec+"}"))
}

func (ns namespace) delete(obj client.Object) {
	ns.t.Helper()
	must(ns.t, ns.Delete(ns.t.Context(), obj))
}

type object[T any] interface {
	*T
	client.Object
}

func named[T any, P object[T]](name string) P {
	obj := P(new(T))
	obj.SetName(name)
	return obj
}

// await returns an object once it exists and satisfies every condition.
func await[T any, P object[T]](ns namespace, name string, conditions ...func(P) bool) (obj P) {
	ns.t.Helper()
	eventually(ns.t, func() error {
		obj = new(T)
		if err := ns.Get(ns.t.Context(), client.ObjectKey{Name: name}, obj); err != nil {
			return err
		}
		if slices.ContainsFunc(conditions, func(holds func(P) bool) bool { return !holds(obj) }) {
			obj.SetManagedFields(nil)
			text, _ := yaml.Marshal(obj)
			return fmt.Errorf("%s is still:\n%s", name, text)
		}
		return nil
	})
	return obj
}

func awaitGone[T any, P object[T]](ns namespace, name string) {
	ns.t.Helper()
	eventually(ns.t, func() error {
		if err := ns.Get(ns.t.Context(), client.ObjectKey{Name: name}, P(new(T))); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("%s still exists", name)
	})
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(30 * time.Millisecond)
	}
}

// says reports whether a status is current, with a reason and parts of a message.
func says(obj client.Object, status v1alpha1.Status, reason string, parts ...string) bool {
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && status.ObservedGeneration == obj.GetGeneration() && ready.Reason == reason &&
		!slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(ready.Message, part) })
}

// awaitFlow waits for orders to report a reason, and checks what GitOps tools make of that.
func (ns namespace) awaitFlow(reason string, parts ...string) *v1alpha1.FlowDefinition {
	ns.t.Helper()
	def := await(ns, "orders", func(def *v1alpha1.FlowDefinition) bool { return says(def, def.Status.Status, reason, parts...) })
	want := kstatus.FailedStatus
	switch reason {
	case "Running", "Suspended":
		want = kstatus.CurrentStatus
	case "Progressing", "Autoscaling", "Draining", "Stopping", "Retrying":
		want = kstatus.InProgressStatus
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(def)
	must(ns.t, err)
	got, err := kstatus.Compute(&unstructured.Unstructured{Object: fields})
	must(ns.t, err)
	if got.Status != want || meta.IsStatusConditionTrue(def.Status.Conditions, v1alpha1.ConditionReady) != (want == kstatus.CurrentStatus) {
		ns.t.Errorf("kstatus calls %s %s, want %s: %+v", reason, got.Status, want, def.Status.Conditions)
	}
	return def
}

// awaitNext waits for orders to run another revision than it did.
func (ns namespace) awaitNext(before *v1alpha1.FlowDefinition) *v1alpha1.FlowDefinition {
	ns.t.Helper()
	return await(ns, "orders", func(def *v1alpha1.FlowDefinition) bool {
		return says(def, def.Status.Status, "Running") && def.Status.Revision != before.Status.Revision
	})
}

func (ns namespace) worker(ordinal int, conditions ...func(*corev1.Pod) bool) *corev1.Pod {
	ns.t.Helper()
	return await(ns, fmt.Sprintf("orders-%d", ordinal), conditions...)
}

func runs(image string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == image }
}

func (ns namespace) setCondition(pod *corev1.Pod, conditions ...corev1.PodCondition) {
	ns.t.Helper()
	patch := client.MergeFrom(pod.DeepCopy())
	pod.Status.Conditions = conditions
	must(ns.t, ns.Status().Patch(ns.t.Context(), pod, patch))
}

var (
	isReady  = corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue}
	notReady = corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
)

// expectUntouched fails if a pod was replaced.
func (ns namespace) expectUntouched(pods ...*corev1.Pod) {
	ns.t.Helper()
	for _, pod := range pods {
		if await[corev1.Pod](ns, pod.Name).UID != pod.UID {
			ns.t.Errorf("%s was replaced", pod.Name)
		}
	}
}

// mounted returns the plan that a worker would load, and its secrets directory.
func (ns namespace) mounted(pod *corev1.Pod) (*flow.Plan, string) {
	ns.t.Helper()
	dirs := map[string]string{}
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		var files map[string][]byte
		switch v := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]; {
		case v.ConfigMap != nil:
			files = await[corev1.ConfigMap](ns, v.ConfigMap.Name).BinaryData
		case v.Secret != nil:
			files = await[corev1.Secret](ns, v.Secret.SecretName).Data
		}
		dirs[mount.MountPath] = ns.t.TempDir()
		for name, data := range files {
			must(ns.t, os.WriteFile(filepath.Join(dirs[mount.MountPath], name), data, 0o600))
		}
	}
	plan, err := revision.Load(dirs[revision.ConfigDir], dirs[revision.SecretDir])
	must(ns.t, err)
	return plan, dirs[revision.SecretDir]
}

// awaitRevisions waits until only the given revisions are stored.
func (ns namespace) awaitRevisions(want ...string) {
	ns.t.Helper()
	slices.Sort(want)
	for _, kind := range []string{"ConfigMapList", "SecretList"} {
		eventually(ns.t, func() error {
			list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
			must(ns.t, kube.List(ns.t.Context(), list, client.InNamespace(ns.name), client.HasLabels{workload.RevisionLabel}))
			var got []string
			for _, item := range list.Items {
				got = append(got, item.Name)
			}
			if !slices.Equal(got, want) {
				return fmt.Errorf("the %s has the revisions %v, want %v", kind, got, want)
			}
			return nil
		})
	}
}
