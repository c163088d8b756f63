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
		schema, err = p.infer(ctx, f)
	}
	if err != nil {
		return nil, err
	}
	objects, err := p.objects.open(content)
	if err != nil {
		return nil, err
	}
	return p.over(objects).bind(schema, options), nil
}

// Divide implements [record.Divider].
func (p *pathFactory) Divide(ctx context.Context, f *component.FlowFile) (*record.Schema, record.Parts, error) {
	return p.objects.divide(ctx, f, func(objects *part) record.Part { return &pathPart{objects: objects, factory: p} })
}

func (p *pathFactory) over(objects *reader) *pathReader {
	return &pathReader{
		reader: objects, factory: p, results: make([]jsonpath.Value, len(p.names)),
		found: decoder{scanner: newScanner("", false), formats: p.objects.formats},
	}
}

func (p *pathFactory) infer(ctx context.Context, f *component.FlowFile) (*record.Schema, error) {
	if shape := record.SurveyInParts(ctx, p, f); shape != nil {
		return shape.Schema(), nil
	}
	var shape record.Shape
	objects, err := p.objects.open(f.Content)
	if err == nil {
		err = p.over(objects).surveyAll(&shape)
	}
	return shape.Schema(), err
}

// A pathPart is what the paths find in a part.
type pathPart struct {
	objects *part
	factory *pathFactory
	// latest is the last reader that was opened.
	latest *pathReader
}

func (p *pathPart) Survey(shape *record.Shape) error {
	return p.factory.over(p.objects.open()).surveyAll(shape)
}

func (p *pathPart) Open(schema *record.Schema) (record.Reader, error) {
	p.latest = p.factory.over(p.objects.open()).bind(schema, record.ReadOptions{})
	return p.latest, nil
}

func (p *pathPart) Confirmed() bool {
	return p.latest != nil && p.latest.ended && p.latest.found.confirms()
}

type pathReader struct {
	*reader
	factory *pathFactory
	// results and positions, which are those in the schema, go with the factory's names.
	results   []jsonpath.Value
	positions []int
	found     decoder
}

func (r *pathReader) bind(schema *record.Schema, options record.ReadOptions) *pathReader {
	r.schema, r.found.options = schema, options
	r.found.options.Lenient = options.Lenient || options.Uncoerced
	for _, name := range r.factory.names {
		r.positions = append(r.positions, schema.Index(name))
	}
	return r
}

func (r *pathReader) surveyAll(shape *record.Shape) error {
	err := r.evaluate()
	fields := r.fieldsIn(shape)
	var padded []byte
	for ; err == nil; err = r.evaluate() {
		for i, result := range r.results {
			if result.Kind() != jsonpath.Missing {
				// A survey takes a number at the very end for one that is cut short.
				padded = append(append(padded[:0], result.Raw()...), ' ')
				r.focus(record.View(padded)).survey(fields[i], r.formats)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// fieldsIn returns the shape for each path. It adds them in the order in which the
// current object has them, and those with no place in it last.
func (r *pathReader) fieldsIn(shape *record.Shape) []*record.Shape {
	names, offsets := r.factory.names, map[string]int{}
	for i, result := range r.results {
		if at, inSource := result.Offset(); inSource && result.Kind() != jsonpath.Missing {
			offsets[names[i]] = at - math.MaxInt // below 0, which the others have
		}
	}
	for _, name := range slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(offsets[a], offsets[b]) }) {
		shape.Field(name)
	}
	fields := make([]*record.Shape, len(names))
	for i, name := range names {
		fields[i] = shape.Field(name)
	}
	return fields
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
