package manifest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/nifi"
	"millrace.dev/millrace/runtime/suggest"
)

// MaxFileBytes limits each file that [Load] reads.
const MaxFileBytes = nifi.MaxSize

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Load reads manifests and NiFi files. A path is a file, a folder, whose own
// files are read in order of name, or [Stdin]. Objects of other kinds are passed
// over, and so are a folder's files that are neither manifests nor flows.
// Whatever goes wrong is in [Set.Problems].
func Load(paths []string, stdin io.Reader) *Set {
	s := &Set{objects: map[objectKey]*loaded{}}
	seen := map[string]bool{}
	load := func(path string, named bool) {
		if clean := filepath.Clean(path); !seen[clean] {
			seen[clean] = true
			s.loadFile(path, stdin, named)
		}
	}
	for _, path := range paths {
		entries, err := os.ReadDir(path)
		if path == Stdin || err != nil {
			load(path, true)
			continue
		}
		for _, entry := range entries {
			name := strings.TrimSuffix(strings.ToLower(entry.Name()), ".gz")
			if !entry.IsDir() && !strings.HasPrefix(name, ".") && slices.Contains([]string{".yaml", ".yml", ".json", ".xml"}, filepath.Ext(name)) {
				load(filepath.Join(path, entry.Name()), false)
			}
		}
	}
	return s
}

// ReadFile reads a file, or stdin if path is [Stdin], of up to [MaxFileBytes].
func ReadFile(path string, stdin io.Reader) ([]byte, error) {
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		stdin = file
	}
	data, err := io.ReadAll(io.LimitReader(stdin, MaxFileBytes+1))
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB; split it", displayName(path), MaxFileBytes>>20)
	}
	return data, err
}

func displayName(path string) string {
	if path == Stdin {
		return "stdin"
	}
	return path
}

func (s *Set) malformed(format string, args ...any) {
	s.Problems = append(s.Problems, place{}.problem(component.Malformed, format, args...))
}

// loadFile takes a file that the user named, or one that was found in a folder.
func (s *Set) loadFile(path string, stdin io.Reader, named bool) {
	data, err := ReadFile(path, stdin)
	if err != nil {
		s.malformed("%v", err)
		return
	}
	d := &decoder{file: displayName(path)}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		s.malformed("%s: %v", d.file, err)
		return
	}
	if !holdsManifests(text) {
		s.files = append(s.files, &nifiFile{path: d.file, data: data, flow: named || looksLikeFlow(text)})
		return
	}

	nodes, err := documents(text)
	for _, n := range nodes {
		if !d.bounded(n, 0) {
			d.tooManyAliases(n)
			break
		}
		s.loadDocument(d, n, named)
	}
	s.Problems = append(s.Problems, d.problems...)
	if err != nil {
		s.malformed("%s is not valid YAML: %v", d.file, err)
	}
}

const gzipMagic = "\x1f\x8b"

// holdsManifests tells manifests from NiFi's files, which are gzip, XML, or JSON
// with no kind. Damaged JSON goes to the reader that its words suggest.
func holdsManifests(text []byte) bool {
	text = bytes.TrimSpace(text)
	switch {
	case bytes.HasPrefix(text, []byte(gzipMagic)), bytes.HasPrefix(text, []byte("<")), bytes.HasPrefix(text, []byte("[")):
		return false
	case !bytes.HasPrefix(text, []byte("{")):
		return true
	case !containsAny(text, "apiVersion", `"kind"`):
		return false
	}
	var head metav1.TypeMeta
	if err := json.NewDecoder(bytes.NewReader(text)).Decode(&head); err != nil {
		return containsAny(text, "apiVersion")
	}
	return head != metav1.TypeMeta{}
}

// looksLikeFlow tells NiFi's files from the sample data that may lie beside them.
func looksLikeFlow(text []byte) bool {
	if unzipped, err := gzip.NewReader(bytes.NewReader(text)); err == nil {
		text, _ = io.ReadAll(io.LimitReader(unzipped, MaxFileBytes))
	}
	return containsAny(text, `"flowContents"`, `"rootGroup"`, `"processGroups"`, "<snippet>", "<rootGroup>")
}

func containsAny(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

func (s *Set) loadDocument(d *decoder, n *yaml.Node, named bool) {
	kind, apiVersion := field(n, "kind").Value, field(n, "apiVersion").Value
	items := field(n, "items")
	switch {
	case shape(n) == nothing:
	case kind == "":
		// A folder may also hold Helm's values, or Kustomize's settings.
		if named || field(n, "metadata").Kind != 0 {
			d.malformed(n, "this is neither a manifest, which has apiVersion and kind, nor a NiFi file, which is JSON or XML")
		}
	case strings.HasSuffix(kind, "List") && items.Kind == yaml.SequenceNode:
		for _, item := range items.Content {
			s.loadDocument(d, target(item), true)
		}
	default:
		if object := newObject(d, n, kind, apiVersion); object != nil {
			d.decode(n, reflect.ValueOf(object).Elem(), "")
			s.add(d, n, kind, object)
		}
	}
}

// newObject returns an empty object of a kind that matters to flows, or nil.
func newObject(d *decoder, n *yaml.Node, kind, apiVersion string) metav1.Object {
	var object metav1.Object
	want := v1alpha1.GroupVersion.String()
	switch kind {
	case v1alpha1.KindFlowDefinition:
		object = &v1alpha1.FlowDefinition{}
	case v1alpha1.KindProcessorConfig:
		object = &v1alpha1.ProcessorConfig{}
	case v1alpha1.KindControllerService:
		object = &v1alpha1.ControllerService{}
	case v1alpha1.KindConfigMap:
		object, want = &corev1.ConfigMap{}, "v1"
	case v1alpha1.KindSecret:
		object, want = &corev1.Secret{}, "v1"
	}
	group, _, grouped := strings.Cut(apiVersion, "/")
	ours := suggest.Hint(group, []string{v1alpha1.GroupVersion.Group}) != ""
	switch {
	case object == nil && group == v1alpha1.GroupVersion.Group:
		kinds := []string{v1alpha1.KindFlowDefinition, v1alpha1.KindProcessorConfig, v1alpha1.KindControllerService}
		d.malformed(field(n, "kind"), "%s has no kind %q%s", group, kind,
			cmp.Or(suggest.Hint(kind, kinds), "; its kinds are "+strings.Join(kinds, ", ")))
	case object == nil || apiVersion == want:
	case grouped && !ours:
		return nil // Another project's kind of the same name.
	default:
		d.malformed(n, "a %s needs apiVersion: %s", kind, want)
	}
	return object
}

func (s *Set) add(d *decoder, n *yaml.Node, kind string, object metav1.Object) {
	if object.GetName() == "" {
		d.report(component.Error, component.Invalid, n, "metadata.name is required")
		return
	}
	if secret, ok := object.(*corev1.Secret); ok {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		for key, text := range secret.StringData {
			secret.Data[key] = []byte(text)
		}
	}
	key := objectKey{object.GetNamespace(), Ref{kind, object.GetName()}}
	if first := s.objects[key]; first != nil {
		d.report(component.Warning, component.Invalid, n, "%v replaces the one at %s:%d", key.Ref, first.file, first.line)
	} else {
		s.order = append(s.order, key)
	}
	s.objects[key] = &loaded{object, d.file, n.Line}
}
