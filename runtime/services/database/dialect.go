package database

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

// A Dialect is the SQL of one kind of database, and the ways of its driver.
type Dialect struct {
	Name string
	syntax.Quoting
	// Atomic says that the database has transactions.
	Atomic bool

	// configure translates a URL. It touches nothing outside the process.
	configure func(*target) (opener, error)
	// quotes go before and after a name.
	quotes [2]string
	// fold gives the name that an unquoted one stands for, if that differs.
	fold func(string) string
	// marker goes before an argument's number. Without one, the driver takes ?.
	marker string
	// bind returns a value as the driver takes it.
	bind func(record.Value) any
	// diagnose fills in an error that the server sent, and reports whether it was one.
	diagnose func(*Error) bool
	// maxArguments and maxRows limit an INSERT of several rows, if there is such a thing.
	maxArguments, maxRows int
	// columnsQuery takes a schema, which may be empty, and a table. It lists each
	// column's schema, table, name and type, and then as 0 or 1 whether it needs a
	// value, is part of the primary key, and can be loaded through COPY.
	columnsQuery string
	// tablesQuery lists each table's catalogue, schema, name, JDBC type and comment.
	tablesQuery string
	// types overrides what [sqlTypes] says of a name, and columnTypes names a new column's type.
	types       map[string]Type
	columnTypes map[record.Kind]string
}

// Quote returns a name in quotes.
func (d *Dialect) Quote(name string) string {
	if d == clickHouse {
		name = strings.ReplaceAll(name, `\`, `\\`)
	}
	return d.quotes[0] + strings.ReplaceAll(name, d.quotes[1], d.quotes[1]+d.quotes[1]) + d.quotes[1]
}

// Fold returns the name under which the database stores one that is written without quotes.
func (d *Dialect) Fold(name string) string {
	if d.fold == nil {
		return name
	}
	return d.fold(name)
}

// Qualify joins the parts of a name that are not empty, each in quotes.
func (d *Dialect) Qualify(parts ...string) string {
	var quoted []string
	for _, part := range parts {
		if part != "" {
			quoted = append(quoted, d.Quote(part))
		}
	}
	return strings.Join(quoted, ".")
}

// Literal writes a number, a text or a temporal value as SQL.
func (d *Dialect) Literal(v record.Value) string {
	text := Text(v)
	switch {
	case v.Kind().IsNumber() && v.IsFinite():
		return text
	case d == oracle && v.Kind().IsTemporal():
		return v.Kind().String() + " '" + text + "'"
	case d == clickHouse && v.Kind() == record.Timestamp:
		text = strings.TrimSuffix(text, ".0")
	case d.Backslashes:
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// Page returns the clause that keeps limit rows after offset, for a query that has an ORDER BY or lacks one.
func (d *Dialect) Page(ordered bool, offset, limit int64) string {
	if d == sqlServer || d == oracle {
		page := fmt.Sprintf(" OFFSET %d ROWS FETCH NEXT %d ROWS ONLY", offset, limit)
		if d == sqlServer && !ordered {
			return " ORDER BY (SELECT NULL)" + page
		}
		return page
	}
	if offset == 0 {
		return fmt.Sprintf(" LIMIT %d", limit)
	}
	return fmt.Sprintf(" LIMIT %d OFFSET %d", limit, offset)
}

// Split cuts a script at each semicolon that ends a statement, and leaves out
// what holds only comments. As in NiFi, \; is a semicolon that ends nothing.
func (d *Dialect) Split(script string) []string {
	statements := d.cut(script)
	for i, statement := range statements {
		statements[i] = strings.ReplaceAll(statement, `\;`, ";")
	}
	return statements
}

// cut is [Dialect.Split], but leaves each statement as it is written.
func (d *Dialect) cut(script string) (statements []string) {
	start, empty := 0, true
	cut := func(end int) {
		if !empty {
			statements = append(statements, strings.TrimSpace(script[start:end]))
		}
		start, empty = end+1, true
	}
	for i := range d.Code(script) {
		if script[i] == ';' && (i == 0 || script[i-1] != '\\') {
			cut(i)
		} else if script[i] > ' ' {
			empty = false
		}
	}
	cut(len(script))
	return statements
}

// native rewrites JDBC's statement for the driver, and counts its arguments.
func (d *Dialect) native(statement string) (text string, arguments int) {
	if inner, ok := strings.CutPrefix(strings.TrimSpace(statement), "{"); ok && d != sqlServer && strings.HasSuffix(inner, "}") {
		statement = strings.TrimSuffix(inner, "}") // {call procedure(?)}
	}
	if !strings.Contains(statement, "?") {
		return statement, 0
	}
	var out strings.Builder
	done := 0
	for i := range d.Code(statement) {
		if statement[i] != '?' || i < done {
			continue
		}
		out.WriteString(statement[done:i])
		done = i + 1
		if d == postgres && strings.HasPrefix(statement[done:], "?") {
			out.WriteByte('?') // This is how JDBC writes the operator ?.
			done++
			continue
		}
		arguments++
		out.WriteString(cmp.Or(d.marker, "?"))
		if d.marker != "" {
			out.WriteString(strconv.Itoa(arguments))
		}
	}
	return out.String() + statement[done:], arguments
}

// Arguments counts the ? of a statement.
func (d *Dialect) Arguments(statement string) int {
	_, n := d.native(statement)
	return n
}

// Steps returns the statements of a script in the pieces in which a query has to send them.
func (d *Dialect) Steps(script string) []string {
	if d == postgres || d == clickHouse {
		return d.cut(script)
	}
	return []string{script}
}
