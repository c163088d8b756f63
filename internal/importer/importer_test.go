package importer_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"millrace.dev/millrace/internal/importer"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
)

var registry = component.NewRegistry(
	&component.Definition{
		Type: "test.Call", Input: component.InputAllowed,
		Properties: []component.Property{
			{Name: "URL", Aliases: []string{"url"}, Expressions: component.FlowFileAttributes},
			{Name: "Mode", Default: "fast", Choices: component.OneOf("fast", "safe")},
			{Name: "Token", Sensitive: true},
			{Name: "Pool", Service: component.Interface[fmt.Stringer]()},
		},
		Relationships: []component.Relationship{{Name: "success"}, {Name: "failure", Optional: true}},
	},
	&component.Definition{
		Type:       "test.Pool",
		Properties: []component.Property{{Name: "Password", Required: true, Sensitive: true}},
		Provides:   component.Interfaces[fmt.Stringer](),
		NewService: func(*component.Config) (any, error) { return nil, nil },
	},
)

func imported(t *testing.T, file []byte, options importer.Options) (written []byte, notes string) {
	t.Helper()
	options.Name = "orders"
	result, err := importer.Import(t.Context(), file, options, registry)
	if err != nil {
		t.Fatal(err)
	}
	if written, err = result.Manifests(); err != nil {
		t.Fatal(err)
	}
	return written, strings.Join(result.Notes, "\n")
}

func compile(t *testing.T, text []byte, group string, parameters map[string]string) (string, component.Problems) {
	t.Helper()
	set := manifest.Load([]string{manifest.Stdin}, bytes.NewReader(text))
	if len(set.Problems) > 0 {
		t.Fatal(set.Problems)
	}
	f := set.Flows()[0]
	if group != "" {
		f.Definition.Spec.Source.ProcessGroup = group
	}
	resolution, err := manifest.Resolve(t.Context(), f.Getter, f.Definition, manifest.Options{Parameters: parameters})
	if err != nil {
		t.Fatal(err)
	}
	compiled := resolution.Compile(registry)
	var plan strings.Builder
	if err := compiled.Plan.Describe(&plan); err != nil {
		t.Fatal(err)
	}
	return plan.String(), compiled.Problems
}

func tangled(t testing.TB) []byte {
	t.Helper()
	file, err := os.ReadFile("testdata/tangled.json")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestSamePlanAndNoSecrets(t *testing.T) {
	for _, options := range []importer.Options{{}, {Native: true}, {Group: "EU"}, {Group: "EU", Native: true}} {
		t.Run(fmt.Sprintf("%+v", options), func(t *testing.T) {
			written, notes := imported(t, tangled(t), options)
			if all := string(written) + notes; strings.Contains(all, "hunter2") {
				t.Errorf("a sensitive value is in:\n%s", all)
			}
			// Parameters still reach what they reached.
			for _, parameters := range []map[string]string{nil, {"Mode": "safe", "Extra": "x"}} {
				want, _ := compile(t, tangled(t), options.Group, parameters)
				got, _ := compile(t, written, "", parameters)
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("with %v: %s in\n%s", parameters, diff, written)
				}
			}
		})
	}
}

func TestFollowingTheNotesMakesItRun(t *testing.T) {
	for _, native := range []bool{false, true} {
		written, notes := imported(t, tangled(t), importer.Options{Native: native})
		if !strings.Contains(notes, "kubectl create secret generic orders-secrets") || !strings.Contains(notes, `"Warehouse"`) {
			t.Fatal(notes)
		}
		written = append(written, `---
{apiVersion: millrace.dev/v1alpha1, kind: ControllerService, metadata: {name: w}, spec: {displayName: Warehouse, type: Pool, properties: {Password: p}}}
---
apiVersion: v1
kind: Secret
metadata: {name: orders-secrets}
stringData:
`...)
		for _, after := range strings.Split(notes, "--from-literal=")[1:] {
			key, _, _ := strings.Cut(after, "=")
			written = fmt.Appendf(written, "  %s: x\n", key)
		}
		if _, problems := compile(t, written, "", nil); problems.HasErrors() {
			t.Errorf("native %v: %v", native, problems.Err())
		}
	}
}

func TestNativeSaysWhatItLeavesOut(t *testing.T) {
	file := bytes.Replace(tangled(t), []byte(`"name": "EU",`), []byte(`"name": "EU", "flowFileConcurrency": "SINGLE_FLOWFILE_PER_NODE",`), 1)
	written, notes := imported(t, file, importer.Options{Native: true})
	for _, text := range []string{string(written), notes} {
		if !strings.Contains(text, "Left out") || !strings.Contains(text, "SINGLE_FLOWFILE_PER_NODE is not supported") {
			t.Error(text)
		}
	}
}

func TestLargeFileFitsPlainApply(t *testing.T) {
	file := fmt.Appendf(nil, `{"flowContents": {"comments": %q, "processors": []}}`, strings.Repeat("<p>\n", 60_000))
	written, _ := imported(t, file, importer.Options{})
	_, configMap, _ := bytes.Cut(written, []byte("---\n"))
	applied, err := yaml.YAMLToJSON(configMap)
	if err != nil || len(applied) > 256<<10 || !bytes.Contains(applied, []byte(`"binaryData":{"orders.json.gz"`)) {
		t.Fatalf("%v: %.200s", err, applied)
	}
	if _, problems := compile(t, written, "", nil); problems.HasErrors() {
		t.Error(problems)
	}
}

func FuzzImport(f *testing.F) {
	f.Add(tangled(f), true)
	f.Add(tangled(f), false)
	f.Fuzz(func(t *testing.T, file []byte, native bool) {
		result, err := importer.Import(t.Context(), file, importer.Options{Name: "orders", Native: native}, registry)
		if err != nil {
			return
		}
		if _, err := result.Base(); err != nil {
			t.Error(err)
		}
	})
}
