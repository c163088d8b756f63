// Package avro encodes records in Avro's binary form, and decodes them.
//
// A [record.Schema] says what records mean. Their bytes also depend on what it
// leaves out, such as the order of a union's branches and the size of a fixed,
// so a [Layout] is compiled from the schema's text. Package container frames
// encoded records as files, and [FileWriter] joins the two.
package avro

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/record"
)

// A Layout says how the records of one schema are encoded. It is safe for concurrent use.
type Layout struct {
	// Schema describes the records. If the text is not that of a record, they
	// have one field, called value.
	Schema *record.Schema
	root   *node
	text   string
	// wrapped marks a root that was made to hold such a value.
	wrapped bool
}

type wire uint8

const (
	wireNull wire = iota
	wireBoolean
	wireInt
	wireLong
	wireFloat
	wireDouble
	wireBytes
	wireString
	wireFixed
	wireEnum
	wireArray
	wireMap
	wireRecord
	wireUnion
)

type node struct {
	wire wire
	// as is what the bytes mean.
	as *record.Type
	// parts are a record's fields, a union's branches, or the one element type.
	parts []*node
	size  int
	// wallClock marks a timestamp that is in no time zone.
	wallClock bool
}

// layouts keeps the latest layouts by their text, since FlowFiles repeat them.
var layouts struct {
	sync.Mutex
	byText map[string]*Layout
	size   int
}

// Parse returns the layout of a schema's text.
func Parse(text string) (*Layout, error) {
	const maxCached = 1 << 20
	layouts.Lock()
	defer layouts.Unlock()
	if known := layouts.byText[text]; known != nil {
		return known, nil
	}
	layout, err := parse(record.AvroJSON(text))
	if err != nil {
		return nil, err
	}
	if layouts.byText == nil || layouts.size > maxCached {
		layouts.byText, layouts.size = map[string]*Layout{}, 0
	}
	layouts.byText[text], layouts.size = layout, layouts.size+len(text)
	return layout, nil
}

func parse(text string) (*Layout, error) {
	var tree any
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&tree); err != nil {
		return nil, fmt.Errorf("the Avro schema is not JSON: %w", err)
	}
	if top, _ := tree.(map[string]any); top["type"] != "record" {
		layout, err := parse(`{"type":"record","name":"nifiRecord","fields":[{"name":"value","type":` + text + `}]}`)
		if err == nil {
			layout.wrapped = true
		}
		return layout, err
	}
	schema, err := record.ParseAvro(text)
	if err != nil {
		return nil, err
	}
	c := compiler{schemas: map[string]*record.Schema{}, named: map[string]*node{}}
	c.collect(record.NestedOf(schema))
	root := c.compile(tree, "")
	return &Layout{Schema: schema, root: root, text: text}, c.err
}

// A compiler makes the nodes of a schema that [record.ParseAvro] has checked.
type compiler struct {
	schemas map[string]*record.Schema
	named   map[string]*node
	err     error
}

func fullName(namespace, name string) string {
	if strings.Contains(name, ".") || namespace == "" {
		return name
	}
	return namespace + "." + name
}

func (c *compiler) collect(t *record.Type) {
	for _, option := range t.Options() {
		if option.Element != nil {
			c.collect(option.Element)
		}
		if s := option.Schema; s != nil && c.schemas[fullName(s.Namespace, s.Name)] == nil {
			c.schemas[fullName(s.Namespace, s.Name)] = s
			for _, field := range s.Fields {
				c.collect(field.Type)
			}
		}
	}
}

func (c *compiler) compile(tree any, namespace string) *node {
	switch tree := tree.(type) {
	case []any:
		union := &node{wire: wireUnion, as: &record.Type{Kind: record.Choice}}
		for _, item := range tree {
			branch := c.compile(item, namespace)
			if union.parts = append(union.parts, branch); branch.wire != wireNull {
				union.as.Choices = append(union.as.Choices, branch.as)
			}
		}
		return union
	case map[string]any:
		return c.compileObject(tree, namespace)
	}
	name, _ := tree.(string)
	kinds := []record.Kind{record.Null, record.Boolean, record.Int, record.Long, record.Float, record.Double, record.Bytes, record.String}
	for i, kind := range kinds {
		if kind.String() == name {
			return &node{wire: wire(i), as: record.Of(kind)}
		}
	}
	if known := cmp.Or(c.named[fullName(namespace, name)], c.named[name]); known != nil {
		return known
	}
	c.err = fmt.Errorf("the Avro schema has no type %.80q", name)
	return &node{as: record.Of(record.Null)}
}

func (c *compiler) compileObject(tree map[string]any, namespace string) *node {
	n := &node{}
	switch tree["type"] {
	case "array":
		n.wire, n.parts = wireArray, []*node{c.compile(tree["items"], namespace)}
		n.as = record.ArrayOf(n.parts[0].as)
	case "map":
		n.wire, n.parts = wireMap, []*node{c.compile(tree["values"], namespace)}
		n.as = record.MapOf(n.parts[0].as)
	case "record", "error", "enum", "fixed":
		c.compileNamed(n, tree, namespace)
	default:
		n = c.compile(tree["type"], namespace)
	}
	if n.wire <= wireString || tree["type"] == "fixed" {
		n.applyLogicalType(tree)
	}
	return n
}

func (c *compiler) compileNamed(n *node, tree map[string]any, namespace string) {
	if own, ok := tree["namespace"].(string); ok {
		namespace = own
	}
	name, _ := tree["name"].(string)
	name = fullName(namespace, name)
	c.named[name], namespace = n, name[:max(strings.LastIndexByte(name, '.'), 0)]
	switch tree["type"] {
	case "fixed":
		n.wire, n.as, n.size = wireFixed, record.Of(record.Bytes), integer(tree["size"])
	case "enum":
		n.wire, n.as = wireEnum, &record.Type{Kind: record.Enum}
		symbols, _ := tree["symbols"].([]any)
		for _, symbol := range symbols {
			n.as.Symbols = append(n.as.Symbols, fmt.Sprint(symbol))
		}
	default:
		n.wire, n.as = wireRecord, record.NestedOf(c.schemas[name])
		fields, _ := tree["fields"].([]any)
		for _, item := range fields {
			field, _ := item.(map[string]any)
			n.parts = append(n.parts, c.compile(field["type"], namespace))
		}
		if n.as.Schema == nil || len(n.as.Schema.Fields) != len(fields) {
			c.err = errors.New("the Avro schema defines " + name + " twice")
		}
	}
}

// applyLogicalType ignores one that is unknown or misplaced, as Avro requires.
func (n *node) applyLogicalType(tree map[string]any) {
	const maxDigits = 10_000
	logical, _ := tree["logicalType"].(string)
	name, unit, _ := strings.Cut(strings.TrimPrefix(logical, "local-"), "-")
	step := map[string]time.Duration{"millis": time.Millisecond, "micros": time.Microsecond, "nanos": time.Nanosecond}[unit]
	precision, scale := integer(tree["precision"]), integer(tree["scale"])
	switch {
	case name == "decimal" && (n.wire == wireBytes || n.wire == wireFixed) && precision > 0 && scale <= min(precision, maxDigits):
		n.as = record.DecimalOf(precision, scale)
	case name == "uuid" && (n.wire == wireString || n.size == 16):
		n.as = record.Of(record.UUID)
	case name == "date" && n.wire == wireInt:
		n.as = record.Of(record.Date)
	case logical == "time-millis" && n.wire == wireInt, logical == "time-micros" && n.wire == wireLong:
		n.as = &record.Type{Kind: record.Time, Unit: step}
	case name == "timestamp" && step != 0 && n.wire == wireLong:
		n.as, n.wallClock = &record.Type{Kind: record.Timestamp, Unit: step}, strings.HasPrefix(logical, "local-")
	}
}

func integer(number any) int {
	f, _ := number.(float64)
	return int(min(max(f, 0), 1<<30))
}
