package flow_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/revision"
)

const pythonExport = `{"flowContents": {"name": "root",
  "processors": [
    {"identifier": "p", "name": "Step", "type": "%s", "bundle": {"artifact": "python-extensions"},
     "autoTerminatedRelationships": ["failure"],
     "properties": {"Token": "hunter22", "Plain": "${#{p}}", "Text": "${#{p}:trim()}", "Service": "external-id"}}],
  "funnels": [{"identifier": "f"}],
  "connections": [{"identifier": "c", "source": {"id": "p"}, "destination": {"id": "f"}, "selectedRelationships": ["success"]}]},
 "externalControllerServices": {"external-id": {"identifier": "external-id", "name": "Mine"}}}`

// workersRegistry knows what the operator's, which is empty, does not.
func workersRegistry(relationship string) *component.Registry {
	service := &component.Definition{Type: "com.example.Mine", NewService: func(*component.Config) (any, error) { return nil, nil }}
	return component.NewRegistry(service).WithPython(func(class string, _ *component.Python, _ []string) (*component.Definition, error) {
		return &component.Definition{
			Type: component.PythonPrefix + class, Input: component.InputForbidden, Period: time.Minute,
			Relationships: []component.Relationship{{Name: relationship}},
			Properties: []component.Property{
				{Name: "Token", Sensitive: true}, {Name: "Plain"}, {Name: "Text", Expressions: component.FlowFileAttributes},
				{Name: "Service", Service: component.Interface[fmt.Stringer]()},
			},
		}, nil
	})
}

func uncheckedSpec(class string) flow.Spec {
	return flow.Spec{
		Source:     fmt.Appendf(nil, pythonExport, class),
		Parameters: component.Properties{"p": {Text: "swordfish"}},
		Processors: map[string]flow.ProcessorSpec{"Step": {Python: &component.Python{Files: map[string][]byte{"step.py": []byte("pass")}}}},
		Shared:     []flow.SharedService{{Name: "mine", DisplayName: "Mine", ServiceSpec: flow.ServiceSpec{Type: "Mine", Custom: true}}},
	}
}

func TestAWorkerCompletesWhatTheOperatorLeftUnchecked(t *testing.T) {
	for _, class := range []string{"Step", "python.Step"} {
		plan, problems := flow.Compile(uncheckedSpec(class), component.NewRegistry())
		if len(problems) > 0 || !plan.UsesPython() {
			t.Fatalf("%s: %v", class, problems)
		}
		plan, err := throughARevision(t, plan).Complete(workersRegistry("success"))
		if err != nil {
			t.Fatal(err)
		}
		n := plan.Nodes[slices.IndexFunc(plan.Nodes, func(n flow.Node) bool { return n.Name == "Step" })]
		for key, want := range (component.Properties{
			"Token": {Text: "hunter22", Sensitive: true}, "Plain": {Text: "${swordfish}"},
			"Text": {Text: "${#{p}:trim()}"}, "Service": {Text: plan.Services[0].ID},
		}) {
			if got := n.Properties[key]; got != want {
				t.Errorf("%s is %#v, want %#v", key, got, want)
			}
		}
		if n.Type != "python.Step" || n.Schedule.Period != time.Minute || n.Parameters["p"].Text != "swordfish" ||
			!slices.Equal(n.Terminated, []string{"failure"}) || plan.Services[0].Type != "com.example.Mine" {
			t.Errorf("the plan is %+v", plan)
		}
	}
}

func TestAnUncheckedProcessorGetsTheServiceThatAPlaceholderStandsFor(t *testing.T) {
	spec := uncheckedSpec("Step")
	spec.Processors["Step"] = flow.ProcessorSpec{
		Python: spec.Processors["Step"].Python, Layers: []flow.Layer{{Properties: map[string]string{"Service": flow.InboundSSLDisplayName}}},
	}
	spec.Services = map[string]flow.ServiceSpec{flow.InboundSSLDisplayName: {Type: "Mine"}}
	spec.Shared = []flow.SharedService{{Name: flow.InboundSSL, ServiceSpec: flow.ServiceSpec{Type: "Mine"}}}
	plan, problems := flow.Compile(spec, workersRegistry("success").WithPython(nil))
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	step, _ := plan.Find("Step")
	if s := plan.Services; len(s) != 1 || s[0].Shared != flow.InboundSSL || step.Unchecked.Services["Service"] != s[0].ID {
		t.Errorf("the processor refers to %v, and the services are %+v", step.Unchecked.Services, s)
	}
}

// throughARevision stores and loads a plan, and checks that the ConfigMap holds no value.
func throughARevision(t *testing.T, plan *flow.Plan) *flow.Plan {
	stored, err := revision.Encode(plan, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, data := range stored.Config {
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		if text, _ := io.ReadAll(r); bytes.Contains(text, []byte("hunter22")) || bytes.Contains(text, []byte("swordfish")) {
			t.Errorf("the ConfigMap holds a value: %s", text)
		}
	}
	dir := t.TempDir()
	for _, half := range []map[string][]byte{stored.Config, stored.Secret} {
		for name, data := range half {
			if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	if plan, err = revision.Load(dir, dir); err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestAWorkerRefusesWhatDoesNotFit(t *testing.T) {
	plan, _ := flow.Compile(uncheckedSpec("Step"), component.NewRegistry())
	for want, registry := range map[string]*component.Registry{
		`takes the relationship "success", which this processor does not have`: workersRegistry("done"),
		"mine (Mine): this worker has no such type":                            component.NewRegistry().WithPython(workersRegistry("success").Python()),
	} {
		if _, err := plan.Complete(registry); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNothingIsUncheckedUnlessTheFlowSaysSo(t *testing.T) {
	noSource, notCustom := uncheckedSpec("Step"), uncheckedSpec("Step")
	noSource.Processors, notCustom.Shared[0].Custom = nil, false
	for want, spec := range map[string]flow.Spec{`supply that with processors["Step"].python`: noSource, `has no service "Mine"`: notCustom} {
		_, problems := flow.Compile(spec, component.NewRegistry())
		if !slices.ContainsFunc(problems, func(p component.Problem) bool {
			return p.Severity == component.Error && p.Code == component.UnsupportedType && strings.Contains(p.Message, want)
		}) {
			t.Errorf("got %v, want %q", problems, want)
		}
	}
}
