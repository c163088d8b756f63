package jsonpath_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/jsonpath"
)

const order = `{
  "id": 77, "name": "Zo\u00eb", "note": null, "limit": 2, "a b": 1, "x.y": 2,
  "tags": ["red", "big"], "none": [], "ship": {"city": "Oslo", "zip": "0150"},
  "lines": [
    {"sku": "A1", "qty": 2, "price": 4.50, "sizes": ["S", "M"]},
    {"sku": "B2", "qty": 1, "price": -3.5, "gift": true, "sizes": []},
    {"sku": "C3", "qty": 10, "price": -0.25, "ref": 9007199254740993, "gift": null}
  ]
}`

func compile(t testing.TB, text string) *jsonpath.Path {
	t.Helper()
	path, err := jsonpath.Compile(text)
	if err != nil {
		t.Fatalf("Compile(%s): %v", text, err)
	}
	return path
}

func parse(t testing.TB, text string) jsonpath.Value {
	t.Helper()
	document, err := jsonpath.Parse(text)
	if err != nil {
		t.Fatalf("Parse(%.40s): %v", text, err)
	}
	return document
}

func outcome(text string, err error) string {
	if errors.Is(err, jsonpath.ErrNotFound) {
		return "not found"
	} else if err != nil {
		return "error"
	}
	return text
}

var reads = [][2]string{
	{"$.name", "Zoë"}, {"ship.zip", "0150"}, {"$.note", "null"}, {"$['a b']", "1"}, {`$["x.y"]`, "2"},
	{"$.nope", "not found"}, {"$.note.x", "not found"}, {"$.id[0]", "not found"}, {"$.lines.sku", "not found"},
	{"$.tags.[0]", "red"}, {"$.tags[-1]", "big"}, {"$.tags[2]", "not found"}, {"$.tags[-3]", "not found"}, {"$.tags[0]]", "red"},
	{"$.ship.*", `["Oslo","0150"]`}, {"$.nope[*]", "not found"}, {"$.id.*", "[]"}, {"$.lines[*].gift", "[true,null]"},
	{"$.lines[2, 0].qty", "[10,2]"}, {"$.lines[1:].qty", "[1,10]"}, {"$.lines[:-1].qty", "[2,1]"}, {"$.lines[-9:].qty", "[2,1,10]"},
	{"$['name','nope','id']", `{"name":"Zoë","id":77}`}, {"$['ship','nope'].city", `["Oslo"]`},
	{"$..price", "[4.5,-3.5,-0.25]"}, {"$..nope", "[]"}, {"$..sizes[0]", `["S"]`}, {"$..[?(@.qty > 5)].sku", `["C3"]`},
	{"$..['sku','gift']", `[{"sku":"B2","gift":true},{"sku":"C3","gift":null}]`},
	{"$.ship[?(@.city == 'Oslo')].zip", `["0150"]`}, {"$.tags[?(@ != 'red')]", `["big"]`}, {"$.id[?(@ > 1)]", "error"},
	{"$.tags.length()", "2"}, {"$.name.length()", "null"}, {"$.lines[*].sizes.size()", "[2,0]"}, {"$..sizes.length()", "2"},
	{"$..qty.sum()", "13.0"}, {"$.max($.lines[1:].price)", "-0.25"}, {"$..price.min()", "-3.5"}, {"$.avg(1, $.limit)", "1.5"},
	{"$.stddev(1, 3)", "1.0"}, {"$.none.sum()", "error"}, {"$.ship.keys()", "[city, zip]"}, {"$.tags.nope()", "error"},
	{"$.tags.first()", "red"}, {"$.tags.last()", "big"}, {"$.tags.index(1)", "big"}, {"$.none.first()", "error"},
	{`$.concat($.name, " ", $.id)`, "Zoë 77"}, {`$.tags.append("new")`, `["red","big","new"]`},
}

func TestRead(t *testing.T) {
	document := parse(t, order)
	for _, c := range reads {
		v, err := compile(t, c[0]).Read(document)
		if got := outcome(v.Text(), err); got != c[1] {
			t.Errorf("%s = %s (%v), want %s", c[0], got, err, c[1])
		}
	}
}

func TestFilters(t *testing.T) {
	document := parse(t, order)
	for filter, want := range map[string]string{
		"@.gift": "B2 C3", "!@.gift": "A1", "@.gift == null": "C3", "@.gift != true": "A1 C3",
		"@.qty>1&&@.price<0": "C3", "@.qty == 1 || @.qty == 2 && @.price < 0": "B2", "!(@.qty <= 2)": "C3",
		"@.qty >= $.limit": "A1 C3", "@.qty == '2'": "A1", "@.qty === '2'": "", "@.qty !== 2.0": "B2 C3",
		"@.price == 4.5": "A1", "@.price > -.5": "A1 C3", "@.sku > 'B'": "B2 C3", "@.sku > 1": "",
		"@.ref == 9007199254740992": "", "@.ref > 9007199254740992": "C3",
		"@.sku =~ /[ab].*/i": "A1 B2", "@.sku =~ /A/": "", "@.sizes =~ /M/": "A1",
		`@.sku in ['A1', "C3"]`: "A1 C3", "@.qty NIN [1,2]": "C3", "'S' in @.sizes": "A1", "@['sku'] in [B2]": "B2",
		"@.sizes subsetof ['S','M','L']": "A1 B2", "@.sizes anyof ['M','L']": "A1", "@.sizes noneof ['M']": "B2",
		"@.sizes all ['S']": "A1", "@.sizes contains 'S'": "A1", "@.sku contains '3'": "C3", "@.sizes == ['S','M']": "A1",
		"@.sizes size 2": "A1", "@.sizes empty true": "B2", "@.sizes.length() > 0": "A1",
		"$.ship == {'zip':'0150','city':'Oslo'}": "A1 B2 C3", "@.sizes[?(@ == 'S')] empty false": "A1",
	} {
		var got []string
		err := compile(t, "$.lines[?("+filter+")].sku").Each(document, func(v jsonpath.Value) error {
			got = append(got, v.Text())
			return nil
		})
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s selects %v (%v), want %s", filter, got, err, want)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for text, want := range map[string]string{
		" ": "empty", "$.": "end with a dot", "$a": "character 2, expected . or [", "$.a b.c": "['the key']",
		"$...a": "expected a key", "$['a": "never closed", "$[a]": "expected an index", "$[:]": "[*]", "$[1-]": "not an index",
		"$[?(@.a = 1)]": "expected one of", "$[?(@.a == b)]": "quoted string", "$[?(@.a]": "expected )", "$[?(@ =~ /(/)]": "character",
		"$[?" + strings.Repeat("(", 5000): "1000 levels", strings.Repeat("a.", 5000) + "a": "1000 steps",
	} {
		if _, err := jsonpath.Compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Compile(%.30s) = %v, want %q", text, err, want)
		}
	}
}

func TestParseAndWrite(t *testing.T) {
	for text, want := range map[string]string{
		"{\r\n \"a b\" : [ 1 , true ]\r\n}\r\n":       `{"a b":[1,true]}`,
		`{"a":"}"} and more`:                          `{"a":"}"}`,
		`["\u00e9\/\ud83d\ude00\u001f\n\"\\"]`:        `["é/😀\u001F\n\"\\"]`,
		`[1.50,1e3,0.00001,12345678.9,-0,-0.0,2.00]`:  `[1.5,1000.0,1.0E-5,1.23456789E7,0,-0.0,2.0]`,
		`[12345678901234567890,1234567890.123456789]`: `[12345678901234567890,1234567890.123456789]`,
		`[1e400,1e-400]`:                              `[1e400,1e-400]`,
		"":                                            "the text is empty, which is not JSON",
		"{\n\"a\":1,}":                                "not valid JSON at line 2, column 7: invalid character '}' looking for beginning of object key string",
		strings.Repeat("[", 1<<20):                    "the JSON nests more than 1000 levels deep",
	} {
		document, err := jsonpath.Parse(text)
		got := string(document.AppendJSON(nil))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%.50q gives %s, want %s", text, got, want)
		}
	}
	parse(t, strings.Repeat("[", jsonpath.MaxDepth)+strings.Repeat("]", jsonpath.MaxDepth))
}

func TestEdits(t *testing.T) {
	document, x := parse(t, ` {"a": [1, 2, 3], "o": {"k": 1.50, "o": {}}, "z": null}`), jsonpath.StringValue("x")
	for _, c := range [][3]string{
		{"delete", "$.a[0,2]", `{"a":[2],"o":{"k":1.5,"o":{}},"z":null}`},
		{"delete", "$['a','o']", `{"z":null}`},
		{"delete", "$..*", `{}`},
		{"delete", "$.nope", "not found"},
		{"set", "$.a[?(@ > 1)]", `{"a":[1,"x","x"],"o":{"k":1.5,"o":{}},"z":null}`},
		{"set", "$", "error"},
		{"set", "$.a.length()", "error"},
		{"add", "$['a','z']", `{"a":[1,2,3,"x"],"o":{"k":1.5,"o":{}},"z":null}`},
		{"add", "$.o", "error"},
		{"put", "$..o", `{"a":[1,2,3],"o":{"k":"x","o":{"k":"x"}},"z":null}`},
		{"put", "$", `{"a":[1,2,3],"o":{"k":1.5,"o":{}},"z":null,"k":"x"}`},
	} {
		path := compile(t, c[1])
		got := map[string]string{
			"delete": outcome(path.Delete(document)), "set": outcome(path.Set(document, x)),
			"add": outcome(path.Add(document, x)), "put": outcome(path.Put(document, "k", x)),
		}[c[0]]
		if got != c[2] {
			t.Errorf("%s %s = %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestGroupTakesTheLastOfARepeatedKey(t *testing.T) {
	results := make([]jsonpath.Value, 3)
	group := jsonpath.NewGroup(compile(t, "a.x"), compile(t, "a.y[1]"), compile(t, "a.y[-1]"))
	if _, err := group.Parse(`{"a":{"x":1},"\u0061":{"y":[2,3,4]}}`, results); err != nil {
		t.Fatal(err)
	}
	if results[0].Kind() != jsonpath.Missing || results[1].Text() != "3" || results[2].Text() != "4" {
		t.Errorf("got %v", results)
	}
}

func TestStreamAgreesWithEach(t *testing.T) {
	const text = " " + order
	for _, pathText := range []string{
		"$", "$.*", "$.lines", "$.lines[*].gift", "$.lines[0].sizes", "$.lines.*..sizes[*]", "$.ship.*", "$.none",
		"$.id", "$.id.*", "$.nope", "$.nope.*", "$.id.x", "$.lines[7]", "$.lines[7].*", "$.ship[0].*", "$.lines.x.*",
	} {
		path := compile(t, pathText)
		var each, streamed string
		record := func(into *string) func(jsonpath.Value) error {
			return func(v jsonpath.Value) error {
				at, _ := v.Offset()
				*into += fmt.Sprintln(at, v.Raw())
				return nil
			}
		}
		eachErr, streamErr := path.Each(parse(t, text), record(&each)), path.Stream(strings.NewReader(text), record(&streamed))
		if !path.Streams() || each != streamed || fmt.Sprint(eachErr) != fmt.Sprint(streamErr) {
			t.Errorf("%s: Each gives %s(%v), and Stream %s(%v)", path, each, eachErr, streamed, streamErr)
		}
	}
}

func TestStreamErrors(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":[1,}`: "not valid JSON at byte", `{"a":[1]`: "not valid JSON", `{"a":[1],"a":[2]}`: "occurs twice",
		"{\"a\":[]}\n{}": "more than one", `{"a":[` + strings.Repeat("[", 2000) + strings.Repeat("]", 2001) + "}": "1000 levels",
	} {
		err := compile(t, "$.a").Stream(strings.NewReader(text), func(jsonpath.Value) error { return nil })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gives %v, want %q", text, err, want)
		}
	}
}

func TestAppendPretty(t *testing.T) {
	got := string(parse(t, `{"a":[1.50,{"b":{}},[]],"c":"["}`).AppendPretty(nil))
	if want := "{\n  \"a\" : [ 1.5, {\n    \"b\" : { }\n  }, [ ] ],\n  \"c\" : \"[\"\n}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestParseAgreesWithEncodingJSONAfterEachSmallChange(t *testing.T) {
	const text = `{"a long key, with \u00e9 and \"é\"":[-0.5e+3,10,true,false,null,{},[ ]], "b" : "0123456789\\\/\n"}`
	for at := range len(text) {
		for c := range 256 {
			for _, changed := range []string{text[:at] + string([]byte{byte(c)}) + text[at+1:], text[:at] + text[at+1:], text[:at]} {
				v, err := jsonpath.Parse(changed)
				if whole := err == nil && v.Raw() == changed; whole != json.Valid([]byte(changed)) {
					t.Fatalf("%q gives %q, %v", changed, v.Raw(), err)
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range reads {
		f.Add(c[0], order)
	}
	f.Add("$[?(@.a in [1,{'b':2}] && !(@ =~ /x/i))]", `[{"a":1e0},"\ud800"] `)
	f.Fuzz(func(t *testing.T, pathText, text string) {
		path, pathErr := jsonpath.Compile(pathText)
		document, err := jsonpath.Parse(text)
		if err != nil && json.Valid([]byte(text)) && len(text) < jsonpath.MaxDepth {
			t.Fatalf("valid JSON refused: %v", err)
		}
		if err == nil && !json.Valid([]byte(document.Raw())) {
			t.Fatalf("%s is accepted", document.Raw())
		}
		if err != nil || pathErr != nil {
			return
		}
		v, err := path.Read(document)
		if err == nil && !json.Valid(v.AppendJSON(nil)) {
			t.Fatalf("Read gives %s", v.AppendJSON(nil))
		}
		if at, ok := v.Offset(); ok && !strings.HasPrefix(text[at:], v.Raw()) {
			t.Fatalf("%s is not at offset %d", v.Raw(), at)
		}
		grouped := make([]jsonpath.Value, 1)
		if _, err := jsonpath.NewGroup(path).Parse(text, grouped); err == nil && grouped[0].Raw() != v.Raw() {
			t.Fatalf("a group gives %s, and the path alone %s", grouped[0].Raw(), v.Raw())
		}
		if edited, err := path.Delete(document); err == nil && !json.Valid([]byte(edited)) {
			t.Fatalf("Delete gives %s", edited)
		}
	})
}

func BenchmarkGroup(b *testing.B) {
	group := jsonpath.NewGroup(compile(b, "$.id"), compile(b, "$.ship.city"), compile(b, "$.ship.zip"))
	var results [3]jsonpath.Value
	b.SetBytes(int64(len(order)))
	for b.Loop() {
		if _, err := group.Parse(order, results[:]); err != nil {
			b.Fatal(err)
		}
	}
}
