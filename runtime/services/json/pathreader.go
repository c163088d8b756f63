package json

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/jsonpath"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
)

// PathReader reads JSON objects as records whose fields are given by JSON paths.
var PathReader = &component.Definition{
	Type: "org.apache.nifi.json.JsonPathReader",
	Summary: "Makes a record of each JSON object, with a field for each JSON path. " +
		"The objects may be in an array, one to a line, or simply one after another.",
	Properties: slices.Concat(access.Reading(access.Infer, access.InferChoice), ParsingProperties(), record.FormatProperties()),
	Dynamic: &component.Property{
		Name: "A field's name", Description: "The JSON path of its value, within one object.",
		Validate: component.Parses("a JSON path", jsonpath.Compile),
	},
	Ignored: access.Ignored,
	Migrate: MigrateParsing,
	Check: func(c *component.Config) {
		if access.Check(c); len(c.Dynamic()) == 0 {
			c.Invalid("", "has no JSON path; add a property for each field")
		}
	},
	Provides: component.Interfaces[record.ReaderFactory](),
	NewService: func(c *component.Config) (any, error) {
		var paths []*jsonpath.Path
		for _, name := range c.Dynamic() {
			paths = append(paths, component.Parsed(c, name, jsonpath.Compile))
		}
		return &pathFactory{names: c.Dynamic(), paths: jsonpath.NewGroup(paths...), objects: readerFactory{
			source: access.NewSource(c), formats: record.NewFormats(c),
			lenient: c.Text("Parsing Strategy") == "LENIENT", maxString: int(c.Size("Max String Length")),
		}}, nil
	},
}

type pathFactory struct {
	objects readerFactory
	names   []string
	paths   *jsonpath.Group
}

func (p *pathFactory) NewReader(ctx context.Context, f *component.FlowFile, options record.ReadOptions) (record.Reader, error) {
	schema, content, err := p.objects.source.Schema(ctx, f)
	if err == nil && schema == nil {
		schema, err = p.infer(content)
	}
	if err != nil {
		return nil, err
	}
	r, err := p.open(content)
	if err != nil {
		return nil, err
	}
	r.schema, r.found.options = schema, options
	r.found.options.Lenient = options.Lenient || options.Uncoerced
	for _, name := range p.names {
		r.positions = append(r.positions, schema.Index(name))
	}
	return r, nil
}

func (p *pathFactory) open(content component.Content) (*pathReader, error) {
	objects, err := p.objects.open(content)
	return &pathReader{
		reader: objects, factory: p, results: make([]jsonpath.Value, len(p.names)),
		found: decoder{scanner: newScanner("", false), formats: p.objects.formats},
	}, err
}

// infer takes the fields in the order in which the first object has them.
func (p *pathFactory) infer(content component.Content) (*record.Schema, error) {
	r, err := p.open(content)
	shapes, offsets := make([]record.Shape, len(p.names)), map[string]int{}
	var padded []byte
	for err == nil {
		if err = r.evaluate(); err != nil {
			break
		}
		for i, result := range r.results {
			if result.Kind() != jsonpath.Missing {
				// A survey takes a number at the very end for one that is cut short.
				padded = append(append(padded[:0], result.Raw()...), ' ')
				r.focus(record.View(padded)).survey(&shapes[i], p.objects.formats)
			}
			if at, inSource := result.Offset(); r.count == 1 && inSource && result.Kind() != jsonpath.Missing {
				offsets[p.names[i]] = at - math.MaxInt // below 0, which those with no place have
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	schema := record.StringSchema(p.names...)
	for i := range shapes {
		schema.Fields[i].Type = shapes[i].Type()
	}
	slices.SortStableFunc(schema.Fields, func(a, b record.Field) int { return cmp.Compare(offsets[a.Name], offsets[b.Name]) })
	return schema, nil
}

type pathReader struct {
	*reader
	factory *pathFactory
	// results and positions, which are those in the schema, go with the factory's names.
	results   []jsonpath.Value
	positions []int
	found     decoder
}

// evaluate sets results from the next object.
func (r *pathReader) evaluate() error {
	var text string
	err := r.next(func() {
		if start := r.at; r.lenient {
			r.arena.Reset()
			text = record.View(AppendValue(nil, r.value(nil), nil))
		} else if r.skip(); r.err == nil {
			text = r.text[start:r.at]
		}
	})
	if err != nil {
		return err
	}
	if _, err := r.factory.paths.Parse(text, r.results); err != nil {
		return fmt.Errorf("record %d: %w", r.count, err)
	}
	return nil
}

func (r *pathReader) focus(text string) *decoder {
	r.found.text, r.found.at = text, 0
	return &r.found
}

func (r *pathReader) Read() (*record.Record, error) {
	if err := r.evaluate(); err != nil {
		return nil, err
	}
	r.found.arena.Reset()
	r.record.Reset(r.schema)
	for i, result := range r.results {
		switch at, name := r.positions[i], r.factory.names[i]; {
		case result.Kind() == jsonpath.Missing:
		case at >= 0:
			v := r.focus(result.Raw()).value(r.schema.Fields[at].Type)
			if r.found.err != nil {
				return nil, fmt.Errorf("record %d: %w", r.count, record.FieldError(name, r.found.err))
			}
			if v.IsNull() && !r.schema.Fields[at].Default.IsNull() {
				v = r.schema.Fields[at].Default
			}
			r.record.SetAt(at, v)
		case r.found.options.KeepUnknown:
			r.record.Set(name, r.focus(result.Raw()).value(nil))
		}
	}
	return &r.record, nil
}
