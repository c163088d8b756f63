// Package controllers assembles the operator: a manager whose caches hold only
// what Millrace made or defines, the reconcilers of the three kinds, and the webhook.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/admission"
	"millrace.dev/millrace/controllers/defaultssl"
	"millrace.dev/millrace/controllers/flowdefinition"
	"millrace.dev/millrace/controllers/monitor"
	"millrace.dev/millrace/controllers/report"
	"millrace.dev/millrace/controllers/shared"
	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
)

// Options configures the operator.
type Options struct {
	// Manager's scheme, cache, client and webhook server are replaced.
	Manager ctrl.Options
	// Namespaces limits the operator to some. Empty is all.
	Namespaces []string
	// Registry holds the components of the worker image.
	Registry *component.Registry
	Workers  workload.Defaults
	// Environment's Objects is left empty.
	Environment manifest.Environment
	// StartTimeout is how long a worker may stay unready before it counts as failed.
	StartTimeout time.Duration
	// ConcurrentUpgrades is how many flows roll at a time for a new operator. Zero is all.
	ConcurrentUpgrades int
	// SampleInterval is how often an autoscaled flow's workers are asked. Zero is the default.
	SampleInterval time.Duration
	Monitor        monitor.Options
	// Webhook is off if it names no Secret.
	Webhook admission.Options
}

// NewManager returns the operator, ready to start.
func NewManager(ctx context.Context, config *rest.Config, options Options) (ctrl.Manager, error) {
	settings := options.Manager
	settings.Scheme = runtime.NewScheme()
	if err := errors.Join(clientscheme.AddToScheme(settings.Scheme), v1alpha1.AddToScheme(settings.Scheme)); err != nil {
		return nil, err
	}
	var err error
	if settings.Cache, err = cacheOptions(options.Namespaces, options.Environment); err != nil {
		return nil, err
	}
	// Reading one of these through the cache would fill it with all of them.
	settings.Client = client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.ConfigMap{}, &corev1.Secret{}}}}
	webhook := admission.NewServer(options.Webhook)
	settings.WebhookServer = webhook
	mgr, err := ctrl.NewManager(config, settings)
	if err != nil {
		return nil, fmt.Errorf("connect to the cluster: %w", err)
	}
	if options.Webhook.Secret.Name != "" {
		if err := webhook.SetupWithManager(mgr, options.Registry, options.Environment); err != nil {
			return nil, fmt.Errorf("set up the webhook: %w", err)
		}
	}

	reporter := report.Reporter{Client: mgr.GetClient(), Events: mgr.GetEventRecorder("millrace")}
	flows := &flowdefinition.Reconciler{
		Registry: options.Registry, Workers: options.Workers, StartTimeout: options.StartTimeout, Reporter: reporter,
		Environment: options.Environment, ConcurrentUpgrades: options.ConcurrentUpgrades, SampleInterval: options.SampleInterval,
	}
	return mgr, errors.Join(
		flows.SetupWithManager(mgr),
		monitor.SetupWithManager(mgr, options.Monitor, reporter),
		shared.SetupWithManager(ctx, mgr, options.Registry, reporter),
		defaultssl.SetupWithManager(mgr, options.Environment, reporter),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ping", healthz.Ping),
	)
}

func cacheOptions(namespaces []string, environment manifest.Environment) (cache.Options, error) {
	ours, err := labels.Parse(workload.FlowLabel)
	// The environment's objects are watched even if their namespace's flows are not.
	inputs := func() cache.ByObject {
		by := cache.ByObject{Transform: stripAnnotations}
		if len(namespaces) > 0 && environment.NamesObjects() {
			by.Namespaces = map[string]cache.Config{environment.Namespace: {}}
			for _, namespace := range namespaces {
				by.Namespaces[namespace] = cache.Config{}
			}
		}
		return by
	}
	options := cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&appsv1.StatefulSet{}:           {Label: ours},
			&corev1.Service{}:               {Label: ours},
			&corev1.Pod{}:                   {Label: ours},
			&corev1.PersistentVolumeClaim{}: {Label: ours},
			&corev1.ServiceAccount{}:        {Label: ours},
			&rbacv1.Role{}:                  {Label: ours},
			&rbacv1.RoleBinding{}:           {Label: ours},
			&coordinationv1.Lease{}:         {Label: ours},
			&policyv1.PodDisruptionBudget{}: {Label: ours},
			&corev1.ConfigMap{}:             inputs(),
			&corev1.Secret{}:                inputs(),
		},
	}
	for _, kind := range flowdefinition.ExposingKinds(environment) {
		options.ByObject[kind] = cache.ByObject{Label: ours}
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return options, err
}

// stripAnnotations keeps contents out of a metadata cache, where they would
// arrive in the annotation that kubectl apply leaves.
func stripAnnotations(in any) (any, error) {
	if obj, err := meta.Accessor(in); err == nil {
		obj.SetAnnotations(nil)
		obj.SetManagedFields(nil)
	}
	return in, nil
}
