package avro

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/avro"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/jsonpath"
)

const (
	byMediaType     = "use mime.type value"
	toAttribute     = "flowfile-attribute"
	schemaAttribute = "inferred.avro.schema"
	errorAttribute  = "inferred.avro.error"
)

// InferAvroSchema writes the Avro schema that holds some CSV or JSON.
var InferAvroSchema = &component.Definition{
	Type: "org.apache.nifi.processors.kite.InferAvroSchema",
	Summary: "Works out the Avro schema that holds a FlowFile's CSV or JSON. " +
		"Where values differ in type, the field takes the wider one.",
	Properties: []component.Property{
		{Name: "Schema Output Destination", Required: true, Default: "flowfile-content", Choices: component.OneOf(toAttribute, "flowfile-content"),
			Description: "Whether the schema is an attribute of a copy of the input, or the content of a new FlowFile."},
		{Name: "Input Content Type", Required: true, Default: byMediaType, Choices: component.OneOf(byMediaType, "json", "csv"),
			Description: "The format of the content. Going by mime.type knows application/json and text/csv."},
		{Name: "CSV Header Definition", Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "The names of the columns, separated by commas. With it the first row is data, unless it repeats these names."},
		component.RequiredFlag("Get CSV Header Definition From Data", "true",
			"Whether the first row names the columns. With no names at all, they are field_0, field_1 and so on."),
		{Name: "CSV Header Line Skip Count", Required: true, Default: "0", Expressions: component.FlowFileAttributes, Validate: component.NonNegativeInteger,
			Description: "How many lines to pass over before the header, or before the data if there is none."},
		{Name: "CSV delimiter", Required: true, Default: ",", Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: `The character between cells. Java's escapes, such as \t, are understood.`},
		{Name: "CSV Escape String", Required: true, Default: `\`, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "The character that makes the next one plain text."},
		{Name: "CSV Quote String", Required: true, Default: "'", Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "The character that encloses a cell. Under the default, content with cells in double quotes is read right too."},
		component.RequiredFlag("Pretty Avro Output", "true", "Whether the schema is laid out on several lines."),
		{Name: "Avro Record Name", Required: true, Expressions: component.FlowFileAttributes, Validate: component.Parses("a record name", recordName),
			Description: "The name of the schema's record, with a namespace before it if you like."},
		{Name: "Number Of Records To Analyze", Required: true, Default: "10", Expressions: component.FlowFileAttributes, Validate: component.NonNegativeInteger,
			Description: "How many JSON values are examined. An array is one value and is examined whole, as is all of a CSV."},
		{Name: "Charset", Required: true, Default: "UTF-8", Expressions: component.FlowFileAttributes, Validate: component.CharacterSet,
			Description: "The encoding of CSV content."},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "The FlowFiles that carry a schema."},
		{Name: "original", Description: "The inputs for which a schema was made, unchanged."},
		{Name: "failure", Description: "Inputs that are empty or malformed, or that have a name which Avro does not allow."},
		{Name: "unsupported content", Description: "Inputs whose mime.type is neither JSON's nor CSV's."},
	},
	Attributes: map[string]string{
		schemaAttribute: "The schema, if it goes to an attribute.",
		errorAttribute:  "On failure, the place and the cause.",
		"filename":      "The input's, with .avro after it.",
		"mime.type":     "application/avro-binary, if the schema is the content.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &inferrer{
			format:      c.Text("Input Content Type"),
			toAttribute: c.Text("Schema Output Destination") == toAttribute,
			pretty:      c.Bool("Pretty Avro Output"),
			name:        component.PerFlowFile(c, "Avro Record Name", recordName),
			values:      component.PerFlowFile(c, "Number Of Records To Analyze", component.ParseInt),
			csv:         newCSVSettings(c),
		}, nil
	},
}

type inferrer struct {
	format              string
	toAttribute, pretty bool
	name                func(*component.FlowFile) (string, error)
	values              func(*component.FlowFile) (int, error)
	csv                 csvSettings
}

func (p *inferrer) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	format := p.format
	if format == byMediaType {
		mediaType, _ := f.Attribute("mime.type")
		mediaType, _, _ = strings.Cut(mediaType, ";")
		switch strings.ToLower(strings.TrimSpace(mediaType)) {
		case "application/json":
			format = "json"
		case "text/csv":
			format = "csv"
		default:
			s.Transfer(f, "unsupported content")
			return nil
		}
	}
	schema, err := p.infer(f, format)
	if err != nil {
		return &component.Failure{Err: err, Attributes: map[string]string{errorAttribute: err.Error()}}
	}
	var result *component.FlowFile
	if p.toAttribute {
		result = f.Clone()
		result.Set(schemaAttribute, string(schema))
	} else {
		result = component.NewFlowFile()
		result.Content, result.Origin = component.ContentOf(schema), f.Origin
		result.Set("mime.type", avro.MediaType)
	}
	filename, _ := f.Attribute("filename")
	result.Set("filename", filename+".avro")
	s.Transfer(result, "success")
	s.Transfer(f, "original")
	return nil
}

func (p *inferrer) infer(f *component.FlowFile, format string) ([]byte, error) {
	name, nameErr := p.name(f)
	var root *shape
	var err error
	if format == "csv" {
		root, err = p.csv.infer(f)
	} else {
		var values int
		if values, err = p.values(f); err == nil {
			root, err = inferJSON(transform.NewReader(f.Content.Reader(), unicode.BOMOverride(transform.Nop)), values)
		}
	}
	if err := errors.Join(nameErr, err); err != nil {
		return nil, err
	}
	out := printer{root: name, names: map[string]bool{}}
	if out.shape(root, false, "", ""); !p.pretty {
		return out.text, nil
	}
	schema, err := jsonpath.ParseBytes(out.text)
	if err != nil {
		return nil, fmt.Errorf("the schema cannot be laid out: %w", err)
	}
	return schema.AppendPretty(nil), nil
}

func recordName(text string) (string, error) {
	text = java.Trim(text)
	if slices.ContainsFunc(strings.Split(text, "."), func(part string) bool { return !validName(part) }) {
		return "", errors.New(namingRule)
	}
	return text, nil
}
