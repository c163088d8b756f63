// Package clickhouse is a database/sql driver for ClickHouse's HTTP interface,
// which is the one that JDBC URLs name. It links no codec or column library.
//
// That interface takes a statement as one text, so an argument is a string that
// holds a literal, such as [Quote] returns. Results are strings and nils.
package clickhouse

import (
	"bufio"
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// Marker goes before the number of an argument, from 1. A statement holds it nowhere else.
const Marker = "\x1a"

// Quote returns text as a string literal.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), "'", `\'`) + "'"
}

// An Error is an exception of the server.
type Error struct {
	Code    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// A Connector reaches one server. Its URL has a query, which holds the settings.
type Connector struct {
	Client              *http.Client
	URL, User, Password string
}

// Connect checks that the server answers.
func (c *Connector) Connect(ctx context.Context) (driver.Conn, error) {
	_, err := statement{c, "SELECT 1"}.ExecContext(ctx, nil)
	return conn{c}, err
}

// Driver is nil, since there is no name to open.
func (c *Connector) Driver() driver.Driver { return nil }

type conn struct{ *Connector }

func (c conn) Prepare(text string) (driver.Stmt, error) { return statement{c.Connector, text}, nil }
func (conn) Begin() (driver.Tx, error)                  { return nil, errors.ErrUnsupported }
func (conn) Close() error                               { return nil }

type statement struct {
	*Connector
	text string
}

func (statement) Close() error                               { return nil }
func (statement) NumInput() int                              { return -1 }
func (statement) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (statement) Query([]driver.Value) (driver.Rows, error)  { return nil, errors.ErrUnsupported }

func (s statement) post(ctx context.Context, arguments []driver.NamedValue) (io.ReadCloser, error) {
	pieces := strings.Split(s.text, Marker)
	if len(pieces) != len(arguments)+1 {
		return nil, &Error{Message: "the statement holds the control character SUB"}
	}
	for i, argument := range arguments {
		literal, ok := argument.Value.(string)
		if !ok {
			literal = "NULL"
		}
		pieces[i+1] = " " + literal + strings.TrimPrefix(pieces[i+1], strconv.Itoa(i+1))
	}
	// Unless it waits for the end, the server may send 200 and then fail among the rows.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost,
		s.URL+"&wait_end_of_query=1&default_format=TabSeparatedWithNamesAndTypes", strings.NewReader(strings.Join(pieces, "")))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(s.User, s.Password)
	response, err := s.Client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4096)) // The status says enough without it.
	refusal := &Error{Message: strings.TrimSpace(string(body))}
	if at := strings.Index(refusal.Message, "Code: "); at >= 0 {
		if _, err := fmt.Sscanf(refusal.Message[at:], "Code: %d", &refusal.Code); err == nil {
			return nil, refusal
		}
	}
	return nil, fmt.Errorf("the answer was %s: %.200s", response.Status, refusal.Message)
}

func (s statement) ExecContext(ctx context.Context, arguments []driver.NamedValue) (driver.Result, error) {
	body, err := s.post(ctx, arguments)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	_, err = io.Copy(io.Discard, body)
	return driver.ResultNoRows, err
}

func (s statement) QueryContext(ctx context.Context, arguments []driver.NamedValue) (driver.Rows, error) {
	body, err := s.post(ctx, arguments)
	if err != nil {
		return nil, err
	}
	r := &rows{Closer: body, lines: bufio.NewReader(body)}
	if r.names, err = r.line(); err == nil {
		r.types, err = r.line()
	}
	if err != nil && !errors.Is(err, io.EOF) || len(r.names) != len(r.types) {
		body.Close()
		return nil, cmp.Or[error](err, errFormat)
	}
	for i := range r.names {
		r.names[i] = unescape(r.names[i])
	}
	return r, nil
}

var errFormat = &Error{Message: "the result is not a table; remove the statement's FORMAT clause"}

type rows struct {
	io.Closer
	lines        *bufio.Reader
	names, types []string
}

func (r *rows) Columns() []string                       { return r.names }
func (r *rows) ColumnTypeDatabaseTypeName(i int) string { return r.types[i] }

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	_, size, _ := strings.Cut(r.types[i], "Decimal(")
	_, err := fmt.Sscanf(size, "%d, %d", &precision, &scale)
	return precision, scale, err == nil
}

func (r *rows) line() ([]string, error) {
	line, err := r.lines.ReadString('\n')
	if err != nil {
		return nil, err
	}
	return strings.Split(line[:len(line)-1], "\t"), nil
}

func (r *rows) Next(values []driver.Value) error {
	cells, err := r.line()
	if err != nil {
		return err
	}
	if len(cells) != len(values) {
		return errFormat
	}
	for i, cell := range cells {
		switch values[i] = cell; {
		case cell == `\N`:
			values[i] = nil
		case !strings.HasPrefix(r.types[i], "Array") && !strings.HasPrefix(r.types[i], "Map") && !strings.HasPrefix(r.types[i], "Tuple"):
			values[i] = unescape(cell)
		}
	}
	return nil
}

func unescape(cell string) string {
	if !strings.Contains(cell, `\`) {
		return cell
	}
	plain := make([]byte, 0, len(cell))
	for i := 0; i < len(cell); i++ {
		b := cell[i]
		if b == '\\' && i+1 < len(cell) {
			i++
			b = cell[i]
			if at := strings.IndexByte("bfrnt0", b); at >= 0 {
				b = "\b\f\r\n\t\x00"[at]
			}
		}
		plain = append(plain, b)
	}
	return string(plain)
}
