// Package inputs reads what an object refers to from the cluster, compiles a flow
// from it, and remembers what was read so that a change to it can be noticed.
package inputs

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/internal/manifest"
)

// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=get;list;watch
// +kubebuilder:rbac:groups=millrace.dev,resources=processorconfigs;controllerservices,verbs=get;list;watch

// everyName stands in a reference for all the objects of its kind.
const everyName = ""

type getter struct {
	reader    client.Reader
	namespace string
	// note is called before each read, so that no later change goes unnoticed.
	note        func(manifest.Ref)
	environment manifest.Environment
}

// NewGetter reads the objects of one namespace.
func NewGetter(reader client.Reader, namespace string, environment manifest.Environment) manifest.Getter {
	return getter{reader, namespace, func(manifest.Ref) {}, environment}
}

// labelled stands in a reference for the objects that have a label. It is no valid name.
func labelled(label string) string { return label + "=true" }

// elsewhere stands in a reference for an object of the environment's namespace.
func elsewhere(namespace, name string) string { return namespace + "/" + name }

func (g getter) Environment() manifest.Environment {
	environment := g.environment
	environment.Objects = getter{reader: g.reader, namespace: environment.Namespace, note: func(ref manifest.Ref) {
		g.note(manifest.Ref{Kind: ref.Kind, Name: elsewhere(environment.Namespace, ref.Name)})
	}}
	return environment
}

func (g getter) Labelled(ctx context.Context, kind, label string) (names []string, err error) {
	g.note(manifest.Ref{Kind: kind, Name: labelled(label)})
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind + "List"))
	err = g.reader.List(ctx, &list, client.InNamespace(g.namespace), client.MatchingLabels{label: "true"})
	for i := range list.Items {
		names = append(names, list.Items[i].Name)
	}
	return names, err
}

func (g getter) ConfigMap(ctx context.Context, name string) (*corev1.ConfigMap, error) {
	return get(ctx, g, v1alpha1.KindConfigMap, name, &corev1.ConfigMap{})
}

func (g getter) Secret(ctx context.Context, name string) (*corev1.Secret, error) {
	return get(ctx, g, v1alpha1.KindSecret, name, &corev1.Secret{})
}

func (g getter) ProcessorConfig(ctx context.Context, name string) (*v1alpha1.ProcessorConfig, error) {
	return get(ctx, g, v1alpha1.KindProcessorConfig, name, &v1alpha1.ProcessorConfig{})
}

func (g getter) ControllerServices(ctx context.Context) ([]v1alpha1.ControllerService, error) {
	g.note(manifest.Ref{Kind: v1alpha1.KindControllerService, Name: everyName})
	var list v1alpha1.ControllerServiceList
	err := g.reader.List(ctx, &list, client.InNamespace(g.namespace))
	return list.Items, err
}

func get[T client.Object](ctx context.Context, g getter, kind, name string, obj T) (T, error) {
	// The client refuses to even ask for some names, with an error that looks transient.
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return obj, apierrors.NewNotFound(schema.GroupResource{Resource: kind}, name)
	}
	g.note(manifest.Ref{Kind: kind, Name: name})
	return obj, g.reader.Get(ctx, client.ObjectKey{Namespace: g.namespace, Name: name}, obj)
}
