// Package importer writes the manifests for a NiFi file.
//
// The compiler exports the file without its sensitive values. This package
// words that export as a FlowDefinition, points each sensitive value at a key
// of one Secret, and then validates what it wrote, to list what is left to do.
// The Secret itself is never written, because the output is meant for Git.
package importer

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// Options says how to import a file.
type Options struct {
	// Name is the FlowDefinition's.
	Name string
	// Group selects one process group. "" is all.
	Group string
	// Native writes the flow as YAML processors, and leaves the file behind.
	Native bool
}

// A Result is an imported flow.
type Result struct {
	// Notes lists what the user has to supply or fix, as lines of text.
	Notes []string

	definition *v1alpha1.FlowDefinition
	// source is the content of the ConfigMap's entry, if there is one.
	source []byte
	// secretKeys are the keys that the Secret has to have.
	secretKeys []string
	// header is a comment on what the FlowDefinition leaves out, which has to
	// outlast the notes because validation can no longer see it.
	header []byte
}

// maxApplied is the most that plain `kubectl apply` takes, since it keeps the
// object's JSON in an annotation. It leaves room for overlays to add some.
const maxApplied = 240 << 10

// Import imports a NiFi file. It fails only if the file cannot be read as a
// flow or cannot be stored; a flow that cannot run yet gets notes.
func Import(ctx context.Context, file []byte, options Options, registry *component.Registry) (*Result, error) {
	export, err := flow.NewExport(file, options.Group, options.Native, registry)
	if err != nil {
		return nil, err
	}
	r := &Result{definition: &v1alpha1.FlowDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindFlowDefinition},
		ObjectMeta: metav1.ObjectMeta{Name: options.Name},
		Spec:       specOf(export.Spec),
	}}
	if !options.Native {
		if err := r.store(export.Spec.Source, options.Group); err != nil {
			return nil, err
		}
	}
	r.referToSecret(export.Secrets)
	return r, r.writeNotes(ctx, export, registry)
}

// store makes file the flow's source, gzipped if it is large or is not text.
func (r *Result) store(file []byte, group string) error {
	extension := ".json"
	if bytes.HasPrefix(bytes.TrimLeft(file, "\ufeff \t\r\n"), []byte("<")) {
		extension = ".xml"
	}
	if zipped := bytes.HasPrefix(file, []byte("\x1f\x8b")); zipped {
		extension += ".gz"
	} else if !utf8.Valid(file) || appliedSize(string(file)) > maxApplied {
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
		// Writing to memory cannot fail.
		_, _ = w.Write(file)
		_ = w.Close()
		file, extension = packed.Bytes(), extension+".gz"
	}
	if len(file) > corev1.MaxSecretSize {
		return fmt.Errorf("the flow takes %d bytes gzipped, and a ConfigMap holds %d; export its process groups one by one, "+
			"or use --native with --process-group", len(file), corev1.MaxSecretSize)
	}
	r.source = file
	r.definition.Spec.Source = &v1alpha1.Source{
		ConfigMapKeyRef: v1alpha1.KeyRef{Name: r.definition.Name + "-flow", Key: r.definition.Name + extension},
		ProcessGroup:    group,
	}
	return nil
}

func appliedSize(object any) int {
	data, _ := json.Marshal(object) // Strings and API types always encode.
	return len(data)
}

func (r *Result) objects() []any {
	if r.source == nil {
		return []any{r.definition}
	}
	ref := r.definition.Spec.Source.ConfigMapKeyRef
	configMap := &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: v1alpha1.KindConfigMap},
		ObjectMeta: metav1.ObjectMeta{Name: ref.Name},
	}
	if utf8.Valid(r.source) {
		configMap.Data = map[string]string{ref.Key: string(r.source)}
	} else {
		configMap.BinaryData = map[string][]byte{ref.Key: r.source}
	}
	return []any{r.definition, configMap}
}

// Manifests returns the FlowDefinition and its ConfigMap as one YAML stream.
func (r *Result) Manifests() ([]byte, error) {
	data, err := manifest.Encode(r.objects()...)
	return slices.Concat(r.header, data), err
}
