package database

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/lookup"
)

// ValueLookup finds one column of a row.
var ValueLookup = defineLookup("SimpleDatabaseLookupService", "Looks up one column of the row of a table that has a key.", lookup.ProvidesStrings(),
	component.Property{
		Name: "Lookup Value Column", Aliases: []string{"lookup-value-column"}, Required: true, Expressions: component.Environment, Validate: component.NonEmpty,
		Description: "The column whose text is the result.",
	})

// RecordLookup finds a row.
var RecordLookup = defineLookup("DatabaseRecordLookupService", "Looks up the row of a table that has a key, as a record.", lookup.ProvidesRecords(),
	component.Property{
		Name: "Lookup Value Columns", Aliases: []string{"dbrecord-lookup-value-columns"}, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
		Description: "The columns of the result, separated by commas. The default is all.",
	})

func defineLookup(name, summary string, provides []reflect.Type, columns component.Property) *component.Definition {
	return &component.Definition{
		Type: "org.apache.nifi.lookup.db." + name, Summary: summary, Provides: provides,
		Properties: []component.Property{ServiceProperty("dbrecord-lookup-dbcp-service"), {
			Name: "Table Name", Aliases: []string{"dbrecord-lookup-table-name"}, Required: true, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "The table to look in.",
		}, {
			Name: "Lookup Key Column", Aliases: []string{"dbrecord-lookup-key-column"}, Required: true, Expressions: component.Environment, Validate: component.NonEmpty,
			Description: "The column that has to equal the key.",
		}, columns, {
			Name: "Cache Size", Aliases: []string{"dbrecord-lookup-cache-size"}, Required: true, Default: "0",
			Expressions: component.Environment, Validate: component.NonNegativeInteger,
			Description: "How many of the rows that were found are remembered.",
		}, {
			Name: "Cache Expiration", Expressions: component.Environment, Validate: component.TimePeriod,
			Description: "How long a row is remembered. The default is until the worker stops.",
		}},
		Ignored: []string{
			"Clear Cache on Enabled", "dbrecord-lookup-clear-cache-on-enabled",
			"Default Decimal Precision", "dbf-default-precision", "Default Decimal Scale", "dbf-default-scale",
		},
		NewService: func(c *component.Config) (any, error) {
			return &tableLookup{
				service: component.Service[Service](c, PoolProperty), table: Names(c, "Table Name"), columns: Names(c, columns.Name),
				key: c.Text("Lookup Key Column"), text: columns.Required,
				found: cache[question, record.Value]{size: c.Int("Cache Size"), life: c.Duration("Cache Expiration")},
			}, nil
		},
	}
}

type tableLookup struct {
	service        Service
	table, columns func(*component.FlowFile) (string, error)
	key            string
	text           bool
	found          cache[question, record.Value]
}

type question struct {
	pool                *Pool
	table, columns, key string
}

func (*tableLookup) Keys() []string { return []string{lookup.Key} }

func (l *tableLookup) Lookup(ctx context.Context, at lookup.Coordinates, f *component.FlowFile) (record.Value, error) {
	key, none := at.Get(lookup.Key), record.NullValue()
	if key.IsNull() {
		return none, nil
	}
	pool, err1 := l.service.Pool(f)
	table, err2 := l.table(f)
	columns, err3 := l.columns(f)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return none, err
	}
	asked := question{pool, table, columns, strings.Clone(Text(key))}
	if known, ok := l.found.get(asked); ok {
		return known.value, nil
	}
	conn, err := pool.Connect(ctx)
	if err != nil {
		return none, err
	}
	defer conn.Close()
	if pool.Dialect == mySQL && key.Kind().IsNumber() {
		key = record.StringValue(asked.key) // Given a number, it would find the text "7 dwarfs" equal to 7.
	}
	row, err := conn.First(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s = ?", cmp.Or(columns, "*"), table, l.key), key)
	if row == nil || l.text && row.At(0).IsNull() {
		return none, err
	}
	result := record.StringValue(Text(row.At(0)))
	if !l.text {
		fields := slices.Clone(row.Schema().Fields)
		for i, field := range fields {
			if field.Type.Kind == record.Decimal && field.Type.Precision == 0 {
				fields[i].Type = record.TypeOf(row.At(i))
			}
		}
		result = record.NestedValue(record.New(record.NewSchema(fields...), row.Values()...))
	}
	l.found.put(asked, result)
	return result, nil
}
