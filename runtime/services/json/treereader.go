package json

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
	"millrace.dev/millrace/runtime/record/window"
)

// ParsingProperties returns the properties that NiFi's JSON readers share. A
// definition that has them also needs [MigrateParsing].
func ParsingProperties() []component.Property {
	return []component.Property{
		{Name: "Max String Length", Required: true, Default: "20 MB", Validate: component.DataSize, Description: "The longest string that is read."},
		{
			Name: "Parsing Strategy", Required: true, Default: "STANDARD", Description: "How strictly the text must be JSON.",
			Choices: []component.Choice{
				{Value: "STANDARD", Description: "It must be JSON."},
				{Value: "LENIENT", Description: "It may have comments, single quotes, bare names, trailing commas and loosely spelt numbers."},
			},
		},
	}
}

// MigrateParsing turns Allow Comments into a Parsing Strategy.
func MigrateParsing(_ string, p component.Properties) {
	if allow, _ := p.Take("Allow Comments"); strings.EqualFold(allow.Text, "true") {
		p.Set("Parsing Strategy", "LENIENT")
	}
}

// TreeReader reads JSON objects as records.
var TreeReader = &component.Definition{
	Type:    "org.apache.nifi.json.JsonTreeReader",
	Summary: "Reads JSON objects as records. They may be in arrays, one to a line, or simply one after another.",
	Properties: slices.Concat(
		access.Reading(access.Infer, access.InferChoice),
		[]component.Property{
			{
				Name: "Starting Field Strategy", Aliases: []string{"starting-field-strategy"}, Required: true, Default: "ROOT_NODE",
				Description: "Where the records are.",
				Choices: []component.Choice{
					component.Labelled("ROOT_NODE", "Root Node", "At the top level."),
					component.Labelled("NESTED_FIELD", "Nested Field", "In the first field, at any depth, that has the Starting Field Name, and in the same field of later objects."),
				},
			},
			{
				Name: "Starting Field Name", Aliases: []string{"starting-field-name"}, Validate: component.NonBlank,
				DependsOn: component.When("Starting Field Strategy", "NESTED_FIELD"), Description: "The field that holds a record, or an array of them.",
			},
			{
				Name: "Schema Application Strategy", Aliases: []string{"schema-application-strategy"}, Required: true, Default: "SELECTED_PART",
				DependsOn: component.When("Starting Field Strategy", "NESTED_FIELD"), Description: "What a given schema describes.",
				Choices: []component.Choice{
					component.Labelled("SELECTED_PART", "Selected Part", "The records in the starting field."),
					component.Labelled("WHOLE_JSON", "Whole JSON", "The whole document."),
				},
			},
		},
		ParsingProperties(),
		record.FormatProperties(),
	),
	Ignored:  access.Ignored,
	Migrate:  MigrateParsing,
	Check:    access.Check,
	Provides: component.Interfaces[record.ReaderFactory](),
	NewService: func(c *component.Config) (any, error) {
		return &readerFactory{
			source: access.NewSource(c), formats: record.NewFormats(c),
			field: c.Text("Starting Field Name"), wholeSchema: c.Text("Schema Application Strategy") == "WHOLE_JSON",
			lenient: c.Text("Parsing Strategy") == "LENIENT", maxString: int(c.Size("Max String Length")),
		}, nil
	},
}

type readerFactory struct {
	source               *access.Source
	formats              *record.Formats
	field                string
	wholeSchema, lenient bool
	maxString            int
	recent               record.Recent
}

func (p *readerFactory) NewReader(ctx context.Context, f *component.FlowFile, options record.ReadOptions) (record.Reader, error) {
	schema, content, err := p.source.Schema(ctx, f)
	switch {
	case err != nil:
	case schema == nil:
		schema, err = p.infer(ctx, f)
	case p.wholeSchema && p.field != "":
		schema, err = schemaOfField(schema, p.field)
	}
	if err != nil {
		return nil, err
	}
	r, err := p.open(content)
	if err != nil {
		return nil, err
	}
	r.schema, r.arena.Root = schema, &r.record
	r.options, r.options.Lenient = options, options.Lenient || options.Uncoerced
	return r, nil
}

// schemaOfField returns the schema of the records in the shallowest field of a name.
func schemaOfField(whole *record.Schema, name string) (*record.Schema, error) {
	for queue, i := []*record.Schema{whole}, 0; i < len(queue); i++ {
		for _, field := range queue[i].Fields {
			t := field.Type
			if array := t.Option(record.Array); array != nil {
				t = array.Element
			}
			if t = t.Option(record.Nested); t != nil && field.Name == name {
				return t.Schema, nil
			} else if t != nil && !slices.Contains(queue, t.Schema) {
				queue = append(queue, t.Schema)
			}
		}
	}
	return nil, fmt.Errorf("the schema has no field %q that holds records; check the Starting Field Name", name)
}

func (p *readerFactory) open(content component.Content) (*reader, error) {
	in, err := window.Open(content, unicode.UTF8)
	if err != nil {
		return nil, err
	}
	r := p.readerOf(in)
	if p.field != "" {
		r.place, r.search = searching, &search{name: p.field}
	}
	return r, nil
}

func (p *readerFactory) readerOf(in *window.Window) *reader {
	r := &reader{in: in, decoder: decoder{scanner: newScanner(in.Text, p.lenient), formats: p.formats}}
	r.maxString = p.maxString
	return r
}

func (p *readerFactory) infer(ctx context.Context, f *component.FlowFile) (*record.Schema, error) {
	shape := record.SurveyInParts(ctx, p, f)
	if shape == nil {
		r, err := p.open(f.Content)
		if shape = (&record.Shape{}); err == nil {
			r.in.Transient = true
			err = r.surveyAll(shape)
		}
		if err != nil {
			return nil, err
		}
	}
	if shape.Overflowed() {
		return nil, fmt.Errorf("the records have over %d different field names; give the reader a schema", record.MaxFields)
	}
	return p.recent.Share(shape.Schema()), nil
}

// A place is where a reader is, between records.
type place uint8

const (
	outside place = iota
	arrayStart
	afterElement
	// searching is before a starting field.
	searching
	finished
)

type reader struct {
	decoder
	in    *window.Window
	place place
	// search is nil unless the records are in a starting field.
	search *search
	// end is the place at which the text must end.
	end place
	// ended is set once it has.
	ended  bool
	count  int
	schema *record.Schema
	record record.Record
}

// attempt runs step until the window holds all that it reads.
func (r *reader) attempt(step func()) error {
	// A fault this near the end may be a token that is cut short.
	const margin = 16
	for {
		start, place := r.at, r.place
		r.err, r.depth = nil, 0
		step()
		if r.err == nil {
			r.failedAt = r.at
		}
		if r.in.Last || r.failedAt < len(r.text)-margin {
			break
		}
		if err := r.in.Slide(start); err != nil {
			return err
		}
		r.text, r.at, r.place = r.in.Text, 0, place
	}
	if r.err != nil {
		return fmt.Errorf("line %d, record %d: %w", r.in.Line(r.failedAt), r.count+1, r.err)
	}
	return nil
}

// seek moves to the brace of the next record, and reports whether there is one.
func (r *reader) seek() bool {
	for r.place < searching && r.err == nil {
		c := r.peek()
		switch {
		case r.at == len(r.text) && r.place == r.end:
			return false
		case r.place == outside && c == '[':
			r.at, r.place = r.at+1, arrayStart
		case r.place != outside && c == ']':
			if r.at, r.place = r.at+1, outside; r.search != nil {
				r.place = searching
			}
		case r.place == afterElement && c == ',':
			if r.at++; r.lenient {
				r.place = arrayStart
			} else if r.peek() == '{' {
				return true
			} else {
				r.expected("an object")
			}
		case r.place == afterElement:
			r.expected("a comma or ]")
		case c != '{':
			r.expected("an object")
		case r.place == arrayStart:
			r.place = afterElement
			return true
		default:
			if r.search != nil {
				r.place = searching
			}
			return true
		}
	}
	return false
}

// next runs read on the next record, or returns io.EOF.
func (r *reader) next(read func()) error {
	found := false
	var err error
	for more := true; more; more = !found && err == nil && r.place == searching {
		if r.place == searching {
			err = r.find()
		}
		if err == nil {
			err = r.attempt(func() {
				if found = r.seek(); found {
					read()
				}
			})
		}
	}
	if r.count++; err == nil && !found {
		r.ended = true
		return io.EOF
	}
	return err
}

func (r *reader) surveyAll(shape *record.Shape) error {
	for {
		if err := r.next(func() { r.survey(shape, r.formats) }); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *reader) Schema() *record.Schema { return r.schema }

func (r *reader) Close() {}

func (r *reader) Read() (*record.Record, error) {
	err := r.next(func() {
		r.arena.Reset()
		r.sourced(&r.record, r.record.Reset(r.schema))
	})
	if err != nil {
		return nil, err
	}
	return &r.record, nil
}
