package inputs

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/internal/manifest"
)

// A Tracker knows what each object of one controller read, or looked for in
// vain, when it was last reconciled. It need not outlive the process, since every
// object is reconciled at start. The zero value is ready to use.
type Tracker struct {
	// Environment is that of each Getter.
	Environment manifest.Environment

	mu sync.Mutex
	// reads maps a namespace, and then a reader's name, to what it read.
	reads map[string]map[string]sets.Set[manifest.Ref]
}

// Getter reads on behalf of an object, and replaces what it had read before.
func (t *Tracker) Getter(reader client.Reader, key client.ObjectKey) manifest.Getter {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.reads == nil {
		t.reads = map[string]map[string]sets.Set[manifest.Ref]{}
	}
	if t.reads[key.Namespace] == nil {
		t.reads[key.Namespace] = map[string]sets.Set[manifest.Ref]{}
	}
	refs := sets.New[manifest.Ref]()
	t.reads[key.Namespace][key.Name] = refs
	return getter{reader, key.Namespace, func(ref manifest.Ref) {
		t.mu.Lock()
		defer t.mu.Unlock()
		refs.Insert(ref)
	}, t.Environment}
}

// Forget drops an object that is gone.
func (t *Tracker) Forget(key client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.reads[key.Namespace], key.Name)
	if len(t.reads[key.Namespace]) == 0 {
		delete(t.reads, key.Namespace)
	}
}

// Watch makes a controller reconcile the readers of whatever changes. Secrets and
// ConfigMaps are watched by their metadata alone.
func (t *Tracker) Watch(b *builder.Builder) *builder.Builder {
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return b.
		WatchesMetadata(&corev1.ConfigMap{}, t.readersOf(v1alpha1.KindConfigMap)).
		WatchesMetadata(&corev1.Secret{}, t.readersOf(v1alpha1.KindSecret)).
		Watches(&v1alpha1.ProcessorConfig{}, t.readersOf(v1alpha1.KindProcessorConfig), specChanged).
		Watches(&v1alpha1.ControllerService{}, t.readersOf(v1alpha1.KindControllerService), specChanged)
}

func (t *Tracker) readersOf(kind string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) (requests []reconcile.Request) {
		t.mu.Lock()
		defer t.mu.Unlock()
		// An update comes here twice, with the old labels and with the new.
		refs := []manifest.Ref{{Kind: kind, Name: obj.GetName()}, {Kind: kind, Name: everyName}}
		for label := range obj.GetLabels() {
			refs = append(refs, manifest.Ref{Kind: kind, Name: labelled(label)})
		}
		requests = t.readersIn(obj.GetNamespace(), refs...)
		if obj.GetNamespace() == t.Environment.Namespace {
			for namespace := range t.reads {
				requests = append(requests, t.readersIn(namespace, manifest.Ref{Kind: kind, Name: elsewhere(obj.GetNamespace(), obj.GetName())})...)
			}
		}
		return requests
	})
}

func (t *Tracker) readersIn(namespace string, refs ...manifest.Ref) (requests []reconcile.Request) {
	for name, read := range t.reads[namespace] {
		if read.HasAny(refs...) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}})
		}
	}
	return requests
}
