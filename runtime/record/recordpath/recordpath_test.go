package recordpath_test

import (
	"bytes"
	stdjson "encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
	"millrace.dev/millrace/runtime/services/json"
)

// parse reads a record in which objects under names that end in Map are maps.
func parse(t testing.TB, text string) *record.Record {
	t.Helper()
	v, err := json.ParseValue(text, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	var shape record.Shape
	shape.Add(v)
	schema := shape.Schema()
	for i, field := range schema.Fields {
		if strings.HasSuffix(field.Name, "Map") {
			var element *record.Type
			for _, entry := range field.Type.Schema.Fields {
				element = record.MergeTypes(element, entry.Type)
			}
			schema.Fields[i].Type = record.MapOf(element)
		}
	}
	if v, err = json.ParseValue(text, schema.Type(), nil); err != nil {
		t.Fatal(err)
	}
	return v.Record()
}

func render(v record.Value) string { return string(json.AppendValue(nil, v, nil)) }

func TestVectors(t *testing.T) {
	data, err := os.ReadFile("testdata/record-path.jsonl")
	if err != nil || len(data) == 0 {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var vector struct {
			Path, Error string
			Record      stdjson.RawMessage
			Want        []any
		}
		if err := stdjson.Unmarshal(line, &vector); err != nil {
			t.Fatal(err)
		}
		var fields []recordpath.Field
		stage := "compile"
		path, err := recordpath.Compile(vector.Path)
		if err == nil {
			stage = "eval"
			fields, err = path.Select(parse(t, string(vector.Record)), nil)
		}
		got := make([]any, len(fields))
		for i, f := range fields {
			if err := stdjson.Unmarshal([]byte(render(f.Value)), &got[i]); err != nil {
				t.Fatal(err)
			}
		}
		if err != nil && stage != vector.Error || err == nil && !reflect.DeepEqual(got, vector.Want) {
			t.Errorf("%s: got %v, %v; want %v %s", vector.Path, got, err, vector.Want, vector.Error)
		}
	}
}

const order = `{"id":1,"to":{"city":"Oslo"},"lines":[{"q":1},{"q":2},{"q":3}],"tags":["a","b"],"labelMap":{"k":"v"}}`

func TestChanges(t *testing.T) {
	set := func(f recordpath.Field) error { return f.Set(record.StringValue("x")) }
	rename := func(f recordpath.Field) error { return f.Rename("n") }
	for _, test := range []struct {
		path   string
		change func(recordpath.Field) error
		from   string
		to     string
	}{
		{"/id", set, `"id":1`, `"id":"x"`},
		{"/new", set, `"v"}}`, `"v"},"new":"x"}`},
		{"/to/zip", set, `"Oslo"`, `"Oslo","zip":"x"`},
		{"/lines[*][./q > 1]/q", set, `2},{"q":3`, `"x"},{"q":"x"`},
		{"/tags[*]", set, `"a","b"`, `"x","x"`},
		{"/labelMap['k','l']", set, `"v"`, `"x","l":"x"`},
		{"//city", set, `Oslo`, `x`},
		{"/gone/child", set, ``, ``},
		{"/lines[*]/q", rename, `"q"`, `"n"`},
		{"/id", nil, `"id":1,`, ``},
		{"/lines[0,2,0]", nil, `{"q":1},{"q":2},{"q":3}`, `{"q":2}`},
		{"/labelMap['k']", nil, `"k":"v"`, ``},
	} {
		r := parse(t, order)
		path, err := recordpath.Compile(test.path)
		if err != nil {
			t.Fatal(err)
		}
		if test.change == nil {
			err = path.Remove(r)
		} else {
			fields, _ := path.Select(r, nil)
			for i := 0; i < len(fields) && err == nil; i++ {
				err = test.change(fields[i])
			}
		}
		got, want := render(record.NestedValue(r)), strings.ReplaceAll(order, test.from, test.to)
		if err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", test.path, got, err, want)
		}
		// The schema must have followed the change, or a writer would undo it.
		if typed, err := json.ParseValue(got, r.Schema().Type(), nil); err != nil || render(typed) != want {
			t.Errorf("%s: by its schema the record is %s, %v", test.path, render(typed), err)
		}
	}
}

func TestTopLevelFieldsAllocateNothing(t *testing.T) {
	r := parse(t, order)
	path, _ := recordpath.Compile("/id[. > 0]")
	fields := make([]recordpath.Field, 0, 8)
	if n := testing.AllocsPerRun(10, func() {
		fields, _ = path.Select(r, fields[:0])
		_ = fields[0].Set(record.StringValue("7"))
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"/lines[0..-1][not(./q = 2)]/../*", "//*", `join('\t', /tags, padLeft(/id, 3))`, "/labelMap['k']", "recordOf('a', /to)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := recordpath.Compile(text)
		if err != nil {
			return
		}
		r := parse(t, order)
		fields, _ := path.Select(r, nil)
		for _, field := range fields {
			_ = field.Set(record.IntValue(1))
		}
		_ = path.Remove(r)
		if out := render(record.NestedValue(r)); !stdjson.Valid([]byte(out)) {
			t.Errorf("%s left %s", text, out)
		}
	})
}
