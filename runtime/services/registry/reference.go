package registry

import (
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
)

// ConfluentEncodedSchemaReferenceReader finds a schema's id at the start of the content.
var ConfluentEncodedSchemaReferenceReader = &component.Definition{
	Type:       confluentPackage + "ConfluentEncodedSchemaReferenceReader",
	Summary:    "Finds a schema's id at the start of the content, in Confluent's wire format.",
	Provides:   component.Interfaces[record.ReferenceReader](),
	NewService: func(*component.Config) (any, error) { return access.Confluent{}, nil },
}

// ConfluentEncodedSchemaReferenceWriter puts a schema's id at the start of the content.
var ConfluentEncodedSchemaReferenceWriter = &component.Definition{
	Type:       confluentPackage + "ConfluentEncodedSchemaReferenceWriter",
	Summary:    "Puts a schema's id at the start of the content, in Confluent's wire format.",
	Provides:   component.Interfaces[record.ReferenceWriter](),
	NewService: func(*component.Config) (any, error) { return access.Confluent{}, nil },
}
