package manifest

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
)

// A Set is what [Load] found.
type Set struct {
	// Problems holds what is wrong with the files, each with its file and line.
	Problems component.Problems
	// Environment stands for the chart's values. Load leaves it empty.
	Environment Environment

	objects map[objectKey]*loaded
	order   []objectKey
	files   []*nifiFile
}

type objectKey struct {
	namespace string
	Ref
}

type loaded struct {
	object metav1.Object
	file   string
	line   int
}

type nifiFile struct {
	path string
	data []byte
	// flow is false for a file that counts only if a FlowDefinition asks for it.
	flow bool
}

// A Flow is a FlowDefinition with the objects that it can refer to.
type Flow struct {
	Definition *v1alpha1.FlowDefinition
	Getter     Getter
}

// Flows returns the FlowDefinitions in the order read, then one for each NiFi
// file that none of them takes. A FlowDefinition whose source's ConfigMap is not
// in the set takes the NiFi file that is named as the source's key.
func (s *Set) Flows() []Flow {
	var flows []Flow
	taken := map[*nifiFile]bool{}
	for _, key := range s.order {
		definition, ok := s.objects[key].object.(*v1alpha1.FlowDefinition)
		if !ok {
			continue
		}
		scope := &scope{set: s, namespace: key.namespace}
		if source := definition.Spec.Source; source != nil && scope.find(Ref{v1alpha1.KindConfigMap, source.ConfigMapKeyRef.Name}) == nil {
			if file := s.file(source.ConfigMapKeyRef.Key, filepath.Dir(s.objects[key].file)); file != nil {
				scope.source, taken[file] = file.configMap(source.ConfigMapKeyRef), true
			}
		}
		flows = append(flows, Flow{definition, scope})
	}
	for _, file := range s.files {
		if file.flow && !taken[file] {
			source := &v1alpha1.Source{ConfigMapKeyRef: v1alpha1.KeyRef{Key: filepath.Base(file.path)}}
			flows = append(flows, Flow{
				&v1alpha1.FlowDefinition{
					ObjectMeta: metav1.ObjectMeta{Name: FlowName(file.path)},
					Spec:       v1alpha1.FlowDefinitionSpec{Source: source},
				},
				&scope{set: s, source: file.configMap(source.ConfigMapKeyRef)},
			})
		}
	}
	return flows
}

// file returns the NiFi file with a base name, preferring the one in dir.
func (s *Set) file(name, dir string) (found *nifiFile) {
	for _, file := range s.files {
		if filepath.Base(file.path) == name && (found == nil || filepath.Dir(file.path) == dir) {
			found = file
		}
	}
	return found
}

func (f *nifiFile) configMap(ref v1alpha1.KeyRef) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: ref.Name}, BinaryData: map[string][]byte{ref.Key: f.data}}
}

// FlowName returns a valid name for the FlowDefinition of the NiFi file at path.
func FlowName(path string) string {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(displayName(path))), ".gz")
	name = strings.TrimSuffix(name, filepath.Ext(name))
	name = strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(name, "-"), "-")
	if name == "" || name[0] <= '9' {
		name = "flow-" + name
	}
	return strings.TrimRight(name[:min(len(name), v1alpha1.MaxFlowName)], "-")
}

// Objects returns the set's objects of one type, in the order read.
func Objects[T metav1.Object](s *Set) []T {
	var objects []T
	for _, key := range s.order {
		if object, ok := s.objects[key].object.(T); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// In returns the objects that one in a namespace can refer to. An object that
// names no namespace goes wherever it is applied, so all can refer to it. It
// can itself refer to its like, and to those in "default".
func (s *Set) In(namespace string) Getter { return &scope{set: s, namespace: namespace} }

type scope struct {
	set       *Set
	namespace string
	// source stands in for the ConfigMap of a NiFi file.
	source *corev1.ConfigMap
}

func (s *scope) find(ref Ref) metav1.Object {
	for _, namespace := range []string{cmp.Or(s.namespace, metav1.NamespaceDefault), ""} {
		if found := s.set.objects[objectKey{namespace, ref}]; found != nil {
			return found.object
		}
	}
	return nil
}

func find[T any](s *scope, kind, name string) (T, error) {
	object, ok := s.find(Ref{kind, name}).(T)
	if !ok {
		return object, apierrors.NewNotFound(schema.GroupResource{Resource: kind}, name)
	}
	return object, nil
}

func (s *scope) ConfigMap(_ context.Context, name string) (*corev1.ConfigMap, error) {
	if s.source != nil && s.source.Name == name {
		return s.source, nil
	}
	return find[*corev1.ConfigMap](s, v1alpha1.KindConfigMap, name)
}

func (s *scope) Secret(_ context.Context, name string) (*corev1.Secret, error) {
	return find[*corev1.Secret](s, v1alpha1.KindSecret, name)
}

func (s *scope) ProcessorConfig(_ context.Context, name string) (*v1alpha1.ProcessorConfig, error) {
	return find[*v1alpha1.ProcessorConfig](s, v1alpha1.KindProcessorConfig, name)
}

func (s *scope) ControllerServices(context.Context) ([]v1alpha1.ControllerService, error) {
	var services []v1alpha1.ControllerService
	for _, service := range Objects[*v1alpha1.ControllerService](s.set) {
		if s.find(Ref{v1alpha1.KindControllerService, service.Name}) == service {
			services = append(services, *service)
		}
	}
	return services, nil
}

func (s *scope) Labelled(_ context.Context, kind, label string) (names []string, _ error) {
	for _, key := range s.set.order {
		if object := s.set.objects[key].object; key.Kind == kind && s.find(key.Ref) == object && object.GetLabels()[label] == "true" {
			names = append(names, key.Name)
		}
	}
	return names, nil
}

func (s *scope) Environment() Environment { return s.set.Environment }
