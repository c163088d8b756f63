// Package enrich holds the processors that add to a FlowFile from elsewhere: from
// a lookup service, or from a copy of it that has been round another part of the flow.
package enrich

import (
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

// insertFields gives the record in target each field of from.
func insertFields(target recordpath.Field, from *record.Record) error {
	into := target.Value.Record()
	before := into.Schema()
	for i, field := range from.Schema().Fields {
		at := into.Schema().Index(field.Name)
		switch {
		case at < 0:
			at = len(into.Values())
		case from.At(i).IsMissing():
			continue
		}
		field.Required = false
		into.Put(at, field, from.At(i).Clone())
	}
	if target.IsRoot() || into.Schema() == before {
		return nil
	}
	// Setting it again brings the types that lead to it up to date.
	return target.Set(target.Value)
}
