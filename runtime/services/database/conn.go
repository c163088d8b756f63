package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// An Error is a statement's failure, with what JDBC would say of it.
type Error struct {
	Err error
	// Code is the vendor's number, and State is the SQLSTATE.
	Code  int
	State string
	Cause Cause
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// A Cause says whether a failure is worth another try.
type Cause int

const (
	// Rejected is a statement, or data, that will fail again.
	Rejected Cause = iota
	// Contended is a deadlock, a serialization failure or a lock that took too long.
	Contended
	// Slow is a statement that ran out of time.
	Slow
	// Unavailable is a database that can take no statement just now.
	Unavailable
)

// A Conn is one connection. It is not safe for concurrent use.
type Conn struct {
	*Dialect
	// Timeout limits each statement, if it is not zero. It does not cover the reading of rows.
	Timeout time.Duration

	pool   *Pool
	conn   *sql.Conn
	tx     *sql.Tx
	opened time.Time
	// on is tx during a transaction, and otherwise conn.
	on interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		PrepareContext(context.Context, string) (*sql.Stmt, error)
	}
}

var errSlow = errors.New("the statement ran out of time")

// limit returns the context of one statement.
func (c *Conn) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.Timeout <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, c.Timeout, errSlow)
}

// failed classifies a driver's error. What did not come from the server is put
// down to the connection, since to wait loses nothing.
func (c *Conn) failed(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	e := &Error{Err: err}
	if errors.Is(context.Cause(ctx), errSlow) {
		e.Err, e.Cause = fmt.Errorf("%w after %s", errSlow, component.FormatDuration(c.Timeout)), Slow
	} else if !c.diagnose(e) || ctx.Err() != nil {
		e.Cause = Unavailable
	}
	if e.Cause == Rejected {
		c.pool.tables.clear() // A table may have changed.
		return e
	}
	return component.Retry(e)
}

// Begin starts a transaction, if the database has them.
func (c *Conn) Begin(ctx context.Context, isolation sql.IsolationLevel) error {
	if !c.Atomic {
		return nil
	}
	if c.Dialect == oracle && isolation != sql.LevelDefault {
		if err := c.Begin(ctx, sql.LevelDefault); err != nil {
			return err
		}
		return c.Exec(ctx, "SET TRANSACTION ISOLATION LEVEL "+isolation.String()) // Its driver takes no level.
	}
	tx, err := c.conn.BeginTx(ctx, &sql.TxOptions{Isolation: isolation})
	if err == nil {
		c.tx, c.on = tx, tx
	}
	return c.failed(ctx, err)
}

// Commit ends the transaction, if there is one.
func (c *Conn) Commit(ctx context.Context) error {
	if c.tx == nil {
		return nil
	}
	tx := c.tx
	c.tx, c.on = nil, c.conn
	return c.failed(ctx, tx.Commit())
}

// Close rolls back what is not committed, and returns the connection to its pool.
func (c *Conn) Close() {
	if c.tx != nil {
		_ = c.tx.Rollback() // If this fails the connection is gone, and the transaction with it.
	}
	c.conn.Close()
}

// prepare returns a statement as the driver takes it, if it suits so many arguments.
func (c *Conn) prepare(statement string, arguments int) (string, error) {
	text, wanted := c.native(statement)
	switch {
	case wanted != arguments:
		return "", fmt.Errorf("the statement takes %d arguments, and was given %d", wanted, arguments)
	case strings.Contains(text, "\x00"):
		return "", errors.New("the statement holds a NUL character")
	}
	return text, nil
}

func (c *Conn) bound(arguments []record.Value) []any {
	bound := make([]any, len(arguments))
	for i, v := range arguments {
		if v.Kind() == record.Timestamp && c.pool.zone != time.Local {
			bound[i] = v.Time().In(c.pool.zone).Format(wallLayout)
		} else if !v.IsNull() {
			bound[i] = c.bind(v)
		} else if c.Dialect == sqlServer && v.IsMissing() {
			bound[i] = []byte(nil) // See noBytes.
		}
	}
	return bound
}

// Exec runs a statement.
func (c *Conn) Exec(ctx context.Context, statement string, arguments ...record.Value) error {
	_, err := c.exec(ctx, statement, arguments)
	return err
}

func (c *Conn) exec(ctx context.Context, statement string, arguments []record.Value) (sql.Result, error) {
	text, err := c.prepare(statement, len(arguments))
	if err != nil {
		return nil, err
	}
	ctx, stop := c.limit(ctx)
	defer stop()
	result, err := c.on.ExecContext(ctx, text, c.bound(arguments)...)
	return result, c.failed(ctx, err)
}

// ExecScript runs each statement that [Dialect.Split] finds.
func (c *Conn) ExecScript(ctx context.Context, script string) error {
	for _, statement := range c.Split(script) {
		if err := c.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// ExecForKey runs a statement, and returns the first key that it generated, or "".
func (c *Conn) ExecForKey(ctx context.Context, statement string, arguments ...record.Value) (string, error) {
	upper := strings.ToUpper(strings.TrimSpace(statement))
	inserts, bare := strings.HasPrefix(upper, "INSERT"), strings.TrimRight(statement, "; \t\r\n")
	switch {
	case inserts && c.Dialect == postgres && !strings.Contains(upper, "RETURNING"):
		statement = bare + "\nRETURNING *"
	case inserts && c.Dialect == sqlServer:
		statement = bare + "\n; SELECT SCOPE_IDENTITY()"
	case !inserts || c.Dialect != postgres:
		result, err := c.exec(ctx, statement, arguments)
		if err == nil && c.Dialect == mySQL {
			if id, _ := result.LastInsertId(); id != 0 {
				return strconv.FormatInt(id, 10), nil
			}
		}
		return "", err
	}
	row, err := c.First(ctx, statement, arguments...)
	if row == nil {
		return "", err
	}
	return Text(row.At(0)), nil
}
