package flowdefinition

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/workload"
)

// fatalWaits are the kubelet's reasons for a container that waiting will not start.
var fatalWaits = []string{"ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError"}

// workersAmong drops the pods that only borrow the flow's label.
func workersAmong(def *v1alpha1.FlowDefinition, pods []corev1.Pod) []corev1.Pod {
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		_, ok := ordinal(def, &pod)
		return !ok || revisionOf(&pod) == ""
	})
}

func ordinal(def *v1alpha1.FlowDefinition, obj metav1.Object) (int, bool) {
	suffix, ok := strings.CutPrefix(obj.GetName(), def.Name+"-")
	n, err := strconv.ParseUint(suffix, 10, 31)
	return int(n), ok && err == nil
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

func containerStatus(pod *corev1.Pod) corev1.ContainerStatus {
	for _, c := range pod.Status.ContainerStatuses {
		if c.Name == workload.Container {
			return c
		}
	}
	return corev1.ContainerStatus{}
}

func ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp.IsZero() && orderOf(pod) == "" && condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func unreadySince(pod *corev1.Pod) time.Time {
	return cmp.Or(condition(pod, corev1.PodReady).LastTransitionTime.Time, pod.CreationTimestamp.Time)
}

// crash says how an unready pod failed, as a predicate, or returns "" if it may yet start.
func crash(pod *corev1.Pod) string {
	if pod.Status.Phase == corev1.PodFailed {
		// Only its node ends a pod that restarts always, and the StatefulSet replaces it.
		return ""
	}
	c := containerStatus(pod)
	if waiting := c.State.Waiting; waiting != nil && slices.Contains(fatalWaits, waiting.Reason) {
		return "cannot start: " + cmp.Or(waiting.Message, waiting.Reason)
	}
	exit := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
	if exit == nil || exit.ExitCode == 0 {
		return ""
	}
	// A running container is past its last exit, unless it keeps exiting without getting ready.
	if c.State.Running != nil && (c.RestartCount < 2 || exit.StartedAt.Time.Before(unreadySince(pod))) {
		return ""
	}
	if exit.Reason == "OOMKilled" {
		return "ran out of memory; raise resources.limits.memory"
	}
	return "failed: " + cmp.Or(strings.TrimSpace(exit.Message), fmt.Sprintf("exit code %d; see `kubectl logs --previous %s`", exit.ExitCode, pod.Name))
}

// obstacle says what an unready pod is waiting for, as far as its status tells.
func obstacle(pod *corev1.Pod) string {
	if scheduled := condition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse && scheduled.Message != "" {
		return strings.TrimSuffix(scheduled.Message, ".")
	}
	return "see `kubectl describe pod " + pod.Name + "`"
}

// hasClaims reports whether pod mounts a claim for each of set's templates.
func hasClaims(pod *corev1.Pod, set *appsv1.StatefulSet) bool {
	return !slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool {
		return !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == template.Name+"-"+pod.Name
		})
	})
}
