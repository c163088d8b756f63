package nifi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// A document is any of the JSON shapes, each of which sets a few of its fields.
type document struct {
	// A flow definition has FlowContents, and a whole instance RootGroup.
	FlowContents *Group             `json:"flowContents"`
	RootGroup    *Group             `json:"rootGroup"`
	Contexts     contexts           `json:"parameterContexts"`
	External     map[string]Element `json:"externalControllerServices"`

	// The Registry's storage and NiFi's REST API wrap a flow definition.
	Content      *document `json:"content"`
	FlowSnapshot *document `json:"flowSnapshot"`
	Versioned    *document `json:"versionedFlowSnapshot"`

	// The earliest snapshots hold a bare group.
	Group
}

func readJSON(text []byte) (*Flow, error) {
	d := new(document)
	if err := json.Unmarshal(text, d); err != nil {
		return nil, located(text, err)
	}
	for cmp.Or(d.Content, d.FlowSnapshot, d.Versioned) != nil {
		d = cmp.Or(d.Content, d.FlowSnapshot, d.Versioned)
	}
	flow := &Flow{Root: cmp.Or(d.FlowContents, d.RootGroup), Contexts: d.Contexts, External: map[string]string{}}
	if flow.Root == nil {
		if d.Processors == nil && d.Groups == nil {
			return nil, errNotAFlow
		}
		flow.Root = &d.Group
	}
	flow.Root.nameExternal(flow.External)
	for id, service := range d.External {
		flow.External[id] = service.Name
	}
	return flow, nil
}

func (g *Group) nameExternal(names map[string]string) {
	for id, service := range g.External {
		names[id] = service.Name
	}
	for i := range g.Groups {
		g.Groups[i].nameExternal(names)
	}
}

// located words a decoding error for the file's author.
func located(text []byte, err error) error {
	at := func(offset int64) string {
		before := text[:min(max(offset-1, 0), int64(len(text)))]
		line := before[bytes.LastIndexByte(before, '\n')+1:]
		return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s: the file is not valid JSON: %w", at(syntax.Offset), err)
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return fmt.Errorf("the file is not as NiFi writes it: %w", err)
	}
	// The decoder also names the structs that a field is embedded in.
	field := strings.NewReplacer("Component.", "", "Element.", "", ".Group.", ".").Replace(mismatch.Field)
	what := fmt.Sprintf("%s holds a JSON %s, which NiFi does not write there", field, mismatch.Value)
	if mismatch.Offset == 0 {
		return errors.New(what)
	}
	return fmt.Errorf("%s: %s", at(mismatch.Offset), what)
}

// decodePart decodes a value for an UnmarshalJSON method. An offset within that
// part would mislead, so its errors carry none.
func decodePart(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		mismatch.Offset = 0
	}
	return err
}

// A scalar is a string or, as NiFi also reads them, a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(s))
	case '{', '[':
		return errors.New("a value must be a string, not an object or an array")
	}
	*s = scalar(data)
	return nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Values) UnmarshalJSON(data []byte) error {
	var written map[string]json.RawMessage
	if err := decodePart(data, &written); err != nil {
		return err
	}
	*v = Values{}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		var value scalar
		if err := value.UnmarshalJSON(written[key]); err != nil {
			return fmt.Errorf("property or variable %q: %w", key, err)
		}
		if string(written[key]) != "null" {
			(*v)[key] = string(value)
		}
	}
	return nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Parameter) UnmarshalJSON(data []byte) error {
	var written struct {
		Name                string
		Value               *scalar
		Sensitive, Provided bool
	}
	err := decodePart(data, &written)
	*p = Parameter{written.Name, (*string)(written.Value), written.Sensitive, written.Provided}
	if p.Value != nil && encrypted(*p.Value) {
		p.Value, p.Sensitive = nil, true
	}
	return err
}

// contexts are a map in a flow definition, and a list in a whole instance.
type contexts map[string]*ParameterContext

func (c *contexts) UnmarshalJSON(data []byte) error {
	var list []ParameterContext
	var byKey map[string]ParameterContext
	into := any(&byKey)
	if data[0] == '[' {
		into = &list
	}
	err := decodePart(data, into)
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		context := byKey[key]
		context.Name = cmp.Or(context.Name, key)
		list = append(list, context)
	}
	*c = contexts{}
	for i := range list {
		(*c)[list[i].Name] = &list[i]
	}
	return err
}
