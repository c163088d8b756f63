package flowtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"go.yaml.in/yaml/v3"
)

// jsonText writes YAML as JSON, with keys in their order and numbers digit for
// digit. A string by itself is taken to be JSON already.
func jsonText(n *yaml.Node) ([]byte, error) {
	if n.ShortTag() == "!!str" {
		_, err := canonical(n.Value)
		return []byte(n.Value), err
	}
	return appendJSON(nil, n), nil
}

func appendJSON(text []byte, n *yaml.Node) []byte {
	switch tag := n.ShortTag(); {
	case n.Kind == yaml.AliasNode:
		return appendJSON(text, n.Alias)
	case n.Kind == yaml.MappingNode:
		text = append(text, '{')
		for i := 0; i < len(n.Content); i += 2 {
			if i > 0 {
				text = append(text, ',')
			}
			text = appendJSON(append(append(text, quote(n.Content[i].Value)...), ':'), n.Content[i+1])
		}
		return append(text, '}')
	case n.Kind == yaml.SequenceNode:
		text = append(text, '[')
		for i, item := range n.Content {
			if i > 0 {
				text = append(text, ',')
			}
			text = appendJSON(text, item)
		}
		return append(text, ']')
	case tag == "!!null":
		return append(text, "null"...)
	case tag == "!!bool":
		return append(text, strings.ToLower(n.Value)...)
	case tag != "!!str" && json.Valid([]byte(n.Value)):
		return append(text, n.Value...)
	}
	return append(text, quote(n.Value)...)
}

func quote(text string) string { return strings.TrimSpace(indent(text)) }

func indent(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // whatever was decoded can be encoded
	return text.String()
}

// canonical lays out a series of JSON values so that equal ones have equal text.
func canonical(text string) (string, error) {
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(text, "\ufeff")))
	decoder.UseNumber()
	var laidOut strings.Builder
	for {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return laidOut.String(), nil
		} else if err != nil {
			return "", fmt.Errorf("is not JSON: %w", err)
		}
		laidOut.WriteString(indent(reduce(value)))
	}
}

// reduce gives each number one spelling.
func reduce(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			v[key] = reduce(item)
		}
	case []any:
		for i, item := range v {
			v[i] = reduce(item)
		}
	case json.Number:
		if number, _, err := apd.NewFromString(string(v)); err == nil {
			if number.Reduce(number); number.Exponent > -40 && number.Exponent < 40 {
				return json.Number(number.Text('f'))
			}
			return json.Number(number.Text('e'))
		}
	}
	return value
}
