package controllers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"

	"millrace.dev/millrace/api/v1alpha1"
)

func ports(service *corev1.Service) (numbers []int32) {
	for _, port := range service.Spec.Ports {
		numbers = append(numbers, port.Port)
	}
	return numbers
}

func (ns namespace) awaitPorts(want ...int32) {
	ns.t.Helper()
	await(ns, "orders", func(s *corev1.Service) bool { return slices.Equal(ports(s), want) })
}

func TestAFlowBecomesWorkers(t *testing.T) {
	t.Parallel()
	ns, def := running(t, "replicas: 2", "timeZone: Europe/Berlin")
	if s := def.Status; s.Replicas != 2 || s.ReadyReplicas != 2 || s.LastGoodRevision != s.Revision || s.Selector != "millrace.dev/flow=orders" {
		t.Errorf("status: %+v", s)
	}

	set := await[appsv1.StatefulSet](ns, "orders")
	if set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement || set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType {
		t.Errorf("the StatefulSet would roll by itself: %+v", set.Spec)
	}
	if headless := await[corev1.Service](ns, set.Spec.ServiceName); headless.Spec.ClusterIP != corev1.ClusterIPNone {
		t.Errorf("the workers' Service has the address %s", headless.Spec.ClusterIP)
	}
	ns.awaitPorts(8080)

	pod := ns.worker(1)
	container := pod.Spec.Containers[0]
	want := "worker --revision /etc/millrace/revision --secrets /etc/millrace/secrets --data-dir /var/lib/millrace"
	if diff := cmp.Diff(strings.Fields(want), container.Args); diff != "" {
		t.Error(diff)
	}
	if !slices.Contains(container.Env, corev1.EnvVar{Name: "TZ", Value: "Europe/Berlin"}) || pod.Spec.ImagePullSecrets[0].Name != "registry" ||
		pod.Spec.ServiceAccountName != "orders-worker" || !*container.SecurityContext.ReadOnlyRootFilesystem || container.Resources.Limits.Memory().IsZero() {
		t.Errorf("the pod: %+v", pod.Spec)
	}
	if plan, _ := ns.mounted(pod); plan.Nodes[0].Properties["Listening Port"].Text != "8080" {
		t.Errorf("the plan: %+v", plan)
	}

	eventually(t, func() error {
		var events eventsv1.EventList
		must(t, ns.List(t.Context(), &events))
		if !slices.ContainsFunc(events.Items, func(e eventsv1.Event) bool { return e.Reason == "Running" && e.Regarding.Name == "orders" }) {
			return fmt.Errorf("no Running event among %v", events.Items)
		}
		return nil
	})
}

func TestTheServiceFollowsTheListeners(t *testing.T) {
	t.Parallel()
	ns, _ := running(t, "replicas: 2")
	ns.edit(`parameters: {Port: "9090"}, image: manual`)
	ns.worker(0, runs(manual))
	ns.awaitPorts(8080, 9090)
	ns.edit(`image: null`)
	ns.awaitPorts(9090)
	ns.edit(`processors: {Receive: null, Make: {type: GenerateFlowFile, autoTerminate: [success], scheduling: {primaryOnly: true}}}`)
	awaitGone[corev1.Service](ns, "orders")
}

func TestTheLongestNameFits(t *testing.T) {
	t.Parallel()
	ns, name := newNamespace(t), strings.Repeat("n", v1alpha1.MaxFlowName)
	ns.apply(strings.Replace(ordersWith("volumes: [{name: "+strings.Repeat("v", 40)+", mountPath: /v, claim: {}}]"), "orders", name, 1))
	await(ns, name, func(def *v1alpha1.FlowDefinition) bool { return says(def, def.Status.Status, "Running") })
}

func TestSuspendStopsTheWorkers(t *testing.T) {
	t.Parallel()
	ns, before := running(t, "replicas: 2")
	ns.edit("suspend: true")
	if def := ns.awaitFlow("Suspended"); def.Status.Replicas != 0 {
		t.Errorf("%d workers are left", def.Status.Replicas)
	}
	ns.edit("suspend: false")
	if def := ns.awaitFlow("Running", "2 workers"); def.Status.Revision != before.Status.Revision {
		t.Errorf("resumed with revision %s, not %s", def.Status.Revision, before.Status.Revision)
	}
}

func TestARepeatingSourceIsNotMultipliedUnasked(t *testing.T) {
	t.Parallel()
	ns, first := running(t)
	ns.edit("processors: {Make: {type: GenerateFlowFile, autoTerminate: [success]}}")
	ns.awaitNext(first)
	ns.edit("replicas: 3")
	def := ns.awaitFlow("Invalid", "Make", "scheduling.primaryOnly")
	if code := def.Status.Problems[0].Code; code != "unsupported-setting" {
		t.Errorf("the code is %s", code)
	}
	if n := *await[appsv1.StatefulSet](ns, "orders").Spec.Replicas; n != 1 {
		t.Errorf("%d workers would each run it", n)
	}
	ns.edit("processors: {Make: {scheduling: {primaryOnly: true}}}")
	ns.awaitFlow("Running", "3 workers")
}
