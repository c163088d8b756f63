package access_test

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
)

// An echo is a registry that has every schema.
type echo struct{}

func (echo) Schema(_ context.Context, identity record.Identity) (*record.Schema, error) {
	return record.NewSchema().Identified(identity), nil
}

func configure(t *testing.T, declared []component.Property, given map[string]string) *component.Config {
	t.Helper()
	settings := component.Settings{Properties: component.Properties{}}
	for key, value := range given {
		settings.Properties.Set(key, value)
	}
	d := component.Definition{Properties: declared, Check: access.Check}
	c := d.Configure(settings, &component.Host{FindService: func(string) (any, error) { return echo{}, nil }})
	if err := c.Problems().Err(); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAReaderFindsTheSchemaThatAWriterNames(t *testing.T) {
	for _, test := range []struct {
		strategy, protocol string
		identity           record.Identity
		header             string
	}{
		{"schema-name", "1", record.Identity{Name: "orders"}, ""},
		{"confluent-encoded", "1", record.Identity{ID: 258}, "\x00\x00\x00\x01\x02"},
		{"hwx-schema-ref-attributes", "1", record.Identity{ID: 7, Version: 2}, ""},
		{"hwx-schema-ref-attributes", "3", record.Identity{VersionID: 9}, ""},
		{"hwx-content-encoded-schema", "1", record.Identity{ID: 7, Version: 2}, "\x01\x00\x00\x00\x00\x00\x00\x00\x07\x00\x00\x00\x02"},
		{"hwx-content-encoded-schema", "2", record.Identity{VersionID: 9}, "\x02\x00\x00\x00\x00\x00\x00\x00\x09"},
		{"hwx-content-encoded-schema", "3", record.Identity{VersionID: 9}, "\x03\x00\x00\x00\x09"},
	} {
		sink := access.NewSink(configure(t, access.Writing(access.NoSchema),
			map[string]string{"Schema Write Strategy": test.strategy, "Schema Protocol Version": test.protocol}))
		source := access.NewSource(configure(t, access.Reading(access.ByName),
			map[string]string{"Schema Access Strategy": test.strategy, "Schema Registry": "registry"}))

		var out bytes.Buffer
		attributes, err := sink.Begin(&out, record.NewSchema().Identified(test.identity))
		if err != nil || out.String() != test.header {
			t.Fatalf("%s: wrote %q, %v", test.strategy, &out, err)
		}
		f := &component.FlowFile{Content: component.ContentOf(append(out.Bytes(), "data"...))}
		for key, value := range attributes {
			f.Set(key, value)
		}
		schema, content, err := source.Schema(t.Context(), f)
		if err != nil || schema.Identity != test.identity || content.Size() != int64(len("data")) {
			t.Errorf("%s: read %v and %d bytes, %v", test.strategy, schema, content.Size(), err)
		}
		if _, _, err := source.Schema(t.Context(), &component.FlowFile{}); err == nil || test.header == "" && !errors.Is(err, record.ErrSchemaNotFound) {
			t.Errorf("%s: a FlowFile that names no schema gave %v", test.strategy, err)
		}
	}
}
