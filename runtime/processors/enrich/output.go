// Package enrich holds the processors that add to a FlowFile from elsewhere: from
// a lookup service, or from a copy of it that has been round another part of the flow.
package enrich

import (
	"context"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

// An emitter takes a record for a relationship.
type emitter func(relationship string, r *record.Record) error

// A spread writes enriched records, to one output for each relationship, in a
// schema that holds them all.
type spread struct {
	io record.IO
	// f gives the writers their attributes.
	f       *component.FlowFile
	outputs map[string]*record.Output

	schema, last *record.Schema
}

// write runs produce. What a record gains is known only once it is enriched, so
// if one outgrows the schema of the first, the rest of that run only finds the
// schema, and a second run writes.
func (o *spread) write(ctx context.Context, s component.Session, produce func(emitter) error) error {
	put := func(relationship string, r *record.Record) (err error) {
		out := o.outputs[relationship]
		if out == nil {
			if out, err = o.io.Create(ctx, s, o.f, o.schema); err != nil {
				return err
			}
			o.outputs[relationship] = out
		}
		return out.Write(r)
	}
	o.outputs = map[string]*record.Output{}
	outgrown := false
	err := produce(func(relationship string, r *record.Record) error {
		if r.Schema() != o.last {
			merged := record.MergeSchemas(o.schema, r.Schema())
			outgrown = outgrown || o.schema != nil && merged != o.schema
			o.schema, o.last = merged, r.Schema()
		}
		if outgrown {
			return nil
		}
		return put(relationship, r)
	})
	if err != nil || !outgrown {
		return err
	}
	clear(o.outputs)
	return produce(put)
}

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
