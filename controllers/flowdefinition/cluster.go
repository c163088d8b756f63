package flowdefinition

import (
	"context"
	"fmt"
	"maps"
	"strconv"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/runtime/cluster"
)

// Taking an object over counts as being able to delete it.
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;list;watch;create;patch;delete

// notByWorkers hides the workers' own frequent writes: to the Lease's spec, and to the state.
var notByWorkers = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	if _, isLease := e.ObjectNew.(*coordinationv1.Lease); isLease {
		return !maps.Equal(e.ObjectOld.GetAnnotations(), e.ObjectNew.GetAnnotations())
	}
	return e.ObjectNew.GetName() != cluster.StateName(e.ObjectNew.GetLabels()[workload.FlowLabel])
}}

// applyCluster makes what the workers coordinate through. RBAC cannot limit
// create by name, so they may not make any of it themselves.
func (p *pass) applyCluster(ctx context.Context) error {
	if _, err := apply(ctx, p, workload.ServiceAccount(p.def, p.target.Revision)); err != nil {
		return err
	}
	// The Role comes after the objects that it names are known to be the flow's.
	for _, step := range []func(context.Context) error{p.ensureState, p.applyLease, p.ensureCredentials} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if _, err := apply(ctx, p, workload.Role(p.def)); err != nil {
		return err
	}
	_, err := apply(ctx, p, workload.RoleBinding(p.def, p.target.Revision, p.pods))
	return err
}

func (p *pass) applyLease(ctx context.Context) error {
	workers := p.wantedWorkers()
	if workers > 0 {
		_, err := apply(ctx, p, workload.Lease(p.def, workers, false))
		return err
	}
	// Workers that all stop go on sharing the load until they have drained.
	lease := &coordinationv1.Lease{}
	if _, err := p.find(ctx, cluster.LeaseName(p.def.Name), lease); err != nil {
		return err
	}
	last, _ := strconv.ParseInt(lease.Annotations[cluster.WorkersAnnotation], 10, 32) // a new Lease has none
	_, err := apply(ctx, p, workload.Lease(p.def, int32(last), true))
	return err
}

func (p *pass) wantedWorkers() int32 { return workload.Replicas(p.def, p.target.Spec) }

// stateMetadata reads the state without its contents, which may be large.
func (p *pass) stateMetadata(ctx context.Context, from client.Reader) (*metav1.PartialObjectMetadata, error) {
	state, kind := &metav1.PartialObjectMetadata{}, corev1.SchemeGroupVersion.WithKind(v1alpha1.KindConfigMap)
	state.SetGroupVersionKind(kind)
	err := from.Get(ctx, client.ObjectKey{Namespace: p.def.Namespace, Name: cluster.StateName(p.def.Name)}, state)
	state.SetGroupVersionKind(kind)
	return state, err
}

func (p *pass) ensureState(ctx context.Context) error {
	state, err := p.stateMetadata(ctx, p.cache)
	switch {
	case apierrors.IsNotFound(err):
		err = p.client.Create(ctx, workload.State(p.def), fieldOwner)
	case err == nil && !workload.BelongsTo(state, p.def):
		return takenError{v1alpha1.KindConfigMap, state.Name}
	}
	if err != nil {
		return fmt.Errorf("create the cluster state: %w", err)
	}
	return nil
}

func (p *pass) ensureCredentials(ctx context.Context) error {
	secret := &corev1.Secret{}
	found, err := p.find(ctx, workload.CredentialsName(p.def), secret)
	if found || err != nil {
		p.credentials = secret.Data
		return err
	}
	if p.credentials, err = cluster.NewCredentials(p.def.Name); err == nil {
		err = p.client.Create(ctx, workload.Credentials(p.def, p.credentials), fieldOwner)
	}
	if err != nil {
		return fmt.Errorf("issue the workers' certificates: %w", err)
	}
	return nil
}
