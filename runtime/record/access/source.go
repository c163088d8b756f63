package access

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// A Source finds schemas by the strategies that formats share.
type Source struct {
	// Strategy is the Schema Access Strategy.
	Strategy string

	registry     record.Registry
	reference    record.ReferenceReader
	text         func(*component.FlowFile) (*record.Schema, error)
	name, branch func(*component.FlowFile) (string, error)
	version      func(*component.FlowFile) (int, error)
}

// NewSource reads the properties of [Reading].
func NewSource(c *component.Config) *Source {
	same := func(text string) (string, error) { return text, nil }
	s := &Source{
		Strategy:  c.Text(accessStrategy),
		registry:  component.Service[record.Registry](c, "Schema Registry"),
		reference: component.Service[record.ReferenceReader](c, "Schema Reference Reader"),
		name:      component.PerFlowFile(c, "Schema Name", same),
		branch:    component.PerFlowFile(c, "Schema Branch", same),
		version: component.PerFlowFile(c, "Schema Version", func(text string) (int, error) {
			if text == "" {
				return 0, nil
			}
			return component.ParseInt(text)
		}),
		text: component.PerFlowFile(c, "Schema Text", func(text string) (*record.Schema, error) {
			if text == "" {
				return nil, errors.New("there is no schema; set the property, or the attribute that it names")
			}
			return record.ParseAvro(text)
		}),
	}
	switch s.Strategy {
	case confluent:
		s.reference = Confluent{}
	case hwxAttributes, hwxContent:
		s.reference = hortonworks{inContent: s.Strategy == hwxContent}
	}
	return s
}

// Schema returns f's schema, and its content after any schema reference. The
// schema is nil if the strategy is the format's own.
func (s *Source) Schema(ctx context.Context, f *component.FlowFile) (schema *record.Schema, content component.Content, err error) {
	var identity record.Identity
	var size int64
	switch {
	case s.Strategy == ByText:
		schema, err = s.text(f)
		return schema, f.Content, err
	case s.Strategy == ByName:
		identity, err = s.named(f)
	case s.reference != nil:
		identity, size, err = s.reference.ReadReference(f)
	default:
		return nil, f.Content, nil
	}
	if err != nil {
		return nil, content, err
	}
	schema, err = s.registry.Schema(ctx, identity)
	return schema, f.Content.Slice(size, f.Content.Size()-size), err
}

func (s *Source) named(f *component.FlowFile) (record.Identity, error) {
	name, nameErr := s.name(f)
	branch, branchErr := s.branch(f)
	version, versionErr := s.version(f)
	err := errors.Join(nameErr, branchErr, versionErr)
	if err == nil && name == "" {
		err = fmt.Errorf("%w: Schema Name is empty; set the property, or the attribute that it names", record.ErrSchemaNotFound)
	}
	return record.Identity{Name: name, Branch: branch, Version: version}, err
}

// A Sink chooses a writer's schema, and passes it on.
type Sink struct {
	// Strategy is the Schema Write Strategy.
	Strategy string

	source    *Source
	reference record.ReferenceWriter
}

// NewSink reads the properties of [Writing].
func NewSink(c *component.Config) *Sink {
	s := &Sink{c.Text(writeStrategy), NewSource(c), component.Service[record.ReferenceWriter](c, "Schema Reference Writer")}
	switch s.Strategy {
	case confluent:
		s.reference = Confluent{}
	case hwxAttributes, hwxContent:
		s.reference = hortonworks{s.Strategy == hwxContent, c.Int("Schema Protocol Version")}
	}
	return s
}

// Schema implements [record.WriterFactory].
func (s *Sink) Schema(ctx context.Context, f *component.FlowFile, read *record.Schema) (*record.Schema, error) {
	if s.source.Strategy == Inherit {
		if read == nil {
			return nil, fmt.Errorf("%w: the writer inherits its schema, and these records bring none", record.ErrSchemaNotFound)
		}
		return read, nil
	}
	if f == nil {
		f = &component.FlowFile{}
	}
	schema, _, err := s.source.Schema(ctx, f)
	return schema, err
}

// Begin writes what the strategy puts before the content, and returns the
// attributes that it sets.
func (s *Sink) Begin(w io.Writer, schema *record.Schema) (map[string]string, error) {
	switch identity := schema.Identity; {
	case s.reference != nil:
		header, attributes, err := s.reference.WriteReference(schema)
		if err == nil {
			_, err = w.Write(header)
		}
		return attributes, err
	case s.Strategy == AvroAttribute:
		return map[string]string{"avro.schema": schema.AvroText()}, nil
	case s.Strategy == ByName && identity.Name != "":
		attributes := map[string]string{"schema.name": identity.Name}
		if identity.Branch != "" {
			attributes["schema.branch"] = identity.Branch
		}
		if identity.Version != 0 {
			attributes["schema.version"] = strconv.Itoa(identity.Version)
		}
		return attributes, nil
	default:
		return nil, nil
	}
}
