package jolt_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/jolt"
)

func run(operation, spec, in string) (string, error) {
	transform, err := jolt.Compile(operation, spec)
	if err != nil {
		return "", fmt.Errorf("invalid: %w", err)
	}
	return apply(transform, in)
}

func apply(transform *jolt.Transform, in string) (string, error) {
	document, _, err := jolt.Parse(in)
	if err != nil {
		return "", err
	}
	if document, err = transform.Apply(document); err != nil {
		return "", err
	}
	out, err := jolt.AppendJSON(nil, document)
	return string(out), err
}

// An answer is what Jolt 1.2.0 gave for a generated chain and document: JSON, FAIL or INVALID.
type answer struct{ Spec, In, Want string }

func answers(t testing.TB) (all []answer) {
	data, err := os.ReadFile("testdata/answers.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var a answer
		if err := json.Unmarshal([]byte(line), &a); err != nil {
			t.Fatal(err)
		}
		all = append(all, a)
	}
	return all
}

func TestAgreesWithJolt(t *testing.T) {
	for _, a := range answers(t) {
		got, err := run(jolt.Chain, a.Spec, a.In)
		if err != nil {
			if got = "FAIL"; strings.HasPrefix(err.Error(), "invalid") {
				got = "INVALID"
			}
		}
		if got != a.Want {
			t.Errorf("%s on %s\n got %s (%v)\nwant %s", a.Spec, a.In, got, err, a.Want)
		}
	}
}

func TestKeepsData(t *testing.T) {
	for _, c := range []struct{ operation, spec, in, want string }{
		{jolt.Shift, `{"*":"&"}`, `{"z":123456789012345678901234567890,"a":1e400,"m":1e-400,"d":1.50}`, `{"z":123456789012345678901234567890,"a":1e400,"m":1e-400,"d":1.5}`},
		{jolt.ModifyOverwrite, `{"*":"=intSum"}`, `{"a":[2147483647,1],"b":[9223372036854775807,1]}`, `{"a":2147483648,"b":9223372036854775808}`},
		{jolt.ModifyOverwrite, `{"a":"=toLong"}`, `{"a":"12345678901234567890123"}`, `{"a":12345678901234567890123}`},
		{jolt.ModifyOverwrite, `{"a":"=multiply(@0,0.5)"}`, `{"a":100000000000000000001}`, `{"a":50000000000000000000.5}`},
		{jolt.Default, `{"z":1,"a":{"y":2,"b":3}}`, `{}`, `{"z":1,"a":{"y":2,"b":3}}`},
		{jolt.Sort, ``, `{"\uFF21":1,"😀":2,"b":3,"~":4}`, `{"~":4,"b":3,"😀":2,"Ａ":1}`},
		{jolt.Remove, "/* a */ {\"a//\": \"\" // b\n}", `{"a//":1, /* c */ "b":2}`, `{"b":2}`},
	} {
		if got, err := run(c.operation, c.spec, c.in); got != c.want {
			t.Errorf("%s on %s = %s, %v; want %s", c.spec, c.in, got, err, c.want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for _, c := range []struct{ operation, spec, in, want string }{
		{jolt.Chain, `[{"operation":"sort"},{"operation":"shift","spec":{"a":{"b":"c.*"}}}]`, ``, `step 2: at "a": at "b"`},
		{jolt.Shift, "{\n\"a\": }", ``, "line 2"},
		{jolt.Shift, `{"a":"&5"}`, `{"a":1}`, "5 levels from $.a"},
		{jolt.Shift, `{"*":"[&]"}`, `{"2000000000":1}`, "past the end"},
		{jolt.ModifyOverwrite, `{"a":"@1","b":"@1"}`, `{}`, "contains itself"},
		{jolt.Sort, ``, strings.Repeat("[", 1e6), "1000 levels"},
	} {
		if _, err := run(c.operation, c.spec, c.in); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.spec, err, c.want)
		}
	}
}

func TestDocumentsShareNothing(t *testing.T) {
	transform, err := jolt.Compile(jolt.Chain, `[
		{"operation":"modify-default","spec":{"seen":{}}},
		{"operation":"shift","spec":{"seen":"all","*":"all.&"}}]`)
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"a", "b"} {
		if got, err := apply(transform, `{"seen":null,"`+key+`":1}`); got != `{"all":{"`+key+`":1}}` {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func FuzzTransform(f *testing.F) {
	for i, a := range answers(f) {
		if i%10 == 0 {
			f.Add(a.Spec, a.In)
		}
	}
	f.Fuzz(func(t *testing.T, spec, in string) {
		if out, err := run(jolt.Chain, spec, in); err == nil && !json.Valid([]byte(out)) {
			t.Errorf("the result is not JSON: %s", out)
		}
	})
}

func BenchmarkChain(b *testing.B) {
	transform, err := jolt.Compile(jolt.Chain, `[
		{"operation":"shift","spec":{"id":"order.id","user":{"*":"order.customer_&"},"lines":{"*":{"sku|qty|price":"items[&1].&"}}}},
		{"operation":"modify-overwrite-beta","spec":{"items":{"*":{"total":"=multiply(@(1,qty),@(1,price))","sku":"=toLower"}}}},
		{"operation":"default","spec":{"order":{"currency":"EUR"}}},
		{"operation":"remove","spec":{"order":{"customer_tel":""}}}]`)
	if err != nil {
		b.Fatal(err)
	}
	for _, lines := range []int{2, 1000, 10_000} {
		in := `{"id":7,"user":{"name":"Zoë","mail":"z@x.test","tel":null},"lines":[` +
			strings.Repeat(`{"sku":"AB-1","qty":2,"price":4.5},`, lines-1) + `{"sku":"B","qty":1,"price":10}]}`
		b.Run(fmt.Sprint(lines, "lines"), func(b *testing.B) {
			b.SetBytes(int64(len(in)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := apply(transform, in); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
