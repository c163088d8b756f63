package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	db "millrace.dev/millrace/runtime/services/database"
)

const oldUpdateKey = "updatedatabasetable-"

// UpdateDatabaseTable makes a table fit records.
var UpdateDatabaseTable = &component.Definition{
	Type:    standard + "UpdateDatabaseTable",
	Summary: "Adds a column to a table for each field that has none, and can create the table. It changes and drops nothing.",
	Properties: append([]component.Property{
		record.ReaderProperty(),
		db.ServiceProperty(oldUpdateKey + "dbcp-service"),
		text("Catalog Name", "The catalogue of the table.", oldUpdateKey+"catalog-name"),
		text("Schema Name", "The schema of the table.", oldUpdateKey+"schema-name"),
		required(text("Table Name", "The table.", oldUpdateKey+"table-name")),
		{
			Name: "Create Table Strategy", Aliases: []string{oldUpdateKey + "create-table"}, Default: "Fail If Not Exists",
			Choices: component.OneOf("Create If Not Exists", "Fail If Not Exists"), Description: "What to do if there is no such table.",
		},
		text("Primary Key Fields", "The fields that make up a new table's primary key, separated by commas.", oldUpdateKey+"primary-keys"),
		component.Flag("Update Field Names", "false", "Rewrites the records with the names of their columns.", oldUpdateKey+"update-field-names"),
		dependent(record.WriterProperty(oldUpdateKey+"record-writer"), "Update Field Names", "true"),
		component.Flag("Quote Column Identifiers", "false", "Keeps the letter case of a new column's name.", oldUpdateKey+"quoted-column-identifiers"),
		component.Flag("Quote Table Identifiers", "false", "Keeps the letter case of a new table's name.", oldUpdateKey+"quoted-table-identifiers"),
		count("Query Timeout", "0", "How many seconds a statement may run. Zero is no limit.", oldUpdateKey+"query-timeout"),
	}, matchingProperties(oldUpdateKey)...),
	Ignored: dialectKeys,
	Relationships: []component.Relationship{
		{Name: success, Description: "FlowFiles for which the table has every column."}, {Name: failure, Description: "FlowFiles for which it could not be given them."},
	},
	Attributes: map[string]string{"output.table": "The table."},
	Serial:     true,
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &updateTable{
			IO: record.NewIO(c), service: component.Service[db.Service](c, db.PoolProperty), matcher: newMatcher(c, c.Text(translationStrategy)),
			table: tableOf(c, "Catalog Name"), keys: textOf(c, "Primary Key Fields"), seconds: countOf(c, "Query Timeout"),
			creates:    c.Text("Create Table Strategy") == "Create If Not Exists",
			exactTable: c.Bool("Quote Table Identifiers"), exactColumns: c.Bool("Quote Column Identifiers"),
		}, nil
	},
}

type updateTable struct {
	record.IO
	service                           db.Service
	matcher                           matcher
	table                             setting[db.TableName]
	keys                              setting[string]
	seconds                           setting[int]
	creates, exactTable, exactColumns bool
}

func (p *updateTable) Transform(ctx context.Context, s component.Session, f *component.FlowFile) (err error) {
	name, keys, seconds := get(p.table, f, &err), component.SplitList(get(p.keys, f, &err)), get(p.seconds, f, &err)
	if err != nil {
		return err
	}
	reader, err := p.Open(ctx, f)
	if err != nil {
		return err
	}
	schema := reader.Schema()
	reader.Close()
	conn, err := db.Connect(ctx, p.service, f)
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.Timeout = time.Duration(seconds) * time.Second
	table, err := p.fit(ctx, conn, name, schema, keys)
	if err != nil && !unavailable(err) {
		table, err = p.fit(ctx, conn, name, schema, keys) // Another worker may have got there first.
	}
	if err == nil && p.Writer != nil {
		err = p.rename(ctx, s, f, table, schema)
	}
	if err != nil {
		return err
	}
	f.Set("output.table", name.Table)
	s.Transfer(f, success)
	return nil
}

// fit returns the table once it has a column for each field.
func (p *updateTable) fit(ctx context.Context, conn *db.Conn, name db.TableName, schema *record.Schema, keys []string) (*db.Table, error) {
	covers := p.matcher.covers(schema.Names())
	table, err := conn.Table(ctx, name, covers)
	switch {
	case errors.Is(err, db.ErrNoTable) && p.creates:
		err = p.create(ctx, conn, conn.Locate(name), schema, keys)
	case err != nil || covers(table):
		return table, err
	default:
		for i, at := range p.matcher.columns(table, schema.Names()) {
			column := p.columnName(conn, schema.Fields[i].Name)
			if at < 0 && err == nil && !slices.ContainsFunc(table.Columns, func(c db.Column) bool { return c.Name == column }) {
				err = conn.AddColumn(ctx, table, conn.Define(column, schema.Fields[i].Type, false))
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return conn.Table(ctx, name, nil)
}

func (p *updateTable) columnName(conn *db.Conn, field string) string {
	if p.exactColumns {
		return field
	}
	return conn.Fold(field)
}

func (p *updateTable) create(ctx context.Context, conn *db.Conn, at db.TableName, schema *record.Schema, keys []string) error {
	columns, primary := make([]string, len(schema.Fields)), make([]string, len(keys))
	for i, field := range schema.Fields {
		name := p.columnName(conn, field.Name)
		key := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(p.matcher.normal(key), p.matcher.normal(field.Name)) })
		if columns[i] = conn.Define(name, field.Type, key >= 0); key >= 0 {
			primary[key] = conn.Quote(name)
		}
	}
	if missing := slices.Index(primary, ""); missing >= 0 {
		return fmt.Errorf("the records lack the primary key field %.80q", keys[missing])
	}
	if !p.exactTable {
		at.Schema, at.Table = conn.Fold(at.Schema), conn.Fold(at.Table)
	}
	return conn.CreateTable(ctx, conn.Qualify(at.Catalog, at.Schema, at.Table), columns, primary)
}

func (p *updateTable) rename(ctx context.Context, s component.Session, f *component.FlowFile, table *db.Table, schema *record.Schema) error {
	fields := slices.Clone(schema.Fields)
	for i, at := range p.matcher.columns(table, schema.Names()) {
		if at >= 0 {
			fields[i].Name = table.Columns[at].Name
		}
	}
	renamed, projection := record.NewSchema(fields...), record.Projection{Onto: schema}
	if slices.Equal(renamed.Names(), schema.Names()) {
		return nil
	}
	var out record.Record
	_, err := p.Rewrite(ctx, s, f, func(r *record.Record) (*record.Record, error) {
		copy(out.Reset(renamed), projection.Values(r))
		return &out, nil
	})
	return err
}
