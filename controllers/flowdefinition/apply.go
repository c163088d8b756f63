package flowdefinition

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/controllers/workload"
)

const (
	fieldOwner = client.FieldOwner("millrace")
	// appliedAnnotation identifies what was last applied. Comparing with the live
	// object alone would miss a field that is no longer wanted.
	appliedAnnotation = "millrace.dev/applied"
)

// child is a pointer to one of the API types that a flow owns.
type child[T any] interface {
	*T
	client.Object
}

// A takenError says that someone else's object has a name that the flow needs.
type takenError struct{ kind, name string }

func (e takenError) Error() string {
	return fmt.Sprintf("%s %s already exists and does not belong to this flow; remove it, or give the flow another name", e.kind, e.name)
}

func kindOf(obj client.Object) string {
	return cmp.Or(obj.GetObjectKind().GroupVersionKind().Kind, reflect.TypeOf(obj).Elem().Name())
}

// find reads one of the flow's objects. It takes over one that an earlier flow of
// the same name left, and fails with a [takenError] on anyone else's.
func (p *pass) find(ctx context.Context, name string, obj client.Object) (found bool, err error) {
	key := client.ObjectKey{Namespace: p.def.Namespace, Name: name}
	switch obj.(type) {
	case *corev1.ConfigMap, *corev1.Secret, *unstructured.Unstructured:
		err = p.live.Get(ctx, key, obj)
	default:
		// The cache holds only labelled objects, so it cannot tell that a name is free.
		if err = p.cache.Get(ctx, key, obj); apierrors.IsNotFound(err) {
			err = p.live.Get(ctx, key, obj)
		}
	}
	switch {
	case apierrors.IsNotFound(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("read %s %s: %w", kindOf(obj), name, err)
	case !workload.BelongsTo(obj, p.def):
		return false, takenError{kindOf(obj), name}
	case metav1.IsControlledBy(obj, p.def) || !obj.GetDeletionTimestamp().IsZero():
		return true, nil
	}
	patch := client.MergeFromWithOptions(obj.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	obj.SetOwnerReferences([]metav1.OwnerReference{workload.Owner(p.def)})
	if err := p.client.Patch(ctx, obj, patch, fieldOwner); err != nil {
		return false, fmt.Errorf("take over %s %s: %w", kindOf(obj), name, err)
	}
	return true, nil
}

// ensure creates an immutable object unless it exists, and returns it as stored.
func ensure[T any, P child[T]](ctx context.Context, p *pass, want P) (P, error) {
	existing := P(new(T))
	if found, err := p.find(ctx, want.GetName(), existing); found || err != nil {
		return existing, err
	}
	if err := p.client.Create(ctx, want, fieldOwner); err != nil {
		return nil, fmt.Errorf("create %s %s: %w", kindOf(want), want.GetName(), err)
	}
	return want, nil
}

// apply writes an object by server-side apply, unless that would change nothing,
// and returns it as stored.
func apply[T any, P child[T]](ctx context.Context, p *pass, want P) (P, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(want)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	u := &unstructured.Unstructured{Object: fields}
	if err := unstructured.SetNestedField(fields, workload.Hash(want), "metadata", "annotations", appliedAnnotation); err != nil {
		return nil, err
	}

	existing := P(new(T))
	existing.GetObjectKind().SetGroupVersionKind(want.GetObjectKind().GroupVersionKind())
	if found, err := p.find(ctx, want.GetName(), existing); err != nil {
		return nil, err
	} else if found {
		have, err := runtime.DefaultUnstructuredConverter.ToUnstructured(existing)
		if err != nil || covers(have, fields) {
			return existing, err
		}
	}

	kind, err := p.client.GroupVersionKindFor(want)
	if err != nil {
		return nil, err
	}
	u.SetGroupVersionKind(kind)
	if err := p.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(u), fieldOwner, client.ForceOwnership); err != nil {
		return nil, fmt.Errorf("apply %s %s: %w", kind.Kind, want.GetName(), err)
	}
	applied := P(new(T))
	return applied, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, applied)
}

// applyIf applies an object that is wanted, and discards one that is not.
func applyIf[T any, P child[T]](ctx context.Context, p *pass, wanted bool, obj P) error {
	if !wanted {
		return p.discard(ctx, p.cache, obj.GetName(), P(new(T)))
	}
	_, err := apply(ctx, p, obj)
	return err
}

// discard deletes the flow's object of a name. Someone else may use a name that the flow does not need.
func (p *pass) discard(ctx context.Context, from client.Reader, name string, obj client.Object) error {
	if err := from.Get(ctx, client.ObjectKey{Namespace: p.def.Namespace, Name: name}, obj); err != nil || !workload.BelongsTo(obj, p.def) {
		return client.IgnoreNotFound(err)
	}
	return p.remove(ctx, obj)
}

// covers reports whether have says all that want does. It may say more, as the
// API server's defaults and other controllers make it do.
func covers(have, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		have, _ := have.(map[string]any)
		for key, value := range want {
			if !covers(have[key], value) {
				return false
			}
		}
		return true
	case []any:
		have, _ := have.([]any)
		return !slices.ContainsFunc(want, func(w any) bool {
			return !slices.ContainsFunc(have, func(h any) bool { return covers(h, w) })
		})
	}
	return have == want
}

// remove deletes the very object that was read, and not a successor of its name.
func (p *pass) remove(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	opts = append([]client.DeleteOption{client.Preconditions{UID: new(obj.GetUID())}}, opts...)
	if err := p.client.Delete(ctx, obj, opts...); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("delete %s: %w", obj.GetName(), err)
	}
	return nil
}
