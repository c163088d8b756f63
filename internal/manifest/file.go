package manifest

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/component"
)

// Located is embedded in a struct to receive the line on which [DecodeFile] found it.
type Located struct{ Line int }

func (l *Located) locate(line int) { l.Line = line }

// DecodeFile reads a YAML file that is no manifest, with the same checks and
// messages, and returns a T for each document. Fields are named by their JSON
// tags. Strings need no quotes, and a [yaml.Node] is filled as it is.
func DecodeFile[T any](path string) ([]T, component.Problems) {
	var s Set
	data, err := ReadFile(path, nil)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		s.malformed("%v", err)
		return nil, s.Problems
	}
	nodes, err := documents(data)
	if err != nil {
		s.malformed("%s is not valid YAML: %v", path, err)
		return nil, s.Problems
	}
	d := &decoder{file: path, asTyped: true}
	nodes = slices.DeleteFunc(nodes, func(n *yaml.Node) bool { return shape(n) == nothing })
	values := make([]T, len(nodes))
	for i, n := range nodes {
		if !d.bounded(n, 0) {
			d.tooManyAliases(n)
			break
		}
		if d.expect(n, "the document", aMap) {
			d.decode(n, reflect.ValueOf(&values[i]).Elem(), "")
		}
	}
	return values, d.problems
}
