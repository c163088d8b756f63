package manifest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/internal/seeded"
	"millrace.dev/millrace/runtime/component"
)

const head = "apiVersion: millrace.dev/v1alpha1\nkind: FlowDefinition\nmetadata: {name: orders}\nspec:\n"

// minimal ends on line 5.
const minimal = head + "  processors: {Log: {type: LogAttribute}}\n"

func load(text string) *manifest.Set {
	return manifest.Load([]string{manifest.Stdin}, strings.NewReader(text))
}

func mustLoad(t *testing.T, text string) *manifest.Set {
	t.Helper()
	set := load(text)
	expect(t, set.Problems)
	return set
}

// expect checks that each problem holds the corresponding text.
func expect(t *testing.T, problems component.Problems, want ...string) {
	t.Helper()
	if len(problems) != len(want) {
		t.Fatalf("got problems %q, want %q", problems, want)
	}
	for i, p := range problems {
		if got := fmt.Sprintf("%s %s: %v", p.Severity, p.Code, p); !strings.Contains(got, want[i]) {
			t.Errorf("got problem %q, want %q", got, want[i])
		}
		if strings.Contains(p.Message, "hunter2") {
			t.Errorf("a value is shown in %q", p.Message)
		}
	}
}

func TestMistakes(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
	for _, test := range []struct{ text, want string }{
		{minimal + "  parameters:\n    Batch Size: 500", `stdin:7: spec.parameters["Batch Size"] is read as a number, and has to be a string; quote it`},
		{minimal + "  parameters: {Mode: 0644}", "a number"},
		{minimal + "  parameters: {Country: NO}", "spec.parameters.Country is read as a boolean, and has to be a string; quote it"},
		{minimal + "  parameters: {On: x}", "the key spec.parameters.On is read as a boolean"},
		{minimal + "  parameters: {1.10: x}", "is read as a number, which changes it"},
		{minimal + "  parameters:\n    Body: {\"a\": 1}", "is read as a map, and has to be a string; quote it"},
		{minimal + "  parameters:\n    URL: #{Base}/x", "warning invalid: stdin:7: spec.parameters.URL has no value"},
		{minimal + "  parameters:\n    a: x\n    a: z", "stdin:8: spec.parameters.a is already set on line 7"},
		{minimal + "  replica: 2", `stdin:6: spec.replica is not a known field; did you mean "replicas"?`},
		{minimal + "  replicas: '2'", "has to be a number, and is a string"},
		{minimal + "  replicas: 1.5", "has to be a whole number"},
		{minimal + "  replicas: 9999999999", "has to be a whole number"},
		{minimal + "  replicas: -1", "error invalid: stdin:6: spec.replicas cannot be negative"},
		{minimal + "  storage: {size: 10 GB}", "spec.storage.size is not a valid quantity"},
		{minimal + "  connections: {c: {relationships: success}}", "has to be a list; put it in [brackets]"},
		{minimal + "  connections: {c: {relationships: [true]}}", "relationships[0] is read as a boolean"},
		{minimal + "  connections: {c: {loadBalance: roundrobin}}", "has to be one of None, RoundRobin"},
		{minimal + "  parametersFrom: [{}]", "needs exactly one of configMapRef and secretRef"},
		{minimal + "  parameterRefs: {p: {kind: Secret, name: s}}", "spec.parameterRefs.p.key is required"},
		{minimal + "  volumes: [{name: a, mountPath: /a}]", "spec.volumes[0] needs exactly one of claim,"},
		{minimal + "  volumes: [{name: a, mountPath: a, claim: {}}]", "has to be an absolute path"},
		{minimal + "  volumes: [{name: a, mountPath: /a, claim: {}}, {name: b, mountPath: /a, emptyDir: {}}]", `mountPath "/a" twice`},
		{head + "  processors: {a: {scheduling: {period: 1 sec, cron: x}}}", "period or cron, not both"},
		{head + "  replicas: 1", "stdin:4: spec needs a source or processors"},
		{strings.Replace(minimal, "orders", "orders.eu", 1), "stdin:3: metadata needs a name that suits a Service"},
		{strings.Replace(minimal, "{name: orders}", "{}", 1), "metadata.name is required"},
		{strings.Replace(minimal, "FlowDefinition", "FlowDefintion", 1), `did you mean "FlowDefinition"?`},
		{strings.Replace(minimal, "v1alpha1", "v1", 1), "needs apiVersion: millrace.dev/v1alpha1"},
		{strings.Replace(minimal, "millrace.dev", "milrace.dev", 1), "needs apiVersion"},
		{minimal + "---\n" + minimal, `warning invalid: stdin:7: FlowDefinition "orders" replaces the one at stdin:1`},
		{minimal + "\tsuspend: true", "stdin is not valid YAML: line"},
		{secret + "data: {password: hunter2!}", "data.password is not base64"},
		{secret + "stringData: {password: *hunter2}", "refers to no anchor; quote it"},
		{secret + "stringData: {Batch Size: x}", "may hold only letters"},
		{"a: &a [*a]", "aliases expand"},
		{"just some text", "neither a manifest"},
		{"{\n\"apiVersion\": \"v1\",\n\"kind\": \"ConfigMap\", \"metadata\": {\"name\": \"c\"},\n\"data\": {\"a\": 1}}", "stdin:4: data.a is read as a number"},
	} {
		t.Run(test.want, func(t *testing.T) { expect(t, load(test.text).Problems, test.want) })
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	expect(t, load(bomb).Problems, "aliases expand to more than 1000000 values")
	expect(t, load(strings.Repeat("#", manifest.MaxFileBytes+1)).Problems, "larger than the limit of 64 MiB")
}

func TestAsPeopleSaveIt(t *testing.T) {
	clean := minimal + "  suspend: true\n  parameters:\n    Text: |\n      one\n      😀\n    Day: '2024-01-02'\n"
	asJSON, _ := yaml.YAMLToJSON([]byte(clean))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := mustLoad(t, clean).Flows()[0].Definition
	for name, text := range map[string]string{
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":       utf16,
		"YAML 1.1":     strings.NewReplacer("true", "yes", "'", "").Replace(clean),
		"merge":        strings.Replace(clean, "    Day:", "    <<: {Day: x}\n    Day:", 1),
		"status":       clean + "status: {whatever: 1}\n",
		"other kinds":  "---\n# nothing\n---\napiVersion: apps/v1\nkind: Deployment\n---\napiVersion: other.io/v1\nkind: FlowDefinition\n---\n" + clean,
		"JSON":         strings.Replace(string(asJSON), "😀", `\ud83d\ude00`, 1),
		"JSON stream":  `{"apiVersion": "v1", "kind": "Pod"}` + string(asJSON),
		"List":         `{"apiVersion": "v1", "kind": "List", "items": [` + string(asJSON) + "]}",
	} {
		t.Run(name, func(t *testing.T) {
			flows := mustLoad(t, text).Flows()
			if len(flows) != 1 {
				t.Fatalf("got %d flows", len(flows))
			}
			if diff := cmp.Diff(want, flows[0].Definition); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// A value passes exactly if kubectl would send it as a string, and as the same one.
func TestValuesReadAsInKubectl(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[-+]?[0-9][0-9_.:exob-]{0,4}[0-9]|(?i:y|n|yes|no|on|off|true|null|\.inf|\.nan)`).Draw(t, "value")
		text := minimal + "  parameters:\n    p: " + value + "\n"
		var sent struct {
			Spec struct{ Parameters map[string]any }
		}
		_ = yaml.Unmarshal([]byte(text), &sent)
		want, isString := sent.Spec.Parameters["p"].(string)
		set := load(text)
		if passes := len(set.Problems) == 0; passes != isString || passes && set.Flows()[0].Definition.Spec.Parameters["p"] != want {
			t.Fatalf("kubectl reads %#v, and the problems are %v", sent.Spec.Parameters["p"], set.Problems)
		}
	})
}

func TestFolder(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"flow.yaml":          head + "  source: {configMapKeyRef: {name: orders-flow, key: orders.json}}",
		"orders.json":        `{"flowContents": {"name": "orders"}}`,
		"2 Other_Flow.json":  `{"flowContents": {"name": "other", "properties": {"apiVersion": "1"}}}`,
		"sample.json":        `{"id": 1}`,
		"kustomization.yaml": "resources: [flow.yaml]",
		"README.md":          "# Orders",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	set := manifest.Load([]string{dir, filepath.Join(dir, "flow.yaml"), filepath.Join(dir, "gone.yaml")}, nil)
	expect(t, set.Problems, "gone.yaml: no such file")
	var got []string
	for _, f := range set.Flows() {
		r := resolve(t, f, manifest.Options{})
		got = append(got, r.Spec.Name, string(r.Spec.Source[27:32]))
	}
	if diff := cmp.Diff([]string{"orders", "order", "flow-2-other-flow", "other"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestNamespaces(t *testing.T) {
	text := ""
	for _, namespace := range []string{"a", "b", "''"} {
		text += fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, namespace: %s}\ndata: {in: %[1]s}\n", namespace)
	}
	set := mustLoad(t, text+"---\napiVersion: millrace.dev/v1alpha1\nkind: ControllerService\nmetadata: {name: s, namespace: a}\nspec: {type: X}")
	for namespace, want := range map[string]string{"a": "a", "b": "b", "c": "", "": ""} {
		found, err := set.In(namespace).ConfigMap(t.Context(), "c")
		if err != nil || found.Data["in"] != want {
			t.Errorf("namespace %q sees %v, %v", namespace, found, err)
		}
		if services, _ := set.In(namespace).ControllerServices(t.Context()); len(services) == 1 != (namespace == "a") {
			t.Errorf("namespace %q sees %v", namespace, services)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(everything)
	f.Add(`{"apiVersion": "v1", "kind": "List", "items": [{"kind": "Secret", "data": {"a": "YQ=="}}]}`)
	f.Add(minimal + "  parameters: &p {a: b}\n  services: {s: {properties: {<<: [*p]}}}")
	f.Fuzz(func(t *testing.T, text string) {
		set := load(text)
		for _, definition := range manifest.Objects[*v1alpha1.FlowDefinition](set) {
			resolve(t, manifest.Flow{Definition: definition, Getter: set.In("")}, manifest.Options{Cluster: true})
		}
	})
}
