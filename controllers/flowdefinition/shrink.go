package flowdefinition

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/runtime/cluster"
)

// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get

// leftAnnotation, on a claim that no worker is using, says what it holds.
const leftAnnotation = "millrace.dev/left"

// shrink empties the workers that are no longer wanted, and returns the replicas
// that the StatefulSet needs meanwhile.
//
// With workers remaining, those that leave hand their queues over and lose their
// volumes. If all stop they drain, and keep the volumes for their local state.
func (p *pass) shrink(ctx context.Context) (int32, error) {
	wanted := p.wantedWorkers()
	leaving := p.runningIn(wanted, math.MaxInt32)
	if len(leaving) == 0 {
		return wanted, nil
	}
	// The cache may still show workers that have been let go, and they must not be brought back.
	set := &appsv1.StatefulSet{}
	if err := p.live.Get(ctx, client.ObjectKeyFromObject(p.def), set); client.IgnoreNotFound(err) != nil {
		return 0, fmt.Errorf("read the StatefulSet: %w", err)
	} else if err == nil {
		if leaving = p.runningIn(wanted, *set.Spec.Replicas); len(leaving) == 0 {
			return wanted, nil
		}
	}

	order := cluster.Order{Action: cluster.HandOff, Workers: wanted, Seal: true}
	if wanted == 0 {
		order = cluster.Order{Action: cluster.Drain}
	}
	answers, err := p.drain(ctx, leaving, order)
	if answers == nil {
		last, _ := ordinal(p.def, leaving[len(leaving)-1])
		return int32(last) + 1, err
	}
	return wanted, p.settleClaims(ctx, answers)
}

// runningIn returns the workers in a range of ordinals that are not being deleted, in order.
func (p *pass) runningIn(from, to int32) (pods []*corev1.Pod) {
	number := func(pod *corev1.Pod) int {
		n, _ := ordinal(p.def, pod)
		return n
	}
	for i := range p.pods {
		if pod := &p.pods[i]; number(pod) >= int(from) && number(pod) < int(to) && pod.DeletionTimestamp.IsZero() {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return number(a) - number(b) })
	return pods
}

// settleClaims deletes the claims that are proven empty, and notes on the others
// what they hold. It comes before the pods go, so that a crash only repeats it.
func (p *pass) settleClaims(ctx context.Context, answers []answer) error {
	for _, a := range answers {
		claim := &corev1.PersistentVolumeClaim{}
		err := p.live.Get(ctx, client.ObjectKey{Namespace: p.def.Namespace, Name: workload.DataClaimName(a.pod.Name)}, claim)
		if err == nil && a.Sealed {
			err = p.remove(ctx, claim)
		} else if err == nil {
			err = p.noteLeft(ctx, claim, a.left())
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("settle the volume of %s: %w", a.pod.Name, err)
		}
	}
	return nil
}

func (p *pass) noteLeft(ctx context.Context, claim *corev1.PersistentVolumeClaim, left string) error {
	if claim.Annotations[leftAnnotation] == left {
		return nil
	}
	patch := client.MergeFrom(claim.DeepCopy())
	if metav1.SetMetaDataAnnotation(&claim.ObjectMeta, leftAnnotation, left); left == "" {
		delete(claim.Annotations, leftAnnotation)
	}
	return p.client.Patch(ctx, claim, patch, fieldOwner)
}

// reportKept warns of a claim that holds data and has no worker to process it.
func (p *pass) reportKept(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	worker := &metav1.ObjectMeta{Name: strings.TrimPrefix(claim.Name, workload.DataClaimName(""))}
	n, ok := ordinal(p.def, worker)
	switch left, wanted := claim.Annotations[leftAnnotation], int(p.wantedWorkers()); {
	case !ok || !claim.DeletionTimestamp.IsZero():
	case n < wanted:
		return client.IgnoreNotFound(p.noteLeft(ctx, claim, ""))
	case left != "":
		p.warn("claim %s keeps %s; run %s again to go on with them, or delete the claim to discard them", claim.Name, left, worker.Name)
	case wanted > 0 && !slices.ContainsFunc(p.pods, func(pod corev1.Pod) bool { return pod.Name == worker.Name }):
		p.warn("claim %s may hold FlowFiles; scale up to include %s and down again to empty and remove it", claim.Name, worker.Name)
	}
	return nil
}
