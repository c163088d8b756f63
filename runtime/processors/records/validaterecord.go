package records

import (
	"cmp"
	"context"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
)

const (
	invalidWriter = "Record Writer for Invalid Records"
	detailsName   = "Validation Details Attribute Name"
	detailsLength = "Maximum Validation Details Length"
	readerSchema  = "reader-schema"
)

// ValidateRecord separates the records that fit a schema from those that do not.
var ValidateRecord = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.ValidateRecord",
	Summary: "Checks each record against a schema, and makes one FlowFile of the valid records and one of the invalid. Values are written as they were read.",
	Properties: slices.Concat([]component.Property{
		record.ReaderProperty(),
		record.WriterProperty(),
		{
			Name: invalidWriter, Aliases: []string{"invalid-record-writer"}, Service: component.Interface[record.WriterFactory](),
			Description: "The service that writes the invalid records, if it is not the Record Writer.",
		},
	}, access.Reading(readerSchema, component.Choice{
		Value: readerSchema, Aliases: []string{"Use Reader's Schema"}, Description: "Takes the schema that the Record Reader has.",
	}), []component.Property{
		component.RequiredFlag("Allow Extra Fields", "true", "Whether a record may have fields that the schema lacks.", "allow-extra-fields"),
		component.RequiredFlag("Strict Type Checking", "true", "Whether a value must be of its field's type, rather than only convertible to it.", "strict-type-checking"),
		{
			Name: "Force Types From Reader Schema", Aliases: []string{"coerce-types", "Force Types From Reader's Schema"},
			Required: true, Default: "false", Choices: component.OneOf("true", "false"),
			Description: "Whether the reader converts values to the types of its own schema before they are checked.",
		},
		{
			Name: detailsName, Aliases: []string{"validation-details-attribute-name"}, Expressions: component.FlowFileAttributes,
			Validate: component.NonBlank, Description: "The attribute that is to say what is wrong with the invalid records.",
		},
		{
			Name: detailsLength, Aliases: []string{"maximum-validation-details-length"}, Default: "1024", Expressions: component.FlowFileAttributes,
			Validate: component.PositiveInteger, Description: "The most characters that this attribute may have.",
		},
	}),
	Migrate: func(_ string, p component.Properties) {
		if p["Schema Access Strategy"].Text == "schema-name-property" {
			p.Set("Schema Access Strategy", access.ByName)
		}
	},
	Check: access.Check,
	Relationships: []component.Relationship{
		{Name: "valid", Description: "The records that fit the schema, if there are any."},
		{Name: "invalid", Description: "The records that do not, if there are any."},
		failure,
	},
	Attributes: record.Attributes(),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		io := record.NewIO(c)
		return &validator{
			IO: io, invalidWriter: cmp.Or(component.Service[record.WriterFactory](c, invalidWriter), io.Writer), source: access.NewSource(c),
			rules:         rules{strict: c.Bool("Strict Type Checking"), allowExtra: c.Bool("Allow Extra Fields")},
			options:       record.ReadOptions{KeepUnknown: true, Lenient: true, Uncoerced: !c.Bool("Force Types From Reader Schema")},
			detailsName:   component.PerFlowFile(c, detailsName, func(name string) (string, error) { return name, nil }),
			detailsLength: component.PerFlowFile(c, detailsLength, component.ParseInt),
		}, nil
	},
}

type validator struct {
	record.IO
	rules
	invalidWriter record.WriterFactory
	source        *access.Source
	options       record.ReadOptions
	detailsName   func(*component.FlowFile) (string, error)
	detailsLength func(*component.FlowFile) (int, error)
}

func (p *validator) Transform(ctx context.Context, s component.Session, f *component.FlowFile) (err error) {
	defer func() { err = record.Failure(err) }()
	schema, _, err := p.source.Schema(ctx, f)
	if err != nil {
		return err
	}
	reader, err := p.Reader.NewReader(ctx, f, p.options)
	if err != nil {
		return err
	}
	defer reader.Close()
	schema = cmp.Or(schema, reader.Schema())

	var valid, invalid *record.Output
	check := inspection{rules: p.rules}
	err = eachRecord(reader, func(_ int, r *record.Record) (err error) {
		out, factory, written := &valid, p.Writer, schema
		if !check.passes(r, schema) {
			if out, factory, written = &invalid, p.invalidWriter, r.Schema(); !s.Connected("invalid") {
				return nil
			}
		}
		if *out == nil {
			if *out, err = record.NewOutput(ctx, s, factory, f, written, record.WriteOptions{Raw: true}); err != nil {
				return err
			}
		}
		return (*out).Write(r)
	})
	if err == nil && valid != nil {
		err = send(s, valid, f.Child(), "valid")
	}
	if err == nil && invalid != nil {
		result := f.Child()
		if err = p.explain(result, check.summary()); err == nil {
			err = send(s, invalid, result, "invalid")
		}
	}
	if err == nil {
		s.Remove(f)
	}
	return err
}

func (p *validator) explain(f *component.FlowFile, details string) error {
	name, err := p.detailsName(f)
	if name == "" {
		return err
	}
	length, err := p.detailsLength(f)
	if start, shortened := java.Substring(details, 0, length); shortened {
		details = start
	}
	f.Set(name, details)
	return err
}

// send makes out the content of f, and transfers that.
func send(s component.Session, out *record.Output, f *component.FlowFile, relationship string) error {
	err := out.Finish(f)
	if err == nil {
		s.Transfer(f, relationship)
	}
	return err
}
