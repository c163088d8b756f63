// Package defaultssl provides each namespace's Default SSL Context Service.
//
// It keeps two objects of one name: a Secret, which is the store that workers
// mount, and a ControllerService, which shows users what the store holds. Both
// appear when a flow first binds to the service. They belong to every flow that
// has, since such a flow may yet be rolled back, and go with the last of them.
package defaultssl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/inputs"
	"millrace.dev/millrace/controllers/report"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/revision"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=create;patch
// +kubebuilder:rbac:groups=millrace.dev,resources=controllerservices,verbs=create;patch;delete

type reconciler struct {
	client   client.Client
	reporter report.Reporter
	tracker  inputs.Tracker
	// warned needs no lock, since one namespace is reconciled at a time.
	warned map[string]warned
}

// SetupWithManager registers the reconciler, whose requests each stand for a namespace.
func SetupWithManager(mgr ctrl.Manager, environment manifest.Environment, reporter report.Reporter) error {
	r := &reconciler{client: mgr.GetClient(), reporter: reporter, warned: map[string]warned{}}
	r.tracker.Environment = environment
	namespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: flow.DefaultSSL}}}
	})
	useChanged := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return uses(e.ObjectOld.(*v1alpha1.FlowDefinition)) != uses(e.ObjectNew.(*v1alpha1.FlowDefinition))
	}}
	return r.tracker.Watch(ctrl.NewControllerManagedBy(mgr)).
		Named("defaultssl").
		Watches(&v1alpha1.FlowDefinition{}, namespace, builder.WithPredicates(useChanged)).
		Complete(r)
}

func uses(def *v1alpha1.FlowDefinition) bool {
	return def.DeletionTimestamp.IsZero() && slices.Contains(def.Status.ControllerServices, flow.DefaultSSL)
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	getter := r.tracker.Getter(r.client, req.NamespacedName)
	store, err := getter.Secret(ctx, req.Name)
	if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, fmt.Errorf("read the store: %w", err)
	}
	owners, users, err := r.flows(ctx, req.Namespace, store)
	if err != nil {
		return ctrl.Result{}, err
	}
	services, err := getter.ControllerServices(ctx)
	if err != nil {
		return ctrl.Result{}, fmt.Errorf("list the ControllerServices: %w", err)
	}
	if len(owners) == 0 {
		r.tracker.Forget(req.NamespacedName)
		expiry().publish(req.Namespace, nil)
		delete(r.warned, req.Namespace)
		return ctrl.Result{}, r.withdraw(ctx, services)
	}

	built, err := manifest.BuildTrust(ctx, getter)
	if err != nil {
		return ctrl.Result{}, err
	}
	meta := metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name, OwnerReferences: owners}
	storeErr := r.writeStore(ctx, meta, built.Files)
	expiry().publish(req.Namespace, built.Certificates)
	if slices.ContainsFunc(services, manifest.OwnDefaultSSL) {
		return report.Retry(errors.Join(storeErr, r.withdraw(ctx, services)))
	}
	service, err := r.writeService(ctx, meta)
	if err != nil {
		return report.Retry(err)
	}
	return r.report(ctx, service, users, built, storeErr)
}

// flows returns the flows that own the store or should, and the names of those that use it now.
func (r *reconciler) flows(ctx context.Context, namespace string, store *corev1.Secret) (owners []metav1.OwnerReference, users []string, err error) {
	var flows v1alpha1.FlowDefinitionList
	if err := r.client.List(ctx, &flows, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, nil, fmt.Errorf("list the flows: %w", err)
	}
	slices.SortFunc(flows.Items, func(a, b v1alpha1.FlowDefinition) int { return strings.Compare(a.Name, b.Name) })
	for i := range flows.Items {
		def := &flows.Items[i]
		if uses(def) {
			users = append(users, def.Name)
		}
		if uses(def) || slices.ContainsFunc(store.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == def.UID }) {
			owners = append(owners, metav1.OwnerReference{
				APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindFlowDefinition, Name: def.Name, UID: def.UID,
			})
		}
	}
	return owners, users, nil
}

var errTaken = fmt.Errorf("the Secret %s already exists and is not the operator's; remove or rename it", flow.DefaultSSL)

func (r *reconciler) writeStore(ctx context.Context, meta metav1.ObjectMeta, files map[string][]byte) error {
	if files == nil {
		return nil
	}
	store := &corev1.Secret{ObjectMeta: *meta.DeepCopy()}
	_, err := controllerutil.CreateOrPatch(ctx, r.client, store, func() error {
		if store.UID != "" && store.Labels[v1alpha1.ProvidedLabel] != "true" {
			return errTaken
		}
		metav1.SetMetaDataLabel(&store.ObjectMeta, v1alpha1.ProvidedLabel, "true")
		store.OwnerReferences, store.Data = meta.OwnerReferences, files
		return nil
	})
	return err
}

func (r *reconciler) writeService(ctx context.Context, meta metav1.ObjectMeta) (*v1alpha1.ControllerService, error) {
	service := manifest.DefaultSSL(revision.TrustDir)
	service.Namespace = meta.Namespace
	spec := *service.Spec.DeepCopy()
	_, err := controllerutil.CreateOrPatch(ctx, r.client, service, func() error {
		service.OwnerReferences, service.Spec = meta.OwnerReferences, spec
		return nil
	})
	return service, err
}

// withdraw deletes the operator's service, if it is among services.
func (r *reconciler) withdraw(ctx context.Context, services []v1alpha1.ControllerService) error {
	for i := range services {
		if service := &services[i]; manifest.Provided(service) {
			return client.IgnoreNotFound(r.client.Delete(ctx, service, client.Preconditions{UID: &service.UID}))
		}
	}
	return nil
}
