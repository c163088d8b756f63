package manifest

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Encode returns objects as YAML documents, with their fields in the order of
// their types. No value is left for kubectl to take as a number or a boolean.
func Encode(objects ...any) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, object := range objects {
		data, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		nodes, err := jsonDocuments(data)
		if err != nil {
			return nil, err
		}
		// The API types put kind first, and people put apiVersion first.
		if top := nodes[0].Content; len(top) >= 4 && top[2].Value == "apiVersion" {
			nodes[0].Content = slices.Concat(top[2:4], top[:2], top[4:])
		}
		restyle(nodes[0], "")
		if err := encoder.Encode(nodes[0]); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}

var plainKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z]([\w ./-]*\w)?$`) })

// restyle takes the quotes off the keys that need none, and off what identifies
// an object. It makes blocks of texts of several lines, and rows of lists of strings.
func restyle(n *yaml.Node, key string) {
	switch n.Kind {
	case yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 {
			name, value := n.Content[i], n.Content[i+1]
			unquote(name)
			restyle(value, name.Value)
			if key == "" && (name.Value == "apiVersion" || name.Value == "kind") {
				unquote(value)
			}
		}
	case yaml.SequenceNode:
		n.Style = yaml.FlowStyle
		for _, item := range n.Content {
			if item.Kind != yaml.ScalarNode {
				n.Style = 0
				restyle(item, key)
			}
		}
	default:
		// A block cannot keep other line breaks, and misreads leading blanks.
		if strings.Contains(n.Value, "\n") && n.Value[0] > ' ' && !strings.ContainsAny(n.Value, "\r\u0085\u2028\u2029") {
			n.Style = yaml.LiteralStyle
		}
	}
}

func unquote(n *yaml.Node) {
	if plainKey().MatchString(n.Value) && shape(&yaml.Node{Kind: yaml.ScalarNode, Value: n.Value}) == aString {
		n.Style = 0
	}
}
