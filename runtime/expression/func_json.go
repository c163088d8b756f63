package expression

import (
	"errors"
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/jsonpath"
)

var jsonPaths = cache[*jsonpath.Path]{compile: jsonpath.Compile}

func jsonFunctions() map[string]*function {
	return map[string]*function{
		"isJson":         testValue(isJSON),
		"jsonPath":       onJSON(readJSON),
		"jsonPathDelete": onJSON(deleteJSON),
		"jsonPathSet":    onJSON(editJSON((*jsonpath.Path).Set), untyped),
		"jsonPathAdd":    onJSON(editJSON((*jsonpath.Path).Add), untyped),
		"jsonPathPut":    onJSON(putJSON, untyped, String),
	}
}

func isJSON(v value) bool {
	s := java.Trim(v.s)
	between := func(first, last string) bool { return strings.HasPrefix(s, first) && strings.HasSuffix(s, last) }
	if !between("[", "]") && !between("{", "}") {
		return false
	}
	_, err := jsonpath.Parse(s)
	return err == nil
}

// A jsonUse is given the arguments that follow the path. As in NiFi, a path that cannot be applied to
// the document gives empty text, not an error.
type jsonUse func(path *jsonpath.Path, document jsonpath.Value, args []value) (string, error)

// onJSON is a function of a JSON document, a path, and any further arguments.
func onJSON(use jsonUse, params ...Type) *function {
	return &function{
		subject: String, params: append([]Type{String}, params...), result: String, nullArgs: nullPasses,
		prepare: func(args []operand) (applier, error) {
			for _, arg := range args {
				if arg.typ == Date || arg.typ == Instant {
					return nil, fmt.Errorf("%s cannot go into JSON; use format or toNumber", arg.typ)
				}
			}
			getPath, err := jsonPaths.checked(args[0])
			return func(v value, args []value) (value, error) {
				if v.s == "" {
					return null, errors.New("the subject is empty")
				}
				document, err := jsonpath.Parse(v.s)
				if err != nil {
					return null, err
				}
				path, err := getPath(args[0].s)
				if err != nil {
					return null, err
				}
				text, err := use(path, document, args[1:])
				return stringValue(text), err
			}, err
		},
	}
}

// readJSON gives the element of an array that has only one, and nothing for null.
func readJSON(path *jsonpath.Path, document jsonpath.Value, _ []value) (string, error) {
	found, err := path.Read(document)
	for err == nil && found.Kind() == jsonpath.Array && found.Len() == 1 {
		for _, only := range found.Children() {
			found = only
		}
	}
	if err != nil || found.Kind() == jsonpath.Null {
		return "", nil
	}
	return strings.Clone(found.Text()), nil // so that a small result does not keep a large document alive
}

func deleteJSON(path *jsonpath.Path, document jsonpath.Value, _ []value) (string, error) {
	edited, err := path.Delete(document)
	return unlessNotFound(document, edited, err), nil
}

func editJSON(edit func(path *jsonpath.Path, document, item jsonpath.Value) (string, error)) jsonUse {
	return func(path *jsonpath.Path, document jsonpath.Value, args []value) (string, error) {
		edited, err := edit(path, document, jsonValue(args[0]))
		return unlessNotFound(document, edited, err), nil
	}
}

func putJSON(path *jsonpath.Path, document jsonpath.Value, args []value) (string, error) {
	if args[0].isNull() {
		return "", errNoValue(1)
	}
	edited, _ := path.Put(document, args[0].text(), jsonValue(args[1]))
	return edited, nil
}

// unlessNotFound gives back the document if an edit found nothing to change.
func unlessNotFound(document jsonpath.Value, edited string, err error) string {
	if errors.Is(err, jsonpath.ErrNotFound) {
		return string(document.AppendJSON(nil))
	}
	return edited
}

func jsonValue(v value) jsonpath.Value {
	if v.typ != String {
		if parsed, err := jsonpath.Parse(v.textOrNull()); err == nil { // which NaN and Infinity are not
			return parsed
		}
	}
	return jsonpath.StringValue(v.text())
}
