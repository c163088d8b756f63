package json

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"millrace.dev/millrace/runtime/jsonpath"
)

func TestSievePassesWhatTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var fill func(forms []string, depth int) string
	fill = func(forms []string, depth int) string {
		text := forms[random.IntN(len(forms))]
		for depth == 0 && strings.Contains(text, "@") {
			text = forms[random.IntN(len(forms))]
		}
		for range strings.Count(text, "@") {
			text = strings.Replace(text, "@", fill(forms, depth-1), 1)
		}
		return text
	}
	schemas := []string{
		`true`, `false`, `{}`, `{"type": "integer"}`, `{"type": ["number", "null"]}`, `{"type": ["string", "boolean"], "minLength": 1, "maxLength": 2}`,
		`{"pattern": "^é"}`, `{"minimum": 2}`, `{"$ref": "#"}`, `{"required": ["a", "b"]}`, `{"type": "object"}`, `{"type": "array"}`,
		`{"properties": {"a": @, "b": @}}`, `{"properties": {"a": @}, "additionalProperties": @}`, `{"items": @}`, `{"allOf": [@, @]}`, `{"not": @}`,
		`{"properties": {"a": @}, "unevaluatedProperties": false}`, `{"prefixItems": [@], "items": @}`,
	}
	values := []string{`1`, `2.5`, `null`, `true`, `""`, `"é😀"`, `"abc"`, `[]`, `{}`, `[@, @]`, `{"a": @}`, `{"b": @, "a": @}`}
	for range 500 {
		schemaText := fill(schemas, 3)
		document, _ := jsonschema.UnmarshalJSON(strings.NewReader(schemaText))
		compiler := jsonschema.NewCompiler()
		compiler.DefaultDraft([]*jsonschema.Draft{jsonschema.Draft7, jsonschema.Draft2020}[random.IntN(2)])
		if err := compiler.AddResource("urn:s", document); err != nil {
			t.Fatal(err)
		}
		schema := compiler.MustCompile("urn:s")
		s := newSieve(schema, map[*jsonschema.Schema]*sieve{})
		for range 20 {
			text := fill(values, 3)
			root, _ := jsonpath.ParseBytes([]byte(text))
			ours, theirs := root.Cursor(), root.Cursor()
			// A reference that leads to itself is an error to both, but not always at the same place.
			passes, fits := s.passes(&ours, 0), schema.Validate(theirs.Decode()) == nil
			if passes != fits && (passes || !strings.Contains(schemaText, "$ref")) {
				t.Fatalf("%s under %s: passes is %t", text, schemaText, passes)
			}
		}
	}
}
