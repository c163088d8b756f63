package json_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/json"
)

type (
	file  = componenttest.File
	props = map[string]string
)

func TestVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/vectors.jsonl", json.EvaluateJSONPath, json.SplitJSON, json.AttributesToJSON)
}

func expect(t *testing.T, out componenttest.Outputs, relationship string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, out.Contents(relationship)); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", relationship, diff)
	}
}

func TestSavedForms(t *testing.T) {
	const clean = "{\n  \"rows\": [\n    {\"n\":\"Åsa\"},\n    \"東京\"\n  ]\n}\n"
	evaluate := componenttest.New(t, json.EvaluateJSONPath, props{"v": "$.rows[1]"})
	split := componenttest.New(t, json.SplitJSON, props{"JsonPath Expression": "$.rows"})
	for _, saved := range []string{clean, strings.ReplaceAll(clean, "\n", "\r\n"), "\n\n" + clean} {
		expect(t, evaluate.Run(file{Content: saved}), "matched", "東京")
		expect(t, split.Run(file{Content: saved}), "split", `{"n":"Åsa"}`, "東京")
	}
}

func TestAByteOrderMarkIsNamedAsTheCause(t *testing.T) {
	h := componenttest.New(t, json.SplitJSON, props{"JsonPath Expression": "$"})
	if expect(t, h.Run(file{Content: "\ufeff[1]"}), "failure", "\ufeff[1]"); !strings.Contains(h.Log(), "byte-order mark") {
		t.Errorf("the log is %s", h.Log())
	}
}

func TestLongDecimalsKeepTheirDigits(t *testing.T) {
	in := file{Content: `[{"p":10.00,"big":12345678901234567890,"f":0.1234567890123456789012}]`}
	expect(t, componenttest.New(t, json.EvaluateJSONPath, props{"v": "$[0].f"}).Run(in), "matched", "0.1234567890123456789012")
	expect(t, componenttest.New(t, json.SplitJSON, props{"JsonPath Expression": "$"}).Run(in),
		"split", `{"p":10.0,"big":12345678901234567890,"f":0.1234567890123456789012}`)
}

func TestEvaluateRoutes(t *testing.T) {
	const in = `{"a":"12345","none":[]}`
	for _, c := range []struct {
		properties        props
		relationship, log string
	}{
		{props{"v": "$.b"}, "unmatched", ""},
		{props{"v": "$.b", "Destination": "flowfile-attribute", "Path Not Found Behavior": "warn"}, "matched", "not in the document"},
		{props{"v": "$.none", "a": "$.a", "Destination": "flowfile-attribute"}, "failure", "set Return Type to json"},
		{props{"v": "$.none", "Max String Length": "4 B"}, "failure", "a string of 5 bytes"},
	} {
		h := componenttest.New(t, json.EvaluateJSONPath, c.properties)
		out := h.Run(file{Content: in})
		expect(t, out, c.relationship, in)
		if !strings.Contains(h.Log(), c.log) || len(out["failure"]) > 0 && out["failure"][0].Attributes["a"] != "" {
			t.Errorf("%v gives %v, and logs %s", c.properties, out, h.Log())
		}
	}
	h := componenttest.New(t, json.EvaluateJSONPath, props{"v": "$.none.sum()"})
	if out := h.Run(file{Content: in}); len(out) != 0 || h.Pending() != 1 {
		t.Errorf("a failed function gives %v, and not a retry", out)
	}
}

func TestEvaluateManyPaths(t *testing.T) {
	properties, elements := props{"Destination": "flowfile-attribute"}, []string{}
	for i := range 40 {
		properties[fmt.Sprint("v", i)], elements = fmt.Sprintf("$[%d]", i), append(elements, fmt.Sprint(i))
	}
	out := componenttest.New(t, json.EvaluateJSONPath, properties).Run(file{Content: "[" + strings.Join(elements, ",") + "]"})
	for _, element := range elements {
		if got := out["matched"][0].Attributes["v"+element]; got != element {
			t.Errorf("v%s = %q", element, got)
		}
	}
}

// large returns more JSON than SplitJson loads at once, and its elements as they are split.
func large() (array string, pieces []string) {
	var written []string
	for i := range 1500 {
		piece := fmt.Sprintf(`{"id":%d,"pad":"%s"}`, i, strings.Repeat("x", 3000))
		pieces, written = append(pieces, piece), append(written, strings.Replace(piece, ":", ": ", i%2))
	}
	return "[" + strings.Join(written, ",\r\n") + "]", pieces
}

func TestSplitLargeContent(t *testing.T) {
	array, pieces := large()
	for _, path := range []string{"$.rows", "$.rows[*]", "$.rows[?(@.id >= 0)]"} {
		out := componenttest.New(t, json.SplitJSON, props{"JsonPath Expression": path}).
			Run(file{Content: "" + `{"before":[1],"rows":` + array + `,"after":2}`})
		expect(t, out, "split", pieces...)
		last, original := out["split"][len(pieces)-1].Attributes, out["original"][0].Attributes
		if last["fragment.index"] != "1499" || last["fragment.count"] != "1500" || last["fragment.identifier"] != original["fragment.identifier"] {
			t.Errorf("%s: the last piece has %v, and the original %v", path, last, original)
		}
	}
}

func TestSplitLetsNoPieceOfBadContentGo(t *testing.T) {
	array, _ := large()
	for content, cause := range map[string]string{
		"[1]\n[2]\n": "more than one JSON document", array + "\n[2]": "more than one JSON document",
		"[1,\n2,]": "line 2, column 3", array[:len(array)-9]: "not valid JSON at byte", `{"a":1}`: "an object, not an array",
	} {
		h := componenttest.New(t, json.SplitJSON, props{"JsonPath Expression": "$"})
		out := h.Run(file{Content: content})
		expect(t, out, "failure", content)
		if len(out["split"]) > 0 || !strings.Contains(h.Log(), cause) {
			t.Errorf("%.20q gives %d pieces, and logs %s", content, len(out["split"]), h.Log())
		}
	}
}

func TestAttributesToJSON(t *testing.T) {
	in := file{Attributes: props{"id": "17", "name": "R", "city": "", "o": ` {"a":[1,2.50]} `, "text": "[1] and [2]"}}
	for want, properties := range map[string]props{
		`{"name":"R","city":"","id":"17"}`:               {"Attributes List": "id,name,city"},
		`{"nope":""}`:                                    {"Attributes List": "nope"},
		`{"nope":null}`:                                  {"Attributes List": "nope", "Null Value": "true"},
		`{"id":"17","name":"R"}`:                         {"Attributes List": "id", "attributes-to-json-regex": "id|n.*"},
		`{"text":"[1] and [2]"}`:                         {"Attributes List": "text", "JSON Handling Strategy": "Nested"},
		"{\n  \"o\" : {\n    \"a\" : [ 1, 2.5 ]\n  }\n}": {"Attributes List": "o", "JSON Handling Strategy": "NESTED", "Pretty Print": "true"},
	} {
		properties["Destination"] = "flowfile-content"
		expect(t, componenttest.New(t, json.AttributesToJSON, properties).Run(in), "success", want)
	}
	all := componenttest.New(t, json.AttributesToJSON, nil).Run(in)["success"][0].Attributes["JSONAttributes"]
	if !strings.Contains(all, `"uuid":"`) || !strings.Contains(all, `"id":"17"`) {
		t.Errorf("by default the object is %s", all)
	}
}
