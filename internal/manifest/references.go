package manifest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/suggest"
)

// A Getter reads the objects of one namespace. For one that does not exist, it
// returns an error that [apierrors.IsNotFound] recognises. Any other error is
// taken to be transient. What it returns is not modified.
type Getter interface {
	ConfigMap(ctx context.Context, name string) (*corev1.ConfigMap, error)
	Secret(ctx context.Context, name string) (*corev1.Secret, error)
	ProcessorConfig(ctx context.Context, name string) (*v1alpha1.ProcessorConfig, error)
	ControllerServices(ctx context.Context) ([]v1alpha1.ControllerService, error)
	// Labelled names the Secrets or the ConfigMaps that have a label set to "true".
	Labelled(ctx context.Context, kind, label string) ([]string, error)
	Environment() Environment
}

// A Ref names an object in the Getter's namespace.
type Ref struct{ Kind, Name string }

// String returns the kind and the quoted name.
func (r Ref) String() string { return fmt.Sprintf("%s %q", r.Kind, r.Name) }

// A reader reads each object once, so that a flow never mixes two versions of
// a Secret. After a transient error, which it keeps, it finds nothing more.
type reader struct {
	ctx     context.Context
	getter  Getter
	data    map[Ref]map[string][]byte
	configs map[string]*v1alpha1.ProcessorConfig
	err     error
}

func newReader(ctx context.Context, getter Getter) *reader {
	return &reader{
		ctx: ctx, getter: getter,
		data: map[Ref]map[string][]byte{}, configs: map[string]*v1alpha1.ProcessorConfig{},
	}
}

func read[T any](r *reader, ref Ref, get func(context.Context, string) (*T, error)) *T {
	if r.err != nil {
		return nil
	}
	object, err := get(r.ctx, ref.Name)
	if err == nil {
		return object
	}
	if !apierrors.IsNotFound(err) {
		r.err = fmt.Errorf("read %v: %w", ref, err)
	}
	return nil
}

// entries returns the data of a Secret or ConfigMap, or nil if it does not exist.
func (r *reader) entries(ref Ref) map[string][]byte {
	entries, known := r.data[ref]
	if known {
		return entries
	}
	if ref.Kind == v1alpha1.KindSecret {
		if secret := read(r, ref, r.getter.Secret); secret != nil {
			entries = map[string][]byte{}
			maps.Copy(entries, secret.Data)
		}
	} else if configMap := read(r, ref, r.getter.ConfigMap); configMap != nil {
		entries = map[string][]byte{}
		maps.Copy(entries, configMap.BinaryData)
		for key, text := range configMap.Data {
			entries[key] = []byte(text)
		}
	}
	r.data[ref] = entries
	return entries
}

func (r *reader) processorConfig(name string) *v1alpha1.ProcessorConfig {
	config, known := r.configs[name]
	if !known {
		config = read(r, Ref{v1alpha1.KindProcessorConfig, name}, r.getter.ProcessorConfig)
		r.configs[name] = config
	}
	return config
}

// A resolver follows the references of one object, and notes what they took.
type resolver struct {
	*reader
	filesDir string
	refs     map[Ref]bool
	files    map[string][]byte
	problems component.Problems
	hints    suggest.Budget
}

func (r *reader) resolver(filesDir string) *resolver {
	return &resolver{reader: r, filesDir: filesDir, refs: map[Ref]bool{}, files: map[string][]byte{}}
}

// A place is where a reference stands, as a problem with it would say.
type place struct{ component, class, property string }

func (at place) problem(code component.Code, format string, args ...any) component.Problem {
	return component.Problem{
		Severity: component.Error, Code: code,
		Component: at.component, Type: at.class, Property: at.property,
		Message: fmt.Sprintf(format, args...),
	}
}

func (r *resolver) report(at place, code component.Code, format string, args ...any) {
	r.problems = append(r.problems, at.problem(code, format, args...))
}

// entry returns one entry of a Secret or ConfigMap, or reports that it is missing.
func (r *resolver) entry(at place, ref Ref, key string) ([]byte, bool) {
	r.refs[ref] = true
	entries := r.entries(ref)
	data, ok := entries[key]
	if entries == nil {
		r.report(at, component.MissingValue, "needs %v, which was not found; create it with the key %q", ref, key)
	} else if !ok {
		hint := cmp.Or(r.hints.Hint(key, func() []string { return sortedKeys(entries) }), "; add it")
		r.report(at, component.MissingValue, "needs the key %q, which %v does not have%s", key, ref, hint)
	}
	return data, ok
}

func (r *resolver) value(at place, from v1alpha1.ValueRef) component.Value {
	ref := Ref{from.Kind, from.Name}
	sensitive := from.Kind == v1alpha1.KindSecret && !from.AsFile
	data, ok := r.entry(at, ref, from.Key)
	switch {
	case !ok:
	case from.AsFile:
		name := fileName(from)
		r.files[name] = data
		return component.Value{Text: filepath.Join(r.filesDir, name)}
	case utf8.Valid(data):
		return component.Value{Text: string(data), Sensitive: sensitive}
	default:
		r.report(at, component.Invalid, "the key %q of %v is not UTF-8 text; set asFile to pass it as a file", from.Key, ref)
	}
	return component.Value{Unknown: true, Sensitive: sensitive}
}

// fileName is a valid key of a Secret that keeps the entry's extension. No
// object's name holds an underscore, so different entries get different names.
func fileName(from v1alpha1.ValueRef) string {
	name := strings.ToLower(from.Kind) + "_" + from.Name + "_" + from.Key
	// The parts may come from a file that no API server has checked.
	if !validKey(name) {
		return fmt.Sprintf("%x%.16s", sha256.Sum256([]byte(name)), filepath.Ext(filepath.Base(from.Key)))
	}
	return name
}

func validKey(name string) bool { return len(validation.IsConfigMapKey(name)) == 0 }

func (r *resolver) layer(at place, set v1alpha1.PropertySet) flow.Layer {
	layer := flow.Layer{Properties: set.Properties, Unset: set.Unset, Resolved: component.Properties{}}
	for _, at.property = range sortedKeys(set.PropertyRefs) {
		layer.Resolved[at.property] = r.value(at, set.PropertyRefs[at.property])
	}
	return layer
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func sortedRefs(refs map[Ref]bool) []Ref {
	return slices.SortedFunc(maps.Keys(refs), func(a, b Ref) int {
		return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
	})
}
