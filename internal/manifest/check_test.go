package manifest_test

import (
	"fmt"
	"testing"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
)

var registry = component.NewRegistry(
	&component.Definition{
		Type:  "example.Call",
		Input: component.InputAllowed,
		Properties: []component.Property{
			{Name: "URL", Required: true},
			{Name: "Method", Aliases: []string{"method"}, Choices: component.OneOf("GET", "POST")},
			{Name: "Pool", Service: component.Interface[fmt.Stringer]()},
		},
		Relationships: []component.Relationship{{Name: "Response"}},
		NewProcessor:  func(*component.Config) (component.Processor, error) { return nil, nil },
	},
	&component.Definition{
		Type: "example.Pool",
		Properties: []component.Property{
			{Name: "URL", Required: true},
			{Name: "Mode", Choices: component.OneOf("fast")},
		},
		Stateful:   func(c *component.Config) bool { return c.Has("Mode") },
		Provides:   component.Interfaces[fmt.Stringer](),
		NewService: func(*component.Config) (any, error) { return nil, nil },
	},
)

func TestCheckAlone(t *testing.T) {
	for _, test := range []struct {
		kind, spec string
		want       []string
	}{
		{"ProcessorConfig", `{type: Call, properties: {method: POST, Pool: Any}}`, nil},
		{"ProcessorConfig", `{type: Call, properties: {Method: "#{Method}"}, scheduling: {period: "#{Period}"}}`, nil},
		{"ProcessorConfig", `{type: Call, properties: {method: PUSH}}`, []string{`x (Call): property "Method": "PUSH" is not one of`}},
		{"ProcessorConfig", `{type: Call, autoTerminate: [response]}`, []string{`did you mean "Response"?`}},
		{"ProcessorConfig", `{type: Call, scheduling: {cron: daily, yield: soon}}`, []string{`scheduling.yield "soon"`, `scheduling.cron "daily"`}},
		{"ProcessorConfig", `{type: Cal}`, []string{`error unsupported-type: x (Cal): Millrace has no type "Cal"; did you mean "Call"?`}},
		{"ProcessorConfig", `{type: Pool}`, []string{"Pool is a controller service"}},
		{"ControllerService", `{type: Call}`, []string{"Call is a processor"}},
		{"ControllerService", `{type: Pool, properties: {URL: "#{URL}"}}`, nil},
		{"ControllerService", `{type: Pool}`, []string{`property "URL": is required`}},
		{"ControllerService", `{type: Pool, propertyRefs: {URL: {kind: Secret, name: gone, key: k}}}`, []string{"error missing-value"}},
		{"ControllerService", `{type: Pool, properties: {URL: u}, propertyRefs: {Mode: {kind: Secret, name: s, key: k}}}`, []string{"the value is not one of"}},
	} {
		t.Run(test.spec, func(t *testing.T) {
			set := mustLoad(t, fmt.Sprintf("apiVersion: millrace.dev/v1alpha1\nkind: %s\nmetadata: {name: x}\nspec: %s\n---\n"+
				"{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: hunter2}}", test.kind, test.spec))
			var checked *manifest.Checked
			var err error
			if configs := manifest.Objects[*v1alpha1.ProcessorConfig](set); len(configs) > 0 {
				checked, err = manifest.CheckProcessorConfig(t.Context(), set.In(""), configs[0], registry)
			} else {
				checked, err = manifest.CheckControllerService(t.Context(), set.In(""), manifest.Objects[*v1alpha1.ControllerService](set)[0], registry)
			}
			if err != nil {
				t.Fatal(err)
			}
			expect(t, checked.Problems, test.want...)
		})
	}
}

func TestStatefulDependsOnTheSettings(t *testing.T) {
	for properties, want := range map[string]bool{"URL: u": false, "URL: u, Mode: fast": true, "Mode: fast": false} {
		set := mustLoad(t, "{apiVersion: millrace.dev/v1alpha1, kind: ControllerService, metadata: {name: x}, spec: {type: Pool, properties: {"+properties+"}}}")
		checked, err := manifest.CheckControllerService(t.Context(), set.In(""), manifest.Objects[*v1alpha1.ControllerService](set)[0], registry)
		if err != nil || checked.Stateful != want {
			t.Errorf("%s: got %+v, %v", properties, checked, err)
		}
	}
}
