package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// documents parses a stream of YAML documents or, as kubectl also takes, of
// JSON values. On an error, it returns those that came before it.
func documents(text []byte) ([]*yaml.Node, error) {
	// JSON is nearly YAML, but for its escapes of characters beyond 16 bits.
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		if nodes, err := jsonDocuments(text); err == nil {
			return nodes, nil
		}
	}
	var nodes []*yaml.Node
	for stream := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := stream.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nodes, nil
		case err != nil && strings.Contains(err.Error(), "unknown anchor"):
			// The parser's message holds the anchor, which may be an unquoted password.
			return nodes, errors.New("a value starts with *, and refers to no anchor; quote it")
		case err != nil:
			return nodes, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		}
		nodes = append(nodes, document.Content...)
	}
}

func jsonDocuments(text []byte) ([]*yaml.Node, error) {
	stream := json.NewDecoder(bytes.NewReader(text))
	stream.UseNumber()
	open := []*yaml.Node{{}}
	for line, offset := 1, int64(0); ; offset = stream.InputOffset() {
		token, err := stream.Token()
		if errors.Is(err, io.EOF) && len(open) == 1 {
			return open[0].Content, nil
		}
		if err != nil {
			return nil, err
		}
		line += bytes.Count(text[offset:stream.InputOffset()], []byte("\n"))
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		parent, n := open[len(open)-1], &yaml.Node{Kind: yaml.ScalarNode, Line: line}
		parent.Content = append(parent.Content, n)
		switch token := token.(type) {
		case json.Delim:
			if n.Kind = yaml.MappingNode; token == '[' {
				n.Kind = yaml.SequenceNode
			}
			if open = append(open, n); len(open) > maxJSONDepth {
				return nil, errors.New("nested too deeply")
			}
		case string:
			n.Value, n.Style = token, yaml.DoubleQuotedStyle
		case nil:
		default:
			n.Value = fmt.Sprint(token)
		}
	}
}

// maxJSONDepth is the YAML parser's limit, whose message is the one shown.
const maxJSONDepth = 10_000

// field returns the value of a map's entry, or an empty node.
func field(n *yaml.Node, name string) *yaml.Node {
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if n.Content[i].Value == name {
			return target(n.Content[i+1])
		}
	}
	return &yaml.Node{}
}
