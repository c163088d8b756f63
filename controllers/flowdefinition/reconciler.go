// Package flowdefinition turns each FlowDefinition into running workers.
//
// A spec that compiles is stored as a revision. The workers run the newest
// revision that has not failed: one that they cannot start is marked, and they go
// back to the last that they all ran.
//
// A worker that has to go is first ordered to empty its queues, until a deadline.
// The flow owns every object except its volumes and its cluster state. Those are
// deleted only on a worker's proof that its volume is empty.
package flowdefinition

import (
	"context"
	"errors"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/inputs"
	"millrace.dev/millrace/controllers/report"
	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
)

// +kubebuilder:rbac:groups=millrace.dev,resources=flowdefinitions,verbs=get;list;watch
// +kubebuilder:rbac:groups=millrace.dev,resources=flowdefinitions/status;flowdefinitions/finalizers,verbs=update

// A Reconciler reconciles FlowDefinitions.
type Reconciler struct {
	Registry *component.Registry
	Workers  workload.Defaults
	// StartTimeout is how long a worker may stay unready before it counts as failed.
	StartTimeout time.Duration
	Reporter     report.Reporter
	Environment  manifest.Environment
	// ConcurrentUpgrades is how many flows roll at a time for a new operator. Zero is all.
	ConcurrentUpgrades int
	// SampleInterval replaces [autoscale.Interval] unless it is zero.
	SampleInterval time.Duration

	client client.Client
	// cache also serves the metadata of Secrets and ConfigMaps, and live serves
	// the objects that the cache leaves out.
	cache, live client.Reader
	tracker     inputs.Tracker
	// missing maps a flow's key to the [absence] that it is waiting out.
	missing sync.Map
	// histories maps a flow's key to its [autoscale.History].
	histories sync.Map
	upgrades  upgrades
}

// SetupWithManager registers the reconciler.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.client, r.cache, r.live = mgr.GetClient(), mgr.GetCache(), mgr.GetAPIReader()
	r.tracker.Environment, r.upgrades.width = r.Environment, r.ConcurrentUpgrades
	byLabel := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []ctrl.Request {
		name := obj.GetLabels()[workload.FlowLabel]
		if name == "" {
			return nil
		}
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}}}
	})
	b := r.tracker.Watch(ctrl.NewControllerManagedBy(mgr))
	for _, kind := range ExposingKinds(r.Environment) {
		b = b.Watches(kind, byLabel)
	}
	return b.
		WatchesRawSource(source.Func(r.upgrades.connect)).
		For(&v1alpha1.FlowDefinition{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&appsv1.StatefulSet{}, byLabel).
		Watches(&corev1.Service{}, byLabel).
		Watches(&policyv1.PodDisruptionBudget{}, byLabel, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Pod{}, byLabel).
		Watches(&corev1.PersistentVolumeClaim{}, byLabel).
		Watches(&corev1.ServiceAccount{}, byLabel).
		Watches(&rbacv1.Role{}, byLabel).
		Watches(&rbacv1.RoleBinding{}, byLabel).
		Watches(&coordinationv1.Lease{}, byLabel, builder.WithPredicates(notByWorkers)).
		WatchesMetadata(&corev1.ConfigMap{}, byLabel, builder.WithPredicates(notByWorkers)).
		WatchesMetadata(&corev1.Secret{}, byLabel).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: 4,
			// No watch tells when a taken name or a quota is freed, so retries stay frequent.
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](20*time.Millisecond, 30*time.Second),
		}).
		Complete(r)
}

// Reconcile takes one step towards a flow's spec, and reports where it stands.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	// The status says which revision to fall back on and to keep, so a stale copy will not do.
	def := &v1alpha1.FlowDefinition{}
	if err := r.live.Get(ctx, req.NamespacedName, def); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	} else if err != nil || !def.DeletionTimestamp.IsZero() {
		r.tracker.Forget(req.NamespacedName)
		r.missing.Delete(req.NamespacedName)
		r.histories.Delete(req.NamespacedName)
		r.upgrades.leave(req.NamespacedName)
		return r.finalize(ctx, def)
	}
	if err := r.editFinalizers(ctx, def, controllerutil.AddFinalizer); err != nil {
		return report.Retry(err)
	}

	before, p := def.DeepCopy(), &pass{Reconciler: r, def: def}
	outcome, err := p.converge(ctx)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		return report.Retry(err)
	case errors.As(err, new(takenError)):
		outcome = report.Stalled("NameTaken", "%v", err)
	case err != nil:
		outcome = report.Reconciling("Retrying", "%v", err)
	}
	// A flow keeps its turn only for waits that have a deadline.
	if !p.queued && (err != nil || outcome.Condition != v1alpha1.ConditionReconciling) {
		r.upgrades.leave(req.NamespacedName)
	}
	if err := r.Reporter.Write(ctx, before, def, &def.Status.Status, outcome, p.problems); err != nil {
		return report.Retry(err)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: p.recheck}, p.prune(ctx)
}
