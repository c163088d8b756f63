// Package access gives record readers and writers NiFi's schema strategies: the
// properties that choose where a schema comes from, and how a writer passes it on.
//
// A reader declares [Reading] and asks a [Source]. A writer declares [Writing]
// and embeds a [Sink]. Both set [Check] and [Ignored] in their definition.
// Strategies that only one format has, such as a CSV header, are that format's own.
package access

import (
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// The strategies that formats share. Those of NiFi 1 are kept as they were.
const (
	ByName        = "schema-name"
	ByText        = "schema-text-property"
	Infer         = "infer-schema"
	Inherit       = "inherit-record-schema"
	NoSchema      = "no-schema"
	AvroAttribute = "full-schema-attribute"

	referenceReader = "schema-reference-reader"
	referenceWriter = "schema-reference-writer"
	confluent       = "confluent-encoded"
	hwxAttributes   = "hwx-schema-ref-attributes"
	hwxContent      = "hwx-content-encoded-schema"

	accessStrategy = "Schema Access Strategy"
	writeStrategy  = "Schema Write Strategy"
)

// InferChoice is the access strategy of formats that can infer a schema.
var InferChoice = component.Labelled(Infer, "Infer Schema", "Finds the schema by going over the content once before reading it.")

// Ignored lists the keys of schema caches, which only spare NiFi an inference pass.
var Ignored = []string{"Schema Cache", "schema-cache", "Schema Inference Cache", "schema-inference-cache"}

// encodings are the ways of naming a schema that NiFi 1 has built in.
func encodings() []component.Choice {
	return []component.Choice{
		{
			Value: confluent, Aliases: []string{"Confluent Content-Encoded Schema Reference", "Confluent Schema Registry Reference"},
			Description: "The content starts with a zero byte and the schema's id.",
		},
		component.Labelled(hwxAttributes, "HWX Schema Reference Attributes", "The attributes schema.identifier and schema.version name the schema."),
		component.Labelled(hwxContent, "HWX Content-Encoded Schema Reference", "The content starts with a Hortonworks schema reference."),
	}
}

// Reading returns a reader's schema properties. own are the format's own strategies.
func Reading(defaultStrategy string, own ...component.Choice) []component.Property {
	return finding(defaultStrategy, slices.Concat(own, encodings()))
}

func finding(defaultStrategy string, own []component.Choice) []component.Property {
	byName := component.When(accessStrategy, ByName)
	return []component.Property{
		{
			Name: accessStrategy, Aliases: []string{"schema-access-strategy"}, Required: true, Default: defaultStrategy,
			Description: "Where the schema comes from.",
			Choices: append([]component.Choice{
				component.Labelled(ByName, "Use 'Schema Name' Property", "Looks Schema Name up in the Schema Registry."),
				component.Labelled(ByText, "Use 'Schema Text' Property", "Takes the Avro schema in Schema Text."),
				component.Labelled(referenceReader, "Schema Reference Reader", "Looks up the schema that the FlowFile itself names."),
			}, own...),
		},
		{
			Name: "Schema Registry", Aliases: []string{"schema-registry"}, Service: component.Interface[record.Registry](),
			DependsOn:   component.When(accessStrategy, ByName, referenceReader, confluent, hwxAttributes, hwxContent),
			Description: "The registry in which schemas are looked up.",
		},
		{
			Name: "Schema Name", Aliases: []string{"schema-name"}, Default: "${schema.name}", DependsOn: byName,
			Expressions: component.FlowFileAttributes, Validate: component.NonEmpty, Description: "The schema's name in the registry.",
		},
		{
			Name: "Schema Version", Aliases: []string{"schema-version"}, DependsOn: byName,
			Expressions: component.FlowFileAttributes, Validate: component.PositiveInteger, Description: "The version to use, rather than the newest.",
		},
		{
			Name: "Schema Branch", Aliases: []string{"schema-branch"}, DependsOn: byName,
			Expressions: component.FlowFileAttributes, Validate: component.NonEmpty, Description: "The branch to use, in a registry that has branches.",
		},
		{
			Name: "Schema Text", Aliases: []string{"schema-text"}, Default: "${avro.schema}", DependsOn: component.When(accessStrategy, ByText),
			Expressions: component.FlowFileAttributes, Validate: component.Parses("an Avro schema", record.ParseAvro), Description: "An Avro schema of a record.",
		},
		{
			Name: "Schema Reference Reader", Aliases: []string{referenceReader}, Required: true, DependsOn: component.When(accessStrategy, referenceReader),
			Service: component.Interface[record.ReferenceReader](), Description: "The service that finds which schema a FlowFile names.",
		},
	}
}

// Writing returns a writer's schema properties. own are the format's own write strategies.
func Writing(defaultStrategy string, own ...component.Choice) []component.Property {
	return append([]component.Property{
		{
			Name: writeStrategy, Required: true, Default: defaultStrategy, Description: "How the schema is passed on with the records.",
			Choices: slices.Concat(own, []component.Choice{
				component.Labelled(NoSchema, "Do Not Write Schema", "It is not."),
				component.Labelled(ByName, "Set 'schema.name' Attribute", "Sets schema.name, if the schema has a name."),
				component.Labelled(AvroAttribute, "Set 'avro.schema' Attribute", "Sets avro.schema to the schema's text."),
				component.Labelled(referenceWriter, "Schema Reference Writer", "Leaves it to the Schema Reference Writer."),
			}, encodings()),
		},
		{
			Name: "Schema Reference Writer", Required: true, DependsOn: component.When(writeStrategy, referenceWriter),
			Service: component.Interface[record.ReferenceWriter](), Description: "The service that names the schema in the FlowFile.",
		},
		{
			Name: "Schema Protocol Version", Aliases: []string{"schema-protocol-version"}, Default: "1", Validate: component.Between(1, 3),
			DependsOn: component.When(writeStrategy, hwxAttributes, hwxContent), Description: "The version of the Hortonworks reference: 1, 2 or 3.",
		},
	}, finding(Inherit, []component.Choice{component.Labelled(Inherit, "Inherit Record Schema", "Keeps the schema that the records have.")})...)
}

// Check validates across the schema properties.
func Check(c *component.Config) {
	if c.Active("Schema Registry") && !c.Has("Schema Registry") {
		c.Invalid("Schema Registry", "is required by the Schema Access Strategy %s; set it", c.Text(accessStrategy))
	}
	if c.Has("Schema Branch") && c.Has("Schema Version") {
		c.Invalid("Schema Branch", "cannot be set together with Schema Version; remove one")
	}
}
