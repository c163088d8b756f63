package jolttransform_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/jolttransform"
)

type properties = map[string]string

func TestJSONVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/json.jsonl", jolttransform.JSON)
}

// numbered returns JSON lines enough for several cores.
func numbered(key string) string {
	var lines strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&lines, "{%q:%d}\n", key, i)
	}
	return lines.String()
}

func TestJSON(t *testing.T) {
	file := filepath.Join(t.TempDir(), "spec.json")
	if err := os.WriteFile(file, []byte("\ufeff// rename\r\n{\"a\": \"b\"}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		operation, spec string
		more            properties
		in, want, fault string
	}{
		"a long decimal is kept":      {operation: "Shift", spec: `{"*":"&"}`, in: `{"d":0.12345678901234567890123}`, want: `{"d":0.12345678901234567890123}`},
		"a decimal key is kept":       {operation: "Shift", spec: `{"*":{"k":"@(1,v)"}}`, in: `[{"k":"temp","v":21.5},{"k":"hum","v":40.0}]`, want: `{"21.5":"temp","40":"hum"}`},
		"an integer does not wrap":    {operation: "Modify - Overwrite", spec: `{"v":"=toInteger"}`, in: `{"v":3000000000}`, want: `{"v":3000000000}`},
		"paths that conflict":         {operation: "Shift", spec: `{"id":"a","user":{"name":"a.b"}}`, in: `{"id":7,"user":{"name":"Zoë"}}`, fault: "$.user.name cannot be written"},
		"a second document":           {operation: "Shift", spec: `{"a":"b"}`, in: "{\"a\":1}\n{\"a\":2}", fault: "JSON_LINES"},
		"a spec in a file":            {operation: "Shift", spec: file, in: "\ufeff{\"a\":1}", want: `{"b":1}`},
		"a spec that varies":          {operation: "Shift", spec: `{"a":"${to}"}`, in: `{"a":1}`, want: `{"c":1}`},
		"lines as people save them":   {operation: "Shift", spec: `{"a":"b"}`, more: properties{"JSON Source": "JSON_LINES"}, in: "\ufeff{\"a\":1}\r\n\r\n{\"a\":2}\r{\"a\":3}", want: "{\"b\":1}\n{\"b\":2}\n{\"b\":3}\n"},
		"a bad line fails the whole":  {operation: "Shift", spec: `{"a":"b"}`, more: properties{"JSON Source": "JSON_LINES"}, in: "{\"a\":1}\n{\"a\"", fault: "line 2"},
		"many lines keep their order": {operation: "Shift", spec: `{"a":"b"}`, more: properties{"JSON Source": "JSON_LINES"}, in: numbered("a"), want: numbered("b")},
		"a late bad line":             {operation: "Shift", spec: `{"a":"b"}`, more: properties{"JSON Source": "JSON_LINES"}, in: numbered("a") + "{\n" + numbered("a") + "{", fault: "line 20001"},
		"escapes":                     {operation: "Sort", spec: "{}", more: properties{"Retain Unicode Escape Sequences": "true"}, in: `["é😀"]`, want: `["\u00E9\uD83D\uDE00"]`},
		"a string that is too long":   {operation: "Sort", spec: "{}", more: properties{"Max String Length": "4 B"}, in: `["12345"]`, fault: "Max String Length"},
		"text in another encoding":    {operation: "Sort", spec: "{}", in: "[\"\xe9\"]", fault: "UTF-8"},
	} {
		t.Run(name, func(t *testing.T) {
			settings := properties{"jolt-transform": c.operation, "jolt-spec": c.spec}
			maps.Copy(settings, c.more)
			h := componenttest.New(t, jolttransform.JSON, settings)
			out := h.Run(componenttest.File{Content: c.in, Attributes: properties{"to": "c"}})
			relationship, want := "success", c.want
			if c.fault != "" {
				relationship, want = "failure", c.in
			}
			if !slices.Equal(out.Contents(relationship), []string{want}) || !strings.Contains(h.Log(), c.fault) {
				t.Errorf("got %v, want %q in %s and %q in the log:\n%s", out, want, relationship, c.fault, h.Log())
			}
		})
	}
}

func TestJSONInAnAttribute(t *testing.T) {
	h := componenttest.New(t, jolttransform.JSON, properties{
		"Jolt Transform": "Sort", "JSON Source": "ATTRIBUTE", "JSON Source Attribute": "doc",
	})
	out := h.Run(componenttest.File{Content: "text", Attributes: properties{"doc": `{"b":1,"a":2}`}}, componenttest.File{})
	if got := out["success"]; len(got) != 1 || got[0].Content != "text" || got[0].Attributes["doc"] != `{"a":2,"b":1}` || len(out["failure"]) != 1 {
		t.Errorf("got %v", out)
	}
}

func TestAJavaClassIsUnsupported(t *testing.T) {
	problems := componenttest.Problems(jolttransform.JSON, properties{"Jolt Specification": `[{"operation":"com.example.Mine"}]`})
	if len(problems) != 1 || problems[0].Code != component.UnsupportedSetting {
		t.Errorf("got %v", problems)
	}
}
