package jsonpath_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/jsonpath"
)

func TestCursorDecodesAsTheStandardLibrary(t *testing.T) {
	for _, text := range []string{`7`, `"\u00e9"`, `[]`, `{ }`, `[[],{},[null]]`, `{"a\"": [1.50, true , false], "b" : {"c": "]}"}, "b": {"": null} }`} {
		var want any
		in := json.NewDecoder(strings.NewReader(text))
		in.UseNumber()
		root, err := jsonpath.ParseBytes([]byte(text))
		if err != nil || in.Decode(&want) != nil {
			t.Fatal(text, err)
		}
		cursor := root.Cursor()
		if got := cursor.Decode(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %#v", text, got)
		}
	}
}
