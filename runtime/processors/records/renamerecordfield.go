package records

import (
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

// RenameRecordField gives fields other names.
var RenameRecordField = &component.Definition{
	Type:       "org.apache.nifi.processors.standard.RenameRecordField",
	Summary:    "Renames the fields that record paths select. A name that is taken sends the FlowFile to failure.",
	Properties: []component.Property{record.ReaderProperty(), record.WriterProperty()},
	Dynamic: &component.Property{
		Name: "A record path", Expressions: component.FlowFileAttributes,
		Description: "The new name of each field that the path selects. Its expressions also see field.name, field.value, field.type and record.index.",
	},
	Check:         checkTargets,
	Relationships: []component.Relationship{{Name: "success", Description: "The FlowFiles with their fields renamed."}, failure},
	Attributes:    record.Attributes(),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := onTargets(c, (*recordpath.Field).Rename)
		p.structural = !slices.ContainsFunc(c.Dynamic(), func(name string) bool { return strings.Contains(c.Text(name), "field.value") })
		return p, nil
	},
}
