package flowdefinition

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/report"
	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/runtime/cluster"
)

// +kubebuilder:rbac:groups=millrace.dev,resources=flowdefinitions,verbs=patch

const (
	finalizer = "millrace.dev/drain"
	// tidyTimeout is how long past the drain's deadline errors may hold up a deletion.
	tidyTimeout = 30 * time.Second
)

func (r *Reconciler) editFinalizers(ctx context.Context, def *v1alpha1.FlowDefinition, edit func(client.Object, string) bool) error {
	patch := client.MergeFromWithOptions(def.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if !edit(def, finalizer) {
		return nil
	}
	return r.client.Patch(ctx, def, patch, fieldOwner)
}

// finalize drains a flow that is being deleted, and then lets it go. Nothing that
// it does is needed for the data's safety, so it gives up rather than block.
func (r *Reconciler) finalize(ctx context.Context, def *v1alpha1.FlowDefinition) (ctrl.Result, error) {
	if !controllerutil.ContainsFinalizer(def, finalizer) {
		return ctrl.Result{}, nil
	}
	before, p := def.DeepCopy(), &pass{Reconciler: r, def: def}
	err := p.windUp(ctx)
	if err != nil && time.Since(def.DeletionTimestamp.Time) > p.drainTimeout()+tidyTimeout {
		ctrl.LoggerFrom(ctx).Error(err, "Deleting the flow without tidying up; its volumes are kept")
	} else if err != nil {
		return report.Retry(err)
	} else if p.draining != "" {
		if err := r.Reporter.Write(ctx, before, def, &def.Status.Status, report.Reconciling("Draining", "%s", p.draining), nil); err != nil {
			return report.Retry(err)
		}
		return ctrl.Result{RequeueAfter: p.recheck}, nil
	}
	return report.Retry(r.editFinalizers(ctx, def, controllerutil.RemoveFinalizer))
}

func (p *pass) windUp(ctx context.Context) error {
	set := &appsv1.StatefulSet{}
	switch err := p.live.Get(ctx, client.ObjectKeyFromObject(p.def), set); {
	case client.IgnoreNotFound(err) != nil:
		return err
	case controllerutil.ContainsFinalizer(p.def, metav1.FinalizerOrphanDependents), err == nil && !metav1.IsControlledBy(set, p.def):
		return nil // with --cascade=orphan, the workers are meant to run on
	}
	if err := p.listWorkers(ctx); err != nil {
		return err
	}
	if workers := p.runningIn(0, math.MaxInt32); len(workers) > 0 {
		if err := p.announceEnd(ctx); err != nil {
			return err
		}
		answers, err := p.drain(ctx, workers, cluster.Order{Action: cluster.Drain, Seal: true})
		if answers == nil {
			return err
		}
		if err := p.settleClaims(ctx, answers); err != nil {
			return err
		}
	}
	return p.settleState(ctx)
}

// announceEnd keeps a sealed volume from being used again, and fetches the means
// to call the workers. Both objects may have been deleted already.
func (p *pass) announceEnd(ctx context.Context) error {
	stopping := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "true"}}}`, cluster.StoppingAnnotation)
	if err := p.client.Patch(ctx, workload.Lease(p.def, 0, true), client.RawPatch(types.MergePatchType, stopping)); client.IgnoreNotFound(err) != nil {
		return err
	}
	secret := &corev1.Secret{}
	err := p.live.Get(ctx, client.ObjectKey{Namespace: p.def.Namespace, Name: workload.CredentialsName(p.def)}, secret)
	p.credentials = secret.Data
	return client.IgnoreNotFound(err)
}

// settleState deletes the cluster state, unless a volume stays that it belongs with.
func (p *pass) settleState(ctx context.Context) error {
	var claims corev1.PersistentVolumeClaimList
	if err := p.live.List(ctx, &claims, p.inFlow()...); err != nil {
		return err
	}
	var kept []string
	for _, claim := range claims.Items {
		if claim.DeletionTimestamp.IsZero() {
			kept = append(kept, claim.Name)
		}
	}
	if len(kept) > 0 {
		p.Reporter.Events.Eventf(p.def, nil, corev1.EventTypeNormal, "Kept", "Delete",
			"The cluster state and these claims are kept for a flow of the same name: %.900s", strings.Join(kept, ", "))
		return nil
	}
	state, err := p.stateMetadata(ctx, p.live)
	if err != nil || !workload.BelongsTo(state, p.def) {
		return client.IgnoreNotFound(err)
	}
	return p.remove(ctx, state)
}
