package database

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

// Rows streams the results of a query, one row in memory at a time.
type Rows struct {
	// Schema describes the current result. It has no fields if that is only a count.
	// A Decimal that the database gives no size has a Precision of zero.
	Schema *record.Schema
	// Types are those of the columns.
	Types []Type

	conn   *Conn
	ctx    context.Context
	cancel context.CancelCauseFunc
	rows   *sql.Rows
	cells  []any
	row    record.Record
	arena  record.Arena
}

// Query runs a statement. The caller closes its results before the connection's next use.
func (c *Conn) Query(ctx context.Context, statement string, arguments ...record.Value) (*Rows, error) {
	text, err := c.prepare(statement, len(arguments))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	if c.Timeout > 0 {
		defer time.AfterFunc(c.Timeout, func() { cancel(errSlow) }).Stop()
	}
	rows, err := c.on.QueryContext(ctx, text, c.bound(arguments)...)
	if err != nil {
		defer cancel(nil)
		return nil, c.failed(ctx, err)
	}
	r := &Rows{conn: c, ctx: ctx, cancel: cancel, rows: rows}
	if err := r.describe(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// First returns the first row of a query, or nil.
func (c *Conn) First(ctx context.Context, statement string, arguments ...record.Value) (*record.Record, error) {
	rows, err := c.Query(ctx, statement, arguments...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	row, err := rows.Next()
	if row == nil {
		return nil, err
	}
	row = row.Clone()
	if err := c.failed(ctx, rows.rows.Close()); err != nil {
		return nil, err
	}
	return row, nil
}

// each calls visit with each row of a query.
func (c *Conn) each(ctx context.Context, visit func([]record.Value), statement string, arguments ...record.Value) error {
	rows, err := c.Query(ctx, statement, arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		row, err := rows.Next()
		if row == nil {
			return err
		}
		visit(row.Values())
	}
}

func (r *Rows) describe() error {
	columns, err := r.rows.ColumnTypes()
	if err != nil {
		return r.conn.failed(r.ctx, err)
	}
	fields := make([]record.Field, len(columns))
	r.Types, r.cells = make([]Type, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		typeName := column.DatabaseTypeName()
		r.Types[i] = r.conn.typeNamed(typeName)
		t := record.Of(record.String)
		switch kind := r.Types[i].Kind(); kind {
		case record.Decimal:
			precision, scale, _ := column.DecimalSize()
			if precision <= 0 || precision > 1000 || scale < 0 || scale > precision {
				precision, scale = 0, 0
			}
			t = record.DecimalOf(int(precision), int(scale))
		case record.Time, record.Timestamp:
			t = &record.Type{Kind: kind, Unit: time.Microsecond}
		case record.Array:
			if r.conn.Dialect == postgres {
				t = &record.Type{Kind: kind, Element: postgresElement(typeName), NullElements: true}
			}
		default:
			t = record.Of(kind)
		}
		fields[i] = record.Field{Name: column.Name(), Type: t}
		// A join may repeat a name, and a record has room for only one.
		for n := 2; slices.ContainsFunc(fields[:i], func(f record.Field) bool { return f.Name == fields[i].Name }); n++ {
			fields[i].Name = column.Name() + "_" + strconv.Itoa(n)
		}
		r.cells[i] = &cell{rows: r, at: i, as: t, typeName: typeName}
	}
	r.Schema = record.NewSchema(fields...)
	return nil
}

// Next returns the next row of the current result, or nil. It is good until the next call.
func (r *Rows) Next() (*record.Record, error) {
	if !r.rows.Next() {
		return nil, r.conn.failed(r.ctx, r.rows.Err())
	}
	r.row.Reset(r.Schema)
	if err := r.rows.Scan(r.cells...); err != nil {
		if lost := r.rows.Err(); lost != nil {
			return nil, r.conn.failed(r.ctx, lost)
		}
		return nil, err
	}
	return &r.row, nil
}

// NextResult moves on to the statement's next result, and reports whether there is one.
func (r *Rows) NextResult() (bool, error) {
	if !r.rows.NextResultSet() {
		return false, r.conn.failed(r.ctx, r.rows.Err())
	}
	return true, r.describe()
}

// Close discards the rows that have not been read.
func (r *Rows) Close() {
	r.rows.Close()
	r.cancel(nil)
}

// A cell puts what the driver has for one column into the current row.
type cell struct {
	rows     *Rows
	at       int
	as       *record.Type
	typeName string
}

func (c *cell) Scan(source any) (err error) {
	var v record.Value
	switch kind := c.as.Kind; source := source.(type) {
	case nil:
		v = record.NullValue()
	case []byte:
		v, err = c.fromText(c.rows.arena.Text(source))
	case string:
		v, err = c.fromText(source)
	case time.Time:
		if name := strings.ToUpper(c.typeName); kind == record.Timestamp && !strings.Contains(name, "TZ") && name != "DATETIMEOFFSET" {
			source = time.Date(source.Year(), source.Month(), source.Day(), source.Hour(), source.Minute(), source.Second(), source.Nanosecond(), time.Local)
		}
		v = Temporal(source, kind)
	case bool:
		v = record.BoolValue(source)
	case int64:
		v = record.LongValue(source)
		if kind == record.Int {
			v = record.IntValue(int32(source))
		}
	case float64:
		if v = record.DoubleValue(source); kind == record.Float {
			v = record.FloatValue(float32(source))
		}
	case float32:
		v = record.FloatValue(source)
	default:
		v, err = c.fromText(fmt.Sprint(source))
	}
	c.rows.row.SetAt(c.at, v)
	return err
}

func (c *cell) fromText(text string) (record.Value, error) {
	switch kind := c.as.Kind; {
	case c.typeName == "UNIQUEIDENTIFIER":
		return sqlServerID(text)
	case c.typeName == "BIT" && c.rows.conn.Dialect == mySQL:
		return mySQLBits(text), nil
	case kind == record.String:
		return record.StringValue(text), nil
	case kind == record.Bytes:
		return record.BytesValue([]byte(text)), nil
	case kind == record.Array:
		return postgresArray(text, c.as.Element)
	case kind.IsTemporal():
		if v, ok := parseTemporal(text, kind, c.rows.conn.pool.zone); ok {
			return v, nil
		}
		if strings.HasPrefix(text, "0000-00-00") {
			return record.NullValue(), nil
		}
		return record.StringValue(text), nil // such as infinity, or a time of 25 hours
	case kind == record.Decimal:
		if v, ok := record.NumberAs(text, kind); ok {
			return v, nil
		}
		if v, ok := record.NumberValue(text); ok {
			return v, nil
		}
		return record.StringValue(text), nil // such as NaN
	}
	return scalar(text, c.as.Kind)
}

// scalar reads a Boolean, or a number of fixed size, as databases print them.
func scalar(text string, kind record.Kind) (v record.Value, err error) {
	switch kind {
	case record.Boolean:
		var b bool
		b, err = strconv.ParseBool(text)
		v = record.BoolValue(b)
	case record.Int, record.Long:
		var n int64
		n, err = strconv.ParseInt(text, 10, 64)
		v = record.IntegerValue(kind, n)
	case record.Float, record.Double:
		var f float64
		f, err = strconv.ParseFloat(text, 64)
		if v = record.DoubleValue(f); kind == record.Float {
			v = record.FloatValue(float32(f))
		}
	default:
		v = record.StringValue(text)
	}
	if err != nil {
		return v, fmt.Errorf("%s is not of type %s", java.Excerpt(text), kind)
	}
	return v, nil
}
