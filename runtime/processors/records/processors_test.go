package records_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/records"
	"millrace.dev/millrace/runtime/services/csv"
	"millrace.dev/millrace/runtime/services/json"
)

type settings = map[string]string

func TestProcessorVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/processors.jsonl", csv.Reader, csv.Writer, json.TreeReader, json.Writer,
		records.UpdateRecord, records.SplitRecord, records.PartitionRecord, records.ValidateRecord, records.ForkRecord)
}

// process runs content through a processor that reads and writes JSON or, if the content is not that, CSV.
func process(t testing.TB, d *component.Definition, own settings, content string) componenttest.Outputs {
	t.Helper()
	reader, writer := csv.Reader, csv.Writer
	if content[0] == '[' || content[0] == '{' {
		reader, writer = json.TreeReader, json.Writer
	}
	all := settings{"Record Reader": "in"}
	if d.Property("Record Writer") != nil {
		all["Record Writer"] = "out"
	}
	maps.Copy(all, own)
	h := componenttest.New(t, d, all, componenttest.Service("in", reader, nil), componenttest.Service("out", writer, nil))
	return h.Run(componenttest.File{Content: content})
}

func byPath(target, source string) settings {
	return settings{"Replacement Value Strategy": "record-path-value", target: source}
}

func TestContent(t *testing.T) {
	const deep = `[{"l":[{"m":[{"a":1},{"a":2}],"t":[1,2,3]},{"m":[{"a":3}],"t":[4,0]}]}]`
	const nested = `[{"a":1,"o":{"x":1,"y":2},"l":[1,2,3]}]`
	for name, c := range map[string]struct {
		processor    *component.Definition
		settings     settings
		in           string
		relationship string
		want         []string
	}{
		"update keeps leading zeros": {records.UpdateRecord, settings{"/batch": "B7"}, "zip,v\n01234,1\n", "success", []string{"zip,v,batch\n01234,1,B7\n"}},
		"update keeps a field that only a later record gets": {
			records.UpdateRecord, settings{"/o/new": "n"}, `[{"o":null},{"o":{"x":1}}]`, "success", []string{`[{"o":null},{"o":{"x":1,"new":"n"}}]`},
		},
		"update keeps a type that only a later record gets": {
			records.UpdateRecord, settings{"/n[. > 1]": "many"}, `[{"n":1},{"n":2}]`, "success", []string{`[{"n":1},{"n":"many"}]`},
		},
		"update keeps a field's type where it loses nothing": {
			records.UpdateRecord, settings{"/a": "42", "/b": "007", "/c": "1.5", "/d": "false", "/e": "3"}, `{"a":1,"b":1,"c":1,"d":true,"e":0.5}`,
			"success", []string{`[{"a":42,"b":"007","c":"1.5","d":false,"e":3.0}]`},
		},
		"update copies a record into itself": {records.UpdateRecord, byPath("/old", "/"), `{"a":1}`, "success", []string{`[{"a":1,"old":{"a":1}}]`}},
		"update gathers several fields":      {records.UpdateRecord, byPath("/", "/o/*"), nested, "success", []string{`[{"x":1,"y":2}]`}},
		"partition keeps leading zeros":      {records.PartitionRecord, settings{"zip": "/zip"}, "zip\n01234\n1234\n", "success", []string{"zip\n01234\n", "zip\n1234\n"}},
		"fork keeps a record with an empty array": {
			records.ForkRecord, settings{"p": "/l"}, `[{"id":1,"l":[1,2]},{"id":2,"l":[]}]`, "fork", []string{`[{"id":1,"l":[1]},{"id":1,"l":[2]},{"id":2,"l":[]}]`},
		},
		"remove":                {records.RemoveRecordField, settings{"1": "/a", "2": "/o/x", "3": "/l[1]", "4": "/none"}, nested, "success", []string{`[{"o":{"y":2},"l":[1,3]}]`}},
		"remove from only some": {records.RemoveRecordField, settings{"1": "/a[. = 1]"}, `[{"b":0,"a":1},{"b":0,"a":2}]`, "success", []string{`[{"b":0,"a":null},{"b":0,"a":2}]`}},
		"rename": {
			records.RenameRecordField, settings{"/a": "b", "/o/*": "${field.name:toUpper()}", "/none": "z"}, nested, "success", []string{`[{"b":1,"o":{"X":1,"Y":2},"l":[1,2,3]}]`},
		},
		"update within arrays of arrays": {
			records.UpdateRecord, settings{"/l[*]/m[*]/n": "y", "/l[*]/t[*][. > 1]": "z"}, deep, "success",
			[]string{`[{"l":[{"m":[{"a":1,"n":"y"},{"a":2,"n":"y"}],"t":[1,"z","z"]},{"m":[{"a":3,"n":"y"}],"t":["z",0]}]}]`},
		},
		"remove within arrays of arrays": {
			records.RemoveRecordField, settings{"1": "/l[*]/m[*]/a", "2": "/l[*]/t[*][. > 1]"}, deep, "success",
			[]string{`[{"l":[{"m":[{},{}],"t":[1]},{"m":[{}],"t":[0]}]}]`},
		},
		"rename within arrays of arrays": {
			records.RenameRecordField, settings{"/l[*]/m[*]/a": "b"}, deep, "success", []string{strings.ReplaceAll(deep, `"a"`, `"b"`)},
		},
		"a null or an empty array does not bring a removed field back": {
			records.RemoveRecordField, settings{"1": "/o/x", "2": "/l[*]/x"}, `[{"o":{"x":1,"y":2},"l":[{"x":1,"y":2}]},{"o":null,"l":[]}]`,
			"success", []string{`[{"o":{"y":2},"l":[{"y":2}]},{"o":null,"l":[]}]`},
		},
		"rename keeps a field that the first record lacks": {
			records.RenameRecordField, settings{"/l[*]/x": "y"}, `[{"l":[]},{"l":[{"x":1}]}]`, "success", []string{`[{"l":[]},{"l":[{"y":1}]}]`},
		},
		"remove what the first record has no place for": {
			records.RemoveRecordField, settings{"1": "/o/x"}, `[{"o":null},{"o":{"x":1,"y":2}}]`, "success", []string{`[{"o":null},{"o":{"y":2}}]`},
		},
		"rename to a name that is taken": {records.RenameRecordField, settings{"/a": "o"}, nested, "failure", []string{nested}},
		"deduplicate whole records":      {records.DeduplicateRecord, nil, "a,b\nx~,y\nx,~y\nx,\nx,\n", "non-duplicate", []string{"a,b\nx~,y\nx,~y\nx,\n"}},
		"deduplicate by a path":          {records.DeduplicateRecord, settings{"k": "/a"}, "a,b\n1,x\n2,y\n1,z\n", "duplicate", []string{"a,b\n1,z\n"}},
		"no duplicates":                  {records.DeduplicateRecord, settings{"Include Zero Record FlowFiles": "false"}, "a\n1\n2\n", "duplicate", nil},
	} {
		t.Run(name, func(t *testing.T) {
			if out := process(t, c.processor, c.settings, c.in); !slices.Equal(out.Contents(c.relationship), c.want) {
				t.Errorf("got %q, want %q", out, c.want)
			}
		})
	}
}

func TestAttributes(t *testing.T) {
	for name, c := range map[string]struct {
		processor        *component.Definition
		settings         settings
		in, relationship string
		want             settings
	}{
		"stats": {
			records.CalculateRecordStats, settings{"s": "/s", "Record Stats Limit": "2"}, `[{"s":"a"},{"s":"a"},{"s":"a"},{"s":"b"},{},{}]`, "success",
			settings{"record.count": "6", "recordStats.s": "4", "recordStats.s.a": "3", "recordStats.s.<null>": "2", "recordStats.s.b": ""},
		},
		"schema": {
			records.ExtractRecordSchema, nil, `{"a":"x"}`, "success",
			settings{"avro.schema": `{"type":"record","name":"nifiRecord","namespace":"org.apache.nifi","fields":[{"name":"a","type":["string","null"]}]}`},
		},
		"validation details": {
			records.ValidateRecord, settings{
				"schema-access-strategy": "schema-text-property", "Allow Extra Fields": "false", "Validation Details Attribute Name": "why",
				"Schema Text": `{"type":"record","name":"r","fields":[{"name":"a","type":"int"},{"name":"b","type":"int"}]}`,
			}, `{"b":"x","c":1}`, "invalid",
			settings{"why": "Records in this FlowFile were invalid for the following reasons: The following 1 fields were missing: [/a]; " +
				"The following 1 fields were present in the Record but not in the schema: [/c]; " +
				"The following 1 fields had values whose type did not match the schema: [/b]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			out := process(t, c.processor, c.settings, c.in)
			if len(out[c.relationship]) != 1 {
				t.Fatalf("got %q", out)
			}
			for key, want := range c.want {
				if got := out[c.relationship][0].Attributes[key]; got != want {
					t.Errorf("%s = %q, want %q", key, got, want)
				}
			}
		})
	}
}

func rows(n int, row func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(row(i) + "\n")
	}
	return text.String()
}

func TestSplitBeyondMemory(t *testing.T) {
	const n = 30_000
	in := rows(n, func(i int) string { return fmt.Sprintf(`{"n":%d}`, i) })
	pieces := process(t, records.SplitRecord, settings{"Records Per Split": "1"}, in)["splits"]
	if len(pieces) != n {
		t.Fatalf("got %d pieces", len(pieces))
	}
	for i, piece := range pieces {
		if a := piece.Attributes; piece.Content != fmt.Sprintf(`{"n":%d}`, i) || a["fragment.index"] != strconv.Itoa(i) || a["fragment.count"] != strconv.Itoa(n) {
			t.Fatalf("piece %d is %q", i, piece)
		}
	}
	if out := process(t, records.SplitRecord, settings{"Records Per Split": "1"}, in+"{"); len(out) != 1 || !slices.Equal(out.Contents("failure"), []string{in + "{"}) {
		t.Errorf("a fault at the end gave %d pieces", len(out["splits"]))
	}
}

func TestPartitionIntoManyGroups(t *testing.T) {
	const n, groups = 60_000, 290
	// Groups of either side of the size at which they are gathered in memory.
	key := func(i int) int { return i%groups + groups*min(i/59_000, 1) }
	want := map[string]string{}
	in := "k,n\n" + rows(n, func(i int) string {
		want[strconv.Itoa(key(i))] += fmt.Sprintf("%d,%d\n", key(i), i)
		return fmt.Sprintf("%d,%d", key(i), i)
	})
	out := process(t, records.PartitionRecord, settings{"k": "/k"}, in)["success"]
	if len(out) != len(want) {
		t.Fatalf("got %d groups, want %d", len(out), len(want))
	}
	for _, f := range out {
		if f.Content != "k,n\n"+want[f.Attributes["k"]] || f.Attributes["fragment.count"] != strconv.Itoa(len(want)) {
			t.Fatalf("got %q", f)
		}
	}
}

func BenchmarkProcessors(b *testing.B) {
	const n = 100_000
	in := "id,name,country,amount\n" + rows(n, func(i int) string { return fmt.Sprintf("%d,name %d,c%d,%d.25", i, i, i%5, i%400) })
	for _, c := range []struct {
		name      string
		processor *component.Definition
		settings  settings
	}{
		{"Convert", records.ConvertRecord, nil},
		{"UpdateLiteral", records.UpdateRecord, settings{"/name": "x", "/new": "${filename}"}},
		{"UpdateExpression", records.UpdateRecord, settings{"/name": "${field.value:toUpper()}"}},
		{"UpdateCopy", records.UpdateRecord, byPath("/copy", "/name")},
		{"UpdateFunction", records.UpdateRecord, byPath("/name", "toUpperCase(/name)")},
		{"Remove", records.RemoveRecordField, settings{"p": "/name"}},
		{"Split", records.SplitRecord, settings{"Records Per Split": "1000"}},
		{"Partition", records.PartitionRecord, settings{"c": "/country"}},
		{"Validate", records.ValidateRecord, nil},
		{"Deduplicate", records.DeduplicateRecord, nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(in)))
			b.ReportAllocs()
			for b.Loop() {
				if out := process(b, c.processor, c.settings, in); len(out["failure"]) > 0 {
					b.Fatal(out["failure"][0].Attributes)
				}
			}
		})
	}
}
