package records

import (
	"fmt"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

// RemoveRecordField takes fields out of records.
var RemoveRecordField = &component.Definition{
	Type:       "org.apache.nifi.processors.standard.RemoveRecordField",
	Summary:    "Removes the fields, array elements and map entries that record paths select.",
	Properties: []component.Property{record.ReaderProperty(), record.WriterProperty()},
	Dynamic:    pathProperty("Any name", "A record path to what is to be removed."),
	Check: func(c *component.Config) {
		requirePaths(c)
		for _, name := range c.Dynamic() {
			if c.Text(name) == "/" {
				c.Invalid(name, "is the whole record, which cannot be removed; name a field")
			}
		}
	},
	Relationships: []component.Relationship{{Name: "success", Description: "The FlowFiles without those fields."}, failure},
	Attributes:    record.Attributes(),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		pathsFor := pathsOf(c)
		return &reshaper{IO: record.NewIO(c), structural: true, prepare: func(f *component.FlowFile) (changer, error) {
			paths, err := pathsFor(f)
			return func(bool) change { return removing(paths) }, err
		}}, nil
	},
}

func removing(paths []namedPath) change {
	var fields []recordpath.Field
	return func(_ int, r *record.Record, emit func(*record.Record) error) (err error) {
		for _, path := range paths {
			if fields, err = path.Select(r, fields[:0]); err != nil {
				return fmt.Errorf("property %q: %w", path.name, err)
			}
			recordpath.RemoveAll(fields)
		}
		return emit(r)
	}
}
