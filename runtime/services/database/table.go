package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/record"
)

// A TableName is a table as a flow names it. Only Table is needed, and may hold the schema too.
type TableName struct{ Catalog, Schema, Table string }

// A Table is what the database's catalogue says of one. It is read-only.
type Table struct {
	Schema, Name string
	// SQL is its name in a statement.
	SQL     string
	Columns []Column
	// copies says that COPY has the same effect as INSERT.
	copies bool
}

// A Column is a part of a table.
type Column struct {
	Name string
	Type Type
	// Required columns are neither nullable nor filled in by the database.
	Required bool
	// Key columns make up the primary key.
	Key bool
}

// ErrNoTable is wrapped by the error for a table that does not exist.
var ErrNoTable = errors.New("the database has no such table")

// Locate returns the catalogue, schema and table that a name stands for here, without quotes.
func (d *Dialect) Locate(name TableName) TableName {
	var parts []string
	start := 0
	for i := range d.Code(name.Table) {
		if name.Table[i] == '.' && name.Schema == "" {
			parts, start = append(parts, name.Table[start:i]), i+1
		}
	}
	if name.Table = name.Table[start:]; len(parts) > 0 {
		name.Schema = parts[len(parts)-1]
		name.Catalog = cmp.Or(strings.Join(parts[:len(parts)-1], "."), name.Catalog)
	}
	if d == mySQL || d == clickHouse {
		name.Schema = cmp.Or(name.Catalog, name.Schema)
	}
	if d != sqlServer {
		name.Catalog = "" // No other can reach beyond the connection's own.
	}
	return TableName{Unquote(name.Catalog), Unquote(name.Schema), Unquote(name.Table)}
}

// Unquote returns a name without the quotes or space around it.
func Unquote(name string) string { return strings.Trim(name, "\"`[] \t\r\n") }

// Table looks a table up, by its exact name or else in the case that the database
// prefers. It gives a recent answer again if suits accepts it.
func (c *Conn) Table(ctx context.Context, name TableName, suits func(*Table) bool) (*Table, error) {
	if known, ok := c.pool.tables.get(name); ok && suits != nil && (known.since.After(c.opened) || suits(known.value)) {
		return known.value, nil
	}
	at := c.Locate(name)
	query, prefix := c.columnsQuery, ""
	if at.Catalog != "" {
		prefix = c.Quote(at.Catalog) + "."
		query = strings.NewReplacer("FROM sys.", "FROM "+prefix+"sys.", "JOIN sys.", "JOIN "+prefix+"sys.").Replace(query)
	}
	for _, spelling := range slices.Compact([]TableName{at, {"", at.Schema, c.Fold(at.Table)}, {"", c.Fold(at.Schema), at.Table}, {"", c.Fold(at.Schema), c.Fold(at.Table)}}) {
		t := &Table{}
		err := c.each(ctx, func(row []record.Value) {
			t.Schema, t.Name, t.copies = Text(row[0]), Text(row[1]), Text(row[6]) == "1"
			t.Columns = append(t.Columns, Column{Name: Text(row[2]), Type: c.typeNamed(Text(row[3])), Required: Text(row[4]) == "1", Key: Text(row[5]) == "1"})
		}, query, record.StringValue(spelling.Schema), record.StringValue(spelling.Table))
		if err != nil {
			return nil, fmt.Errorf("looking up the table %.80q: %w", name.Table, err)
		}
		if t.Columns != nil {
			t.SQL = prefix + c.Qualify(t.Schema, t.Name)
			c.pool.tables.put(name, t)
			return t, nil
		}
	}
	return nil, fmt.Errorf("%w as %.160s, or the user may not see it", ErrNoTable, c.Qualify(at.Schema, at.Table))
}

// A Listing is one table or view among a database's. Parts that it lacks are empty.
type Listing struct{ Catalog, Schema, Name, Type, Remarks string }

// Tables lists all that the user can see.
func (c *Conn) Tables(ctx context.Context) (tables []Listing, err error) {
	err = c.each(ctx, func(row []record.Value) {
		tables = append(tables, Listing{Text(row[0]), Text(row[1]), Text(row[2]), Text(row[3]), Text(row[4])})
	}, c.tablesQuery)
	return tables, err
}

// Define returns the definition of a new column that holds a field's values.
func (d *Dialect) Define(name string, t *record.Type, key bool) string {
	kind := t.Kind
	switch kind {
	case record.Byte, record.Short:
		kind = record.Int
	case record.BigInt:
		kind = record.Decimal
	}
	typeName := cmp.Or(d.columnTypes[kind], d.columnTypes[record.String])
	switch {
	case key && typeName == d.columnTypes[record.String] && (d == mySQL || d == sqlServer):
		typeName = "VARCHAR(255)" // They cannot index text of any length.
	case !key && d == clickHouse:
		typeName = "Nullable(" + typeName + ")"
	}
	return d.Quote(name) + " " + typeName
}

// CreateTable makes a table of columns from [Dialect.Define]. Its name and keys are quoted already.
func (c *Conn) CreateTable(ctx context.Context, table string, columns, keys []string) error {
	body, key := strings.Join(columns, ", "), strings.Join(keys, ", ")
	switch {
	case c.Dialect == clickHouse:
		return c.Exec(ctx, "CREATE TABLE "+table+" ("+body+") ENGINE = MergeTree() ORDER BY tuple("+key+")")
	case key != "":
		body += ", PRIMARY KEY (" + key + ")"
	}
	return c.Exec(ctx, "CREATE TABLE "+table+" ("+body+")")
}

// AddColumn adds a column from [Dialect.Define].
func (c *Conn) AddColumn(ctx context.Context, t *Table, column string) error {
	if c.Dialect == clickHouse {
		column = "COLUMN " + column
	}
	return c.Exec(ctx, "ALTER TABLE "+t.SQL+" ADD "+column)
}
