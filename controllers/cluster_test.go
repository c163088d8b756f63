package controllers_test

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"millrace.dev/millrace/controllers/report"
	"millrace.dev/millrace/controllers/workload"
)

// The image decides how a pod fares. Any other gets ready at once.
const (
	crashing = "crashing"
	// manual stays unready until the test says otherwise.
	manual = "manual"

	lastWords = "Receive: listen on port 8080: permission denied"
)

// startCluster plays the parts that envtest leaves out: the StatefulSet controller,
// the kubelet, and the garbage collector's orphaning. The e2e tests use the real ones.
func startCluster() (stop func(), err error) {
	mgr, err := ctrl.NewManager(admin, quietManager())
	if err != nil {
		return nil, err
	}
	err = ctrl.NewControllerManagedBy(mgr).For(&appsv1.StatefulSet{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, pod client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: pod.GetNamespace(), Name: pod.GetLabels()[workload.FlowLabel]}}}
		})).
		Complete(statefulSets{})
	return start(mgr), err
}

type statefulSets struct{}

func (statefulSets) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	set := &appsv1.StatefulSet{}
	if err := kube.Get(ctx, req.NamespacedName, set); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if controllerutil.RemoveFinalizer(set, metav1.FinalizerOrphanDependents) {
		return report.Retry(kube.Update(ctx, set))
	}
	if err := syncPods(ctx, set); err != nil || set.Status.ObservedGeneration == set.Generation {
		return report.Retry(err)
	}
	set.Status.ObservedGeneration = set.Generation
	return report.Retry(kube.Status().Update(ctx, set))
}

func syncPods(ctx context.Context, set *appsv1.StatefulSet) error {
	var list corev1.PodList
	if err := kube.List(ctx, &list, client.InNamespace(set.Namespace), client.MatchingLabels(set.Spec.Selector.MatchLabels)); err != nil {
		return err
	}
	pods := list.Items
	for n := range *set.Spec.Replicas {
		pod, claims := newPod(set, n)
		if i := slices.IndexFunc(pods, func(p corev1.Pod) bool { return p.Name == pod.Name }); i >= 0 {
			for _, claim := range claims {
				if !mounts(&pods[i], claim.Name) {
					// The real controller tries to add the volume, fails, and goes no further.
					return nil
				}
			}
			pods = slices.Delete(pods, i, i+1)
			continue
		}
		for _, claim := range claims {
			if err := kube.Create(ctx, claim); client.IgnoreAlreadyExists(err) != nil {
				return err
			}
		}
		if err := kube.Create(ctx, pod); apierrors.IsForbidden(err) {
			return nil
		} else if err != nil {
			return err
		}
		if err := runPod(ctx, pod); err != nil {
			return err
		}
	}
	for i := range pods {
		if err := kube.Delete(ctx, &pods[i]); err != nil {
			return err
		}
	}
	return nil
}

func newPod(set *appsv1.StatefulSet, ordinal int32) (pod *corev1.Pod, claims []*corev1.PersistentVolumeClaim) {
	template := set.Spec.Template.DeepCopy()
	pod = &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = set.Namespace, fmt.Sprintf("%s-%d", set.Name, ordinal)
	for _, template := range set.Spec.VolumeClaimTemplates {
		claim := template.DeepCopy()
		claim.Namespace, claim.Name = set.Namespace, template.Name+"-"+pod.Name
		claims = append(claims, claim)
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: template.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
		}})
	}
	return pod, claims
}

func mounts(pod *corev1.Pod, claim string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim
	})
}

func runPod(ctx context.Context, pod *corev1.Pod) error {
	switch pod.Spec.Containers[0].Image {
	case manual:
		return nil
	case crashing:
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
			Name: workload.Container, RestartCount: 1,
			State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: lastWords + "\n"}},
		}}
	default:
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	return kube.Status().Update(ctx, pod)
}
