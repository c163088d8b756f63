// Package query holds the processor that filters, reshapes and summarises records with SQL.
package query

import (
	"context"
	"errors"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

const (
	tableName      = "FLOWFILE"
	routeAttribute = "QueryRecord.Route"
)

// QueryRecord runs SQL statements over a FlowFile's records.
var QueryRecord = &component.Definition{
	Type: "org.apache.nifi.processors.standard.QueryRecord",
	Summary: "Runs SELECT statements over a FlowFile's records, as the table FLOWFILE, and sends each result to a relationship of its own. " +
		"One pass serves them all, and filters stream at any size.",
	Properties: []component.Property{
		record.ReaderProperty(),
		record.WriterProperty(),
		{
			Name: "Include Zero Record FlowFiles", Aliases: []string{"include-zero-record-flowfiles"}, Default: "true",
			Choices: component.OneOf("true", "false"), Description: "Whether a result with no rows still becomes a FlowFile.",
		},
	},
	Dynamic: &component.Property{
		Name: "A relationship", Expressions: component.FlowFileAttributes,
		Description: "The statement whose result goes there. An expression's value stays data, unless it stands for a whole statement or clause.",
	},
	Ignored: append([]string{"cache-schema", "Cache Schema"}, sql.DecimalDefaults()...),
	Check: func(c *component.Config) {
		for _, name := range c.Dynamic() {
			sql.Validate(c, name, tableName)
		}
	},
	Relationships: []component.Relationship{
		{Name: "original", Description: "FlowFiles that were queried."},
		{Name: "failure", Description: "FlowFiles on which any statement failed. They give no results."},
	},
	Routes: func(c *component.Config) (routes []component.Relationship) {
		for _, name := range c.Dynamic() {
			if name != "original" && name != "failure" {
				routes = append(routes, component.Relationship{Name: name, Description: "The result of the statement of this name."})
			}
		}
		return routes
	},
	Attributes: func() map[string]string {
		attributes := record.Attributes()
		attributes[routeAttribute] = "The relationship that the FlowFile went to."
		return attributes
	}(),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := &querier{io: record.NewIO(c), keepEmpty: c.Bool("Include Zero Record FlowFiles")}
		for _, name := range c.Dynamic() {
			p.routes = append(p.routes, route{name, sql.Statement(c, name)})
		}
		return p, nil
	},
}

type querier struct {
	io        record.IO
	keepEmpty bool
	routes    []route
}

type route struct {
	name      string
	statement func(*component.FlowFile) (*syntax.Query, error)
}

func (p *querier) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	if err := record.Failure(p.query(ctx, s, f)); err != nil {
		if failure, ok := errors.AsType[*component.Failure](err); ok {
			failure.Attributes[routeAttribute] = "failure"
		}
		return err
	}
	f.Set(routeAttribute, "original")
	s.Transfer(f, "original")
	return nil
}

func (p *querier) query(ctx context.Context, s component.Session, f *component.FlowFile) (err error) {
	queries, rowwise := make([]*syntax.Query, len(p.routes)), true
	for i, route := range p.routes {
		if queries[i], err = route.statement(f); err != nil {
			return err
		}
		rowwise = rowwise && sql.IsRowwise(queries[i])
	}
	run := func(io record.IO) (record.Outputs, error) {
		jobs, outputs := make([]sql.Job, len(p.routes)), record.Outputs{}
		for i, route := range p.routes {
			jobs[i] = sql.Job{Name: route.name, Query: queries[i], Start: func(schema *record.Schema) (_ func(*record.Record) error, err error) {
				outputs[route.name], err = io.Create(ctx, s, f, schema)
				return outputs[route.name].Write, err
			}}
		}
		table := sql.Table{Name: tableName, Open: func() (record.Reader, error) { return io.Open(ctx, f) }}
		return outputs, sql.Run(ctx, []sql.Table{table}, jobs...)
	}
	var outputs record.Outputs
	if rowwise {
		outputs, err = p.io.InParts(ctx, s, f, run)
	} else {
		outputs, err = run(p.io)
	}
	if err != nil {
		return err
	}
	for _, route := range p.routes {
		out := outputs[route.name]
		if out.Count == 0 && !p.keepEmpty {
			continue
		}
		result := f.Child()
		if err := out.Finish(result); err != nil {
			return err
		}
		result.Set(routeAttribute, route.name)
		s.Transfer(result, route.name)
	}
	return nil
}
