//go:build differential

package differential

import (
	"cmp"
	"fmt"
	"strings"
)

// jsonValue returns JSON text that nests up to depth levels, with no number that a double would round.
func (g *generator) jsonValue(depth int) string {
	gap := pick(g, "", "", " ", "\r\n\t")
	switch kind := g.IntN(5); {
	case depth > 0 && kind == 0:
		return "[" + gap + strings.Join(times(g.IntN(4), func(int) string { return g.jsonValue(depth - 1) }), ","+gap) + "]"
	case depth > 0 && kind <= 2:
		keys := []string{"a", "b", "id", "name", "first name", "é", "x.y", "0", "a/b", `q\"`}
		g.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		return "{" + gap + strings.Join(times(g.IntN(5), func(i int) string { return `"` + keys[i] + `":` + gap + g.jsonValue(depth-1) }), ",") + gap + "}"
	case kind == 3:
		return strings.TrimSpace(jsonLine(g.text(4)))
	}
	return pick(g, "null", "true", "false", "0", "-0", "7", "-12", "1.50", "1.0", "-0.0", "1e3", "1E-7", "2.5e+21", "12345678.9", "0.0001",
		"2147483648", "9223372036854775808", "123456789012345678901234567890", `""`, `"\u00e9\/\ud83d\ude00"`, `"12"`, "[]", "{}")
}

// jsonOrder returns a document of the shape that the paths of the family expect.
func (g *generator) jsonOrder() string {
	items := times(g.IntN(4), func(i int) string {
		return fmt.Sprintf(`{"name": %q, "price": %s, "tags": %s, "value": %s}`, pick(g, "ADDRESS", "EMAIL", "café"),
			pick(g, "3", "8.95", "12.0", "22.99"), pick(g, `[]`, `["new"]`, `["new", "é"]`), g.jsonValue(1-i%2))
	})
	return fmt.Sprintf(`{"id": %s, "user": {"name": %s, "first name": "Zoë", "address": %s}, "items": [%s], "sizes": %s, "data": %s}`,
		g.jsonValue(0), g.jsonValue(0), g.jsonValue(2), strings.Join(items, ", "), pick(g, "[1, 2, 3]", "[4.5, 2, 10, 7]", "[1, 1]"), g.jsonValue(4))
}

var _ = family("json", func(g *generator) {
	booleans := []string{"true", "false"}
	nulls := []string{"empty string", "the string 'null'"}
	documents := func(document func() string) []file {
		return times(3, func(int) file {
			return file{Attributes: props{"filename": "a.json"}, Content: pick(g, "", "", "", "\ufeff", "\r\n") + document() + pick(g, "", "\n")}
		})
	}
	anything := func() string { return g.jsonValue(4) }
	odd := []string{
		"", " \n", "null", "7", `"text"`, "text", `{"a": [1, 2`, `{"a": "x`, `{"a": [1,]}`, `{'a': [1]}`, `{a: [1]}`, `{"a": [01]}`, `{"a": [NaN]}`,
		`{"a": [1]} // note`, `/* note */ {"a": [1]}`, "{\"a\": [\"x\ty\"]}", `{"a": ["\x"]}`, `{"a": [+1]}`, `{"a": [.5]}`, `{"a": [1.]}`, `{"a": [True]}`,
		`{"a": ["\u0000\u001f\u007f\b\f"]}`, "<a/>", "\xff\xfe{\x00\"\x00a\x00\"\x00:\x00[\x001\x00]\x00}\x00",
		`{"a": ` + strings.Repeat("[", 900) + strings.Repeat("]", 900) + "}",
	}

	paths := []string{
		"$", "$.id", "$.user.name", "$.user", "$.user.address.a", "$.missing", "$.missing.deeper", "$.id.deeper", `$.user.["first name"]`, `$['user']['first name']`,
		"$.items[0].value", "$.items.[1].price", "$.items[-1].name", "$.items[7]", "$.items[*].name", "$.items.*", "$.items[0,1].price", "$.items[:2]", "$.items[1:]",
		"$.items[-2:].price", "$..name", "$..tags[0]", "$.user['name','first name']", "$.items.length()", "$.user.length()", "$.sizes.sum()", "$.sizes.avg()", "$.sizes.min()",
		"$.items[?(@.name == 'ADDRESS')].value", "$.items[?(@.price < 10)].name", "$.items[?(@.price >= 12 && @.name != 'café')]", "$.items[?(@.name =~ /e.*/i)].price",
		"$.items[?(@.name in ['EMAIL', 'café'])].tags", "$.items[?(@.tags[0])].name", "$.items[?('new' in @.tags)].price", "$.items[*].tags.length()", "$.user.keys()",
		"$.data", "$.data.*", "$.data[0]", "$.data.a.b", "$[0].id", "$.*", "user.name", "$.data[*].id", "$.items[?(@.value == null)].name", "$.items[?(@.value == 7)].name",
	}
	evaluation := map[string][]string{
		"Return Type": {"auto-detect", "json", "json", "scalar"}, "Path Not Found Behavior": {"warn", "ignore", "skip"}, "Null Value Representation": nulls,
	}
	g.each("EvaluateJsonPath to attributes", 200, func() Case {
		p := props{"Destination": "flowfile-attribute", "one": pick(g, paths...), "other": pick(g, paths...)}
		return Case{Type: "EvaluateJsonPath", Properties: g.some(p, evaluation), Inputs: documents(g.jsonOrder)}
	})
	g.each("EvaluateJsonPath to content", 120, func() Case {
		return Case{Type: "EvaluateJsonPath", Properties: g.some(props{"one": pick(g, paths...)}, evaluation), Inputs: documents(g.jsonOrder)}
	})
	g.each("EvaluateJsonPath of any shape", 60, func() Case {
		return Case{Type: "EvaluateJsonPath", Properties: g.some(props{"one": pick(g, "$", "$.a", "$[0]", "$.[1]", "$.*", "$[*].a", "$..id", "$.length()")}, evaluation), Inputs: documents(anything)}
	})
	g.each("SplitJson", 120, func() Case {
		path := pick(g, "$.items", "$.items[*]", "$.items.*", "$.*", "$.sizes", "$.data", "$.data.*", "$.*.*.name", "$..tags", "$.items[*].value", "$.user", "$.missing", "$.missing[*]", "$.items[?(@.price < 10)]")
		return Case{Type: "SplitJson", Properties: props{"JsonPath Expression": path, "Null Value Representation": pick(g, nulls...)}, Inputs: documents(g.jsonOrder)}
	})
	g.each("SplitJson of any shape", 60, func() Case {
		return Case{Type: "SplitJson", Properties: props{"JsonPath Expression": pick(g, "$", "$.*", "$[*]", "$.[*]", `$[*]"`)}, Inputs: documents(anything)}
	})

	flattening := map[string][]string{
		"Flatten Mode": {"normal", "keep arrays", "dot notation", "keep primitive arrays"}, "Separator": {".", "_", "/"}, "Pretty Print JSON": booleans,
	}
	g.each("FlattenJson", 150, func() Case {
		document := strings.NewReplacer("x.y", pick(g, "x.y", "x_y", "xy"), `\u0001`, "", "-0.0", "0.0", "2.5e+21", "2.5e+3").Replace(pick(g, g.jsonOrder, anything)())
		p := g.some(props{"Ignore Reserved Characters": pick(g, "false", "false", "true")}, flattening)
		keepsObjects := cmp.Or(p["Flatten Mode"], "keep arrays") == "keep arrays"
		return Case{Type: "FlattenJson", Properties: p, Inputs: []file{{Content: document}}, JSON: keepsObjects && p["Pretty Print JSON"] == "true"}
	})
	g.each("FlattenJson back", 60, func() Case {
		p, keys := g.some(props{"Return Type": "unflatten"}, flattening), []string{"id", "user.name", "user.address.city", "user_id", "n.0", "n.1"}
		if p["Flatten Mode"] != "dot notation" {
			keys = append(keys, "é/f", "tags[0]", "tags[2]", "rows[0].a", "rows[1].b[0]", `q[\"x.y\"]`)
		} else if p["Separator"] != "" {
			p["Separator"] = "." // under another, NiFi takes the end of n.1 for an index, and throws
		}
		g.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		members := times(g.IntN(7), func(i int) string { return `"` + keys[i] + `":` + strings.ReplaceAll(g.jsonValue(0), "-0.0", "0.0") })
		return Case{Type: "FlattenJson", Properties: p, Inputs: []file{{Content: "{" + strings.Join(members, ",") + "}"}}}
	})

	g.add("FlattenJson back with brackets", Case{
		Type: "FlattenJson", Properties: props{"Return Type": "unflatten", "Flatten Mode": "dot notation"}, Inputs: []file{{Content: `{"a[0]": 1}`}}, Known: "cuts `]` and letters outside ASCII off a key",
	})

	rules := []string{
		`{"type": "integer"}`, `{"type": ["string", "null"]}`, `{"type": "number", "minimum": 1}`, `{"multipleOf": 0.5}`, `{"enum": [7, "12", null, 1]}`, `{"const": 1.5}`,
		`{"maxLength": 2}`, `{"pattern": "^\\w+$"}`, `{"pattern": "^(?!a)"}`, `{"format": "email"}`, `{"format": "date-time"}`, `{"format": "date"}`, `{"format": "uuid"}`, `{"format": "uri"}`,
		`{"type": "array", "items": {"type": "string"}, "minItems": 1}`, `{"type": "array", "uniqueItems": true}`, `{"required": ["a"]}`, `{"additionalProperties": false, "properties": {"a": {}}}`,
		`{"oneOf": [{"type": "number"}, {"type": "integer"}]}`, `{"not": {"type": "object"}}`, `{"$ref": "#/definitions/id"}`, `{"if": {"type": "string"}, "then": {"minLength": 3}}`,
	}
	g.each("ValidateJson", 150, func() Case {
		rule, drafts := pick(g, rules...), []string{"DRAFT_6", "DRAFT_7", "DRAFT_2019_09", "DRAFT_2020_12"}
		if !strings.Contains(rule, "integer") {
			drafts = append(drafts, "DRAFT_4")
		}
		schema := `{"definitions": {"id": {"type": "string"}}, "type": "object", "properties": {"v": ` + rule + `}}`
		return Case{
			Type: "ValidateJson", Ignore: []string{"json.validation.errors"},
			Properties: props{"JSON Schema": schema, "JSON Schema Version": pick(g, drafts...)},
			Inputs: times(6, func(int) file {
				return file{Content: `{"v": ` + pick(g, g.jsonValue(0), g.jsonValue(1), g.jsonValue(1), pick(g, `"a@example.com"`, `"2024-02-29"`, `"2023-02-29"`, `"2024-02-29T10:00:00Z"`, `"2024-02-29T10:00:00"`, "[1, 1]")) + "}"}
			}),
		}
	})

	g.add("ValidateJson of a draft 4 integer", Case{
		Type: "ValidateJson", Properties: props{"JSON Schema": `{"type": "integer"}`, "JSON Schema Version": "DRAFT_4"}, Inputs: []file{{Content: "1.0"}}, Known: "`1.0` is no integer",
	})

	const several, half, huge, tail = `{"a": [1]}` + "\n" + `{"a": [2]}`, `{"a": ["\ud83d"]}`, `{"a": [1e400]}`, `{"a": [1]}}`
	const halfRow, hugeRow, firstRow = "half a surrogate pair", "Rounds every decimal to a double", "reads only the first of several documents"
	g.odd(Case{Type: "EvaluateJsonPath", Properties: props{"a": "$.a[0]"}}, append(odd, several, tail), map[string]string{half: halfRow, huge: hugeRow})
	g.odd(Case{Type: "SplitJson", Properties: props{"JsonPath Expression": "$.a"}}, append(odd, tail), map[string]string{
		half: halfRow, huge: hugeRow, several: "Splits the first of several documents",
	})
	g.odd(Case{Type: "FlattenJson"}, odd, map[string]string{
		half: halfRow, huge: hugeRow, several: firstRow, tail: firstRow, `{"a": [1]} // note`: firstRow, "": "makes `null` of no content", " \n": "makes `null` of no content",
		`{"a": ["\u0000\u001f\u007f\b\f"]}`: "control characters in a kept array",
	})
	validation := Case{Type: "ValidateJson", Properties: props{"JSON Schema": `{"required": ["a"], "type": "object"}`}, Ignore: []string{"json.validation.errors"}}
	g.odd(validation, append(odd, half, huge, "\ufeff{\"a\": 1}", "{// \"\r\n\"a\": \"//\\\"/*\" /**/}", `{"a": 1 /* }`, `{"a": 1 / 2}`), map[string]string{
		several: "Checks only the first of several documents", tail: "Checks only the first of several documents",
	})

	event := func(i int) string {
		return fmt.Sprintf(`{"id": %d, "user": {"name": "Zoë %d", "city": "東京"}, "items": [{"name": "ADDRESS", "price": 8.95}, {"name": "EMAIL", "price": %d}], "deep": %s7%s}`,
			i, i, i%50, strings.Repeat(`{"a": `, 12), strings.Repeat("}", 12))
	}
	list := func(n int) string { return "[" + strings.Join(times(n, event), ",\n") + "]" }
	const schema = `{"items": {"$ref": "#"}, "required": ["id"], "properties": {"id": {"type": "integer"}, "user": {"properties": {"name": {"pattern": "^Z", "maxLength": 20}}}}}`
	for name, c := range map[string]Case{
		"EvaluateJsonPath":        {Properties: props{"Destination": "flowfile-attribute", "id": "$[0].id", "city": "$[1].user.city"}},
		"EvaluateJsonPath filter": {Properties: props{"found": "$..items[?(@.price > 40)].name"}},
		"SplitJson":               {Properties: props{"JsonPath Expression": "$.*"}},
		"FlattenJson":             {Properties: props{"Flatten Mode": "normal"}},
		"ValidateJson":            {Properties: props{"JSON Schema": schema}},
	} {
		g.loadsOf(name, c, list, 2, 10_000)
	}
})

// loadsOf adds two loads for the processor that is the name's first word, of so many
// units of content in all: one of FlowFiles with few units each, and one of a single FlowFile.
func (g *generator) loadsOf(name string, c Case, content func(units int) string, few, all int) {
	c.Type, _, _ = strings.Cut(name, " ")
	for size, units := range map[string]int{"small": few, "large": all} {
		g.load(name+" "+size, func() Case {
			c, one := c, file{Attributes: props{"filename": "load"}, Content: content(units)}
			c.Inputs = times(min(all/units, 3000), func(int) file { return one })
			return c
		})
	}
}
