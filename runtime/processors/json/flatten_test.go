package json_test

import (
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/json"
)

func TestFlattenVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/flatten.jsonl", json.FlattenJSON)
}

func TestUnflattenUndoesFlatten(t *testing.T) {
	const nested = `{"n":1.1,"u":{"é":{"zip":"01"}},"t":["x"],"l":[{"k":{"z":12345678901234567890}},[null,[]]],"e":{}}`
	for mode, key := range map[string]string{
		"normal": `"t[0]"`, "keep arrays": `"k.z"`, "dot notation": `"l.1.0"`, "keep primitive arrays": `"t":["x"],"l[0].k.z"`,
	} {
		flat := componenttest.New(t, json.FlattenJSON, props{"Flatten Mode": mode}).Run(file{Content: nested})["success"]
		if !strings.Contains(flat[0].Content, key) {
			t.Errorf("%s gives %s", mode, flat[0].Content)
		}
		expect(t, componenttest.New(t, json.FlattenJSON, props{"Flatten Mode": mode, "Return Type": "unflatten"}).Run(flat...), "success", nested)
	}
}

func TestFlattenLosesNoValue(t *testing.T) {
	flatten := componenttest.New(t, json.FlattenJSON, props{"Ignore Reserved Characters": "true"})
	for _, in := range []string{`{"a.b":1,"a":{"b":2}}`, "{\"a\":1}\n{\"a\":2}", "{\"a\":\"caf\xe9\"}"} {
		expect(t, flatten.Run(file{Content: in}), "failure", in)
	}
	unflatten := componenttest.New(t, json.FlattenJSON, props{"Return Type": "unflatten"})
	for _, in := range []string{`{"a":1,"a.b":2}`, `{"a.b":2,"a":1}`, `{"a[2000000000]":1}`} {
		expect(t, unflatten.Run(file{Content: in}), "failure", in)
	}
}

func TestValidateJSON(t *testing.T) {
	const schema = `{"type":"object","required":["id"],"properties":{"id":{"pattern":"^(?!0)\\d+$"}}}`
	out := componenttest.New(t, json.ValidateJSON, props{"JSON Schema": schema, "Input Format": "JSON Lines"}).Run(
		file{Content: `{"id":"1"}` + "\r\n\n" + `{"id":"2"}`}, file{Content: `{"id":"1"}` + "\n" + `{"id":"02"}`}, file{Content: `{`})
	expect(t, out, "failure", `{`)
	if len(out["valid"]) != 1 || len(out["invalid"]) != 1 || !strings.HasPrefix(out["invalid"][0].Attributes["json.validation.errors"], "line 2: - at '/id'") {
		t.Errorf("got %v", out)
	}
}
