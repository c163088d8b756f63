package database

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"millrace.dev/millrace/runtime/record"
)

// wire calls use with the connection's own protocol.
func (c *Conn) wire(use func(*pgconn.PgConn) error) error {
	return c.conn.Raw(func(conn any) error { return use(conn.(*stdlib.Conn).Conn().PgConn()) })
}

// A pipeline sends many executions of a statement before it reads any answer.
type pipeline struct {
	conn         *Conn
	ctx          context.Context
	statement    string
	text         string
	rows         [][][]byte
	limit, bytes int
}

func (p *pipeline) Add(row []record.Value) (err error) {
	if len(row) == 0 && len(p.rows) == 0 {
		return p.conn.Exec(p.ctx, p.statement) // It may be a script.
	}
	if len(p.rows) == 0 || len(row) != len(p.rows[0]) {
		if p.text, err = p.conn.prepare(p.statement, len(row)); err != nil {
			return err
		}
	}
	arguments := make([][]byte, len(row))
	for i, v := range row {
		if !v.IsNull() {
			arguments[i] = appendPostgres([]byte{}, v)
			p.bytes += len(arguments[i])
		}
		p.bytes += 32
	}
	if p.rows = append(p.rows, arguments); len(p.rows) < p.limit && p.bytes < batchBytes {
		return nil
	}
	return p.Flush()
}

func (p *pipeline) Flush() error {
	rows := p.rows
	if p.rows, p.bytes = p.rows[:0], 0; len(rows) == 0 {
		return nil
	}
	// The first row leaves the unnamed statement parsed for the others.
	var batch pgconn.Batch
	batch.ExecParams(p.text, rows[0], nil, nil, nil)
	for _, row := range rows[1:] {
		batch.ExecPrepared("", row, nil, nil)
	}
	ctx, stop := p.conn.limit(p.ctx)
	defer stop()
	return p.conn.failed(ctx, p.conn.wire(func(conn *pgconn.PgConn) error { return conn.ExecBatch(ctx, &batch).Close() }))
}

func (p *pipeline) Close() {}

// A copier streams rows through COPY, so that the server stores some while the next are read.
type copier struct {
	conn      *Conn
	ctx       context.Context
	statement string
	lines     []byte
	// stream and done belong to the COPY that is under way, if one is.
	stream *io.PipeWriter
	done   chan error
}

const copyChunk = 60 << 10

func newCopy(ctx context.Context, c *Conn, change Change) *copier {
	return &copier{conn: c, ctx: ctx, statement: "COPY " + change.Table + " (" + strings.Join(change.Columns, ", ") + ") FROM STDIN"}
}

func (c *copier) Add(row []record.Value) error {
	for _, v := range row {
		switch kind := v.Kind(); {
		case kind == record.Null:
			c.lines = append(c.lines, `\N`...)
		case kind.IsText():
			c.lines = appendEscaped(c.lines, v.Text())
		case kind == record.Bytes, kind.IsContainer():
			c.lines = appendEscaped(c.lines, record.View(appendPostgres(nil, v)))
		default:
			c.lines = appendPostgres(c.lines, v)
		}
		c.lines = append(c.lines, '\t')
	}
	if c.lines[len(c.lines)-1] = '\n'; len(c.lines) < copyChunk {
		return nil
	}
	// A time limit is for a batch, and not for the whole of a long load.
	if c.send() != nil || c.conn.Timeout > 0 {
		return c.end(nil)
	}
	return nil
}

func appendEscaped(dst []byte, text string) []byte {
	start := 0
	for i := range len(text) {
		if b := text[i]; b == '\\' || b == '\t' || b == '\n' || b == '\r' {
			dst, start = append(append(dst, text[start:i]...), '\\', `\tnr`[strings.IndexByte("\\\t\n\r", b)]), i+1
		}
	}
	return append(dst, text[start:]...)
}

// send passes the lines on. If it fails, the COPY has ended, and end says why.
func (c *copier) send() error {
	if c.stream == nil {
		source, stream := io.Pipe()
		done := make(chan error, 1)
		c.stream, c.done = stream, done
		ctx, stop := c.conn.limit(c.ctx)
		go func() {
			defer stop()
			err := c.conn.wire(func(conn *pgconn.PgConn) error {
				_, err := conn.CopyFrom(ctx, source, c.statement)
				return err
			})
			source.Close()
			done <- c.conn.failed(ctx, err)
		}()
	}
	_, err := c.stream.Write(c.lines)
	c.lines = c.lines[:0]
	return err
}

// end finishes the COPY or, given a reason, abandons it.
func (c *copier) end(reason error) error {
	if c.stream == nil {
		return nil
	}
	c.stream.CloseWithError(reason)
	c.stream = nil
	return <-c.done
}

func (c *copier) Flush() error {
	if len(c.lines) > 0 {
		_ = c.send() // end reports it
	}
	return c.end(nil)
}

func (c *copier) Close() { _ = c.end(errors.New("the load was abandoned")) }
