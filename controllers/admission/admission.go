// Package admission is the validating webhook. It gives the reconcilers' verdict
// early, when an object is applied. They check everything again, so the webhook is
// a convenience: whenever it cannot tell, it lets the request through.
package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/inputs"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
)

// maxLines keeps a reply readable, and within what the API server passes on.
const maxLines = 20

type checker[T client.Object] func(context.Context, manifest.Getter, T, *component.Registry) (*manifest.Checked, error)

func register(mgr ctrl.Manager, registry *component.Registry, environment manifest.Environment) error {
	// An object is often applied a moment after what it refers to, which a cache could miss.
	objects := func(namespace string) manifest.Getter {
		return inputs.NewGetter(mgr.GetAPIReader(), namespace, environment)
	}
	return errors.Join(
		ctrl.NewWebhookManagedBy(mgr, &v1alpha1.FlowDefinition{}).
			WithValidator(validator[*v1alpha1.FlowDefinition]{objects, registry, checkFlow}).Complete(),
		ctrl.NewWebhookManagedBy(mgr, &v1alpha1.ProcessorConfig{}).
			WithValidator(validator[*v1alpha1.ProcessorConfig]{objects, registry, manifest.CheckProcessorConfig}).Complete(),
		ctrl.NewWebhookManagedBy(mgr, &v1alpha1.ControllerService{}).
			WithValidator(validator[*v1alpha1.ControllerService]{objects, registry, manifest.CheckControllerService}).Complete(),
	)
}

func checkFlow(ctx context.Context, getter manifest.Getter, def *v1alpha1.FlowDefinition, registry *component.Registry) (*manifest.Checked, error) {
	compiled, err := inputs.Compile(ctx, getter, def, registry)
	if err != nil {
		return nil, err
	}
	return &manifest.Checked{Problems: compiled.Problems}, nil
}

type validator[T client.Object] struct {
	objects  func(namespace string) manifest.Getter
	registry *component.Registry
	check    checker[T]
}

func (v validator[T]) ValidateCreate(ctx context.Context, obj T) (admission.Warnings, error) {
	checked, err := v.check(ctx, v.objects(obj.GetNamespace()), obj, v.registry)
	if err != nil {
		return unchecked(err)
	}
	return verdict(checked.Problems, nil)
}

// ValidateUpdate refuses only the errors that the update brings, so that a flow
// which its inputs have broken can still be suspended, or mended a step at a time.
func (v validator[T]) ValidateUpdate(ctx context.Context, old, obj T) (admission.Warnings, error) {
	if obj.GetGeneration() == old.GetGeneration() || !obj.GetDeletionTimestamp().IsZero() {
		return nil, nil
	}
	getter := v.objects(obj.GetNamespace())
	checked, err := v.check(ctx, getter, obj, v.registry)
	if err != nil {
		return unchecked(err)
	}
	before := &manifest.Checked{}
	if checked.Problems.HasErrors() {
		if before, err = v.check(ctx, getter, old, v.registry); err != nil {
			return unchecked(err)
		}
	}
	return verdict(checked.Problems, before.Problems)
}

func (validator[T]) ValidateDelete(context.Context, T) (admission.Warnings, error) { return nil, nil }

func unchecked(err error) (admission.Warnings, error) {
	return admission.Warnings{fmt.Sprintf("Millrace could not check this yet, and will report in its status: %v", err)}, nil
}

// verdict refuses the errors that are not among known. A missing value is only a
// warning, because GitOps tools apply objects in any order.
func verdict(problems, known component.Problems) (admission.Warnings, error) {
	var warnings, refusals []string
	for _, p := range problems {
		if p.Severity == component.Error && p.Code != component.MissingValue && !slices.Contains(known, p) {
			refusals = append(refusals, p.String())
		} else {
			// The API server drops a warning that has a line break.
			warnings = append(warnings, strings.Join(strings.Fields(p.String()), " "))
		}
	}
	if len(refusals) > 0 {
		return first(warnings), errors.New(strings.Join(first(refusals), "\n"))
	}
	return first(warnings), nil
}

func first(lines []string) []string {
	if len(lines) <= maxLines {
		return lines
	}
	return append(lines[:maxLines], fmt.Sprintf("and %d more, which `millrace validate` lists", len(lines)-maxLines))
}
