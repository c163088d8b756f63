// Package registry holds schema registries, which give record readers and
// writers their schemas by name or by id.
package registry

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/suggest"
)

// AvroSchemaRegistry serves the schemas that are written in its properties.
var AvroSchemaRegistry = &component.Definition{
	Type:    "org.apache.nifi.schemaregistry.services.AvroSchemaRegistry",
	Summary: "Serves Avro schemas that are written in its own properties, by name.",
	Dynamic: &component.Property{
		Name: "A schema's name", Description: "An Avro schema of a record.",
		Validate: component.Parses("an Avro schema", record.ParseAvro),
	},
	Ignored:  []string{"Validation Strategy", "Validate Field Names", "avro-reg-validated-field-names"},
	Provides: component.Interfaces[record.Registry](),
	NewService: func(c *component.Config) (any, error) {
		schemas := listed{}
		for _, name := range c.Dynamic() {
			if schema := component.Parsed(c, name, record.ParseAvro); schema != nil {
				schemas[name] = schema.Identified(record.Identity{Name: name})
			}
		}
		return schemas, nil
	},
}

type listed map[string]*record.Schema

func (l listed) Schema(_ context.Context, identity record.Identity) (*record.Schema, error) {
	if schema := l[identity.Name]; schema != nil {
		return schema, nil
	}
	if strings.TrimSpace(identity.Name) == "" {
		return nil, fmt.Errorf("%w: an AvroSchemaRegistry knows schemas by name only", record.ErrSchemaNotFound)
	}
	return nil, fmt.Errorf("%w: the registry has no %q%s", record.ErrSchemaNotFound, identity.Name,
		suggest.Hint(identity.Name, slices.Sorted(maps.Keys(l))))
}
