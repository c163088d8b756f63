package database

import (
	"context"
	"database/sql"

	"millrace.dev/millrace/runtime/record"
)

// batchBytes is about the most that a batch holds before it is sent.
const batchBytes = 1 << 20

// A Batch runs one statement for many rows, in order and in few round trips.
// Nothing else may use the connection between an Add and the next Flush or Close.
type Batch interface {
	// Add takes a row of arguments. Its error may concern an earlier row.
	Add(row []record.Value) error
	// Flush returns once every row has been run.
	Flush() error
	// Close releases the batch. Rows that were not flushed may or may not have been run.
	Close()
}

// Load returns the fastest batch that makes a change to a table, which sends up to size rows at once.
func (c *Conn) Load(ctx context.Context, t *Table, change Change, size int) (Batch, error) {
	statement, err := c.Statement(change, 1)
	switch inserts := change.Action == Insert || c.Dialect == mySQL && change.Action != Update && change.Action != Delete; {
	case err != nil:
		return nil, err
	case inserts && t.copies:
		return newCopy(ctx, c, change), nil
	case inserts && c.maxRows > 0:
		rows := max(1, min(size, c.maxRows, c.maxArguments/len(change.Columns)))
		return &manyRows{repeated: repeated{conn: c, ctx: ctx}, change: change, limit: rows}, nil
	}
	return c.Repeat(ctx, statement, size), nil
}

// Repeat returns a batch of any statement.
func (c *Conn) Repeat(ctx context.Context, statement string, size int) Batch {
	if c.Dialect == postgres {
		return &pipeline{conn: c, ctx: ctx, statement: statement, limit: size}
	}
	return &repeated{conn: c, ctx: ctx, statement: statement}
}

// repeated runs a prepared statement for each row.
type repeated struct {
	conn      *Conn
	ctx       context.Context
	statement string
	prepared  *sql.Stmt
	arguments int
}

func (r *repeated) Add(row []record.Value) error {
	if len(row) == 0 {
		return r.conn.Exec(r.ctx, r.statement)
	}
	ctx, stop := r.conn.limit(r.ctx)
	defer stop()
	if len(row) != r.arguments {
		r.Close()
		text, err := r.conn.prepare(r.statement, len(row))
		if err != nil {
			return err
		}
		if r.prepared, err = r.conn.on.PrepareContext(ctx, text); err != nil {
			return r.conn.failed(ctx, err)
		}
		r.arguments = len(row)
	}
	_, err := r.prepared.ExecContext(ctx, r.conn.bound(row)...)
	return r.conn.failed(ctx, err)
}

func (r *repeated) Flush() error { return nil }

func (r *repeated) Close() {
	if r.prepared != nil {
		r.prepared.Close()
		r.prepared, r.arguments = nil, 0
	}
}

// manyRows gathers rows into one INSERT.
type manyRows struct {
	repeated
	change             Change
	values             []record.Value
	limit, rows, bytes int
}

func (m *manyRows) Add(row []record.Value) error {
	for _, v := range row {
		if v.Kind().IsText() || v.Kind() == record.Bytes {
			m.bytes += len(v.Bytes())
		} else if v.Kind().IsContainer() {
			v = v.Clone()
		}
		m.values = append(m.values, v)
	}
	if m.rows++; m.rows < m.limit && m.bytes < batchBytes {
		return nil
	}
	return m.Flush()
}

func (m *manyRows) Flush() (err error) {
	values, rows := m.values, m.rows
	if m.values, m.rows, m.bytes = m.values[:0], 0, 0; rows == 0 {
		return nil
	}
	if len(values) != m.arguments {
		if m.statement, err = m.conn.Statement(m.change, rows); err != nil {
			return err
		}
	}
	return m.repeated.Add(values)
}
