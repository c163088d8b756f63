package jolttransform_test

import (
	"slices"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/jolttransform"
	"millrace.dev/millrace/runtime/services/json"
)

func TestRecord(t *testing.T) {
	dates := properties{"Date Format": "dd.MM.yyyy"}
	for name, c := range map[string]struct {
		operation, spec string
		writer          properties
		in, want        string
	}{
		"values keep their digits and types": {
			"Shift", `{"*":"o.&"}`, properties{"Date Format": "yyyy-MM-dd"}, `{"d":"05.03.2024","n":0.12345678901234567890123,"l":[{"b":true}]}`,
			`[{"o":{"d":"2024-03-05","n":0.12345678901234567890123,"l":[{"b":true}]}}]`,
		},
		"later records bring more fields": {"Shift", `{"v":"@(1,k)"}`, nil, `[{"k":"a","v":1},{"k":"b","v":2}]`, `[{"a":1,"b":null},{"a":null,"b":2}]`},
		"an array gives several records":  {"Shift", `{"l":""}`, nil, `{"l":[{"a":1},{"a":2}]}`, `[{"a":1},{"a":2}]`},
		"functions":                       {"Modify - Overwrite", `{"s":"=intSum(@(1,a),1)","o":{"e":{}}}`, nil, `{"a":1}`, `[{"a":1,"s":2,"o":{"e":{}}}]`},
		"the writer's own schema": {
			"Shift", `{"a":["b","c"]}`, properties{
				"Schema Access Strategy": "schema-text-property", "Schema Text": `{"type":"record","name":"r","fields":[{"name":"b","type":"string"}]}`,
			}, `{"a":1}`, `[{"b":"1"}]`,
		},
		"no records":                {"Shift", `{"a":"b"}`, nil, `[]`, `[]`},
		"no result":                 {"Shift", `{"x":"b"}`, nil, `{"a":1}`, ""},
		"a result that is a scalar": {"Shift", `{"a":""}`, nil, `{"a":1}`, ""},
		"a result inside itself":    {"Modify - Overwrite", `{"a":"@1"}`, nil, `{"a":1}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			h := componenttest.New(t, jolttransform.Record,
				properties{"jolt-record-transform": c.operation, "jolt-record-spec": c.spec, "jolt-record-record-reader": "in", "jolt-record-record-writer": "out"},
				componenttest.Service("in", json.TreeReader, dates), componenttest.Service("out", json.Writer, c.writer))
			out := h.Run(componenttest.File{Content: c.in})
			whole, want := "original", []string{c.want}
			if c.want == "" {
				whole, want = "failure", nil
			}
			if !slices.Equal(out.Contents("success"), want) || !slices.Equal(out.Contents(whole), []string{c.in}) {
				t.Errorf("got %q, want %q", out, want)
			}
		})
	}
}
