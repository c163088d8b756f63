package flowdefinition

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/controllers/workload"
)

// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete

// applyChildren makes the flow's objects match the target.
func (p *pass) applyChildren(ctx context.Context) error {
	if _, err := apply(ctx, p, workload.HeadlessService(p.def)); err != nil {
		return err
	}
	inbound, err := p.inbound(ctx)
	if err != nil {
		return err
	}
	if err := p.applyService(ctx, inbound); err != nil {
		return err
	}
	if err := p.applyCluster(ctx); err != nil {
		return err
	}
	replicas, err := p.shrink(ctx)
	if err != nil {
		return err
	}
	set := workload.StatefulSet(p.def, p.target.Revision)
	set.Spec.Replicas = &replicas
	if err := p.applySet(ctx, set); err != nil {
		return err
	}
	// With one worker, a budget could only block a node's drain or say nothing.
	if err := applyIf(ctx, p, replicas > 1, workload.DisruptionBudget(p.def)); err != nil {
		return err
	}
	return p.applyRoutes(ctx, inbound)
}

// applySet applies the StatefulSet. Claim templates cannot change, so new ones
// take a new StatefulSet: the old one goes without its pods, and the next adopts them.
func (p *pass) applySet(ctx context.Context, want *appsv1.StatefulSet) error {
	if p.set != nil && !p.set.DeletionTimestamp.IsZero() {
		return nil
	}
	if p.set != nil && p.set.Annotations[workload.ClaimsAnnotation] != want.Annotations[workload.ClaimsAnnotation] {
		p.set.DeletionTimestamp = new(metav1.Now())
		return p.remove(ctx, p.set, client.PropagationPolicy(metav1.DeletePropagationOrphan))
	}
	set, err := apply(ctx, p, want)
	if err == nil {
		p.set = set
	}
	return err
}
