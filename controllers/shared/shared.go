// Package shared reconciles the two kinds that flows share, ProcessorConfig and
// ControllerService. Neither has anything to deploy: reconciling one means checking
// it by itself and listing its users. Neither has a finalizer, because a flow that
// loses one keeps running its last revision.
package shared

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/inputs"
	"millrace.dev/millrace/controllers/report"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
)

// +kubebuilder:rbac:groups=millrace.dev,resources=processorconfigs/status;controllerservices/status,verbs=update

// A kind is what differs between the two.
type kind[T client.Object] struct {
	name   string
	new    func() T
	status func(T) *v1alpha1.SharedStatus
	check  func(context.Context, manifest.Getter, T, *component.Registry) (*manifest.Checked, error)
	// note records what else the check found. It may be nil.
	note func(T, *manifest.Checked)
	// foreign tells the objects that another reconciler reports on. It may be nil.
	foreign func(T) bool
	// usedIn names the objects of this kind that a flow uses.
	usedIn func(*v1alpha1.FlowDefinition) []string
}

var processorConfigs = kind[*v1alpha1.ProcessorConfig]{
	name:   v1alpha1.KindProcessorConfig,
	new:    func() *v1alpha1.ProcessorConfig { return &v1alpha1.ProcessorConfig{} },
	status: func(c *v1alpha1.ProcessorConfig) *v1alpha1.SharedStatus { return &c.Status },
	check:  manifest.CheckProcessorConfig,
	usedIn: func(def *v1alpha1.FlowDefinition) (names []string) {
		for _, processor := range def.Spec.Processors {
			if processor.ConfigRef != "" {
				names = append(names, processor.ConfigRef)
			}
		}
		return names
	},
}

var controllerServices = kind[*v1alpha1.ControllerService]{
	name:    v1alpha1.KindControllerService,
	new:     func() *v1alpha1.ControllerService { return &v1alpha1.ControllerService{} },
	status:  func(s *v1alpha1.ControllerService) *v1alpha1.SharedStatus { return &s.Status.SharedStatus },
	check:   manifest.CheckControllerService,
	note:    func(s *v1alpha1.ControllerService, checked *manifest.Checked) { s.Status.Stateful = checked.Stateful },
	foreign: manifest.Provided,
	// Only compiling a flow tells which services it binds to.
	usedIn: func(def *v1alpha1.FlowDefinition) []string { return def.Status.ControllerServices },
}

// SetupWithManager registers a reconciler for each of the two kinds.
func SetupWithManager(ctx context.Context, mgr ctrl.Manager, registry *component.Registry, reporter report.Reporter) error {
	return errors.Join(
		setup(ctx, mgr, processorConfigs, registry, reporter),
		setup(ctx, mgr, controllerServices, registry, reporter),
	)
}

type reconciler[T client.Object] struct {
	kind[T]
	client   client.Client
	registry *component.Registry
	reporter report.Reporter
	tracker  inputs.Tracker
}

func setup[T client.Object](ctx context.Context, mgr ctrl.Manager, k kind[T], registry *component.Registry, reporter report.Reporter) error {
	uses := func(obj client.Object) []string { return k.usedIn(obj.(*v1alpha1.FlowDefinition)) }
	if err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.FlowDefinition{}, k.name, uses); err != nil {
		return fmt.Errorf("index flows by %s: %w", k.name, err)
	}
	used := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) (requests []ctrl.Request) {
		for _, name := range uses(obj) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}})
		}
		return requests
	})
	useChanged := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !sets.New(uses(e.ObjectOld)...).Equal(sets.New(uses(e.ObjectNew)...))
	}}
	r := &reconciler[T]{kind: k, client: mgr.GetClient(), registry: registry, reporter: reporter}
	return r.tracker.Watch(ctrl.NewControllerManagedBy(mgr)).
		For(k.new()).
		Watches(&v1alpha1.FlowDefinition{}, used, builder.WithPredicates(useChanged)).
		Complete(r)
}

func (r *reconciler[T]) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	obj := r.new()
	if err := r.client.Get(ctx, req.NamespacedName, obj); err != nil || r.foreign != nil && r.foreign(obj) {
		r.tracker.Forget(req.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before, status := obj.DeepCopyObject().(T), r.status(obj)

	checked, err := r.check(ctx, r.tracker.Getter(r.client, req.NamespacedName), obj, r.registry)
	if err != nil {
		return ctrl.Result{}, err
	}
	if r.note != nil {
		r.note(obj, checked)
	}
	var flows v1alpha1.FlowDefinitionList
	err = r.client.List(ctx, &flows, client.InNamespace(req.Namespace), client.MatchingFields{r.name: req.Name}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return ctrl.Result{}, fmt.Errorf("list the flows that use it: %w", err)
	}
	var users []string
	for i := range flows.Items {
		users = append(users, flows.Items[i].Name)
	}
	slices.Sort(users)
	status.UsedBy = users[:min(len(users), v1alpha1.MaxUsedBy)]

	outcome := report.Ready("Valid", "The settings are valid")
	if checked.Problems.HasErrors() {
		outcome = report.Refused(checked.Problems)
	}
	return report.Retry(r.reporter.Write(ctx, before, obj, &status.Status, outcome, checked.Problems))
}
