package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/record"
	db "millrace.dev/millrace/runtime/services/database"
)

const initialPrefix = "initial.maxvalue."

// fetchProperties are those of the processors that follow a table as it grows.
var fetchProperties = []component.Property{
	db.ServiceProperty(),
	required(text("Table Name", "The table to read.")),
	text("Columns to Return", "The columns to read, separated by commas. The default is all."),
	text("Maximum-value Columns", "Columns that only grow, separated by commas. Their highest values are remembered, and only rows beyond those are read."),
	text("Additional WHERE Clause", "A further condition on the rows.", "db-fetch-where-clause", "Additional WHERE clause"),
	timeLimit(),
}

var initialValues = &component.Property{
	Name: initialPrefix + "COLUMN", Expressions: component.FlowFileAttributes, Description: "The value to start beyond, until one has been remembered.",
}

// A follower holds fetchProperties.
type follower struct {
	service                db.Service
	table, columns, maxima setting[string]
	where                  *expression.Template
	timeout                setting[time.Duration]
	initial                map[string]setting[string]
}

func newFollower(c *component.Config) follower {
	p := follower{
		service: component.Service[db.Service](c, db.PoolProperty), table: db.Names(c, "Table Name"), columns: db.Names(c, "Columns to Return"),
		maxima: db.Names(c, "Maximum-value Columns"), where: c.Expression("Additional WHERE Clause"),
		timeout: component.PerFlowFile(c, "Max Wait Time", component.ParseDuration), initial: map[string]setting[string]{},
	}
	for _, name := range c.Dynamic() {
		if column, ok := strings.CutPrefix(name, initialPrefix); ok {
			p.initial[statePart(column)] = textOf(c, name)
		}
	}
	return p
}

// statePart returns a name as it stands in NiFi's keys, which are table@!@column.
func statePart(name string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("\"`[]", r) }), ""))
}

// A mark is the highest value that has been read of a column, or null.
type mark struct {
	column, key string
	as          db.Type
	value       record.Value
}

// A scan is one look at a table.
type scan struct {
	*db.Conn
	table, from, columns, where string
	marks                       []mark
}

// begin connects, and reads the marks. A query, if there is one, stands in for the table. The caller closes the scan.
func (p follower) begin(ctx context.Context, state component.State, f *component.FlowFile, query string) (_ *scan, err error) {
	t := &scan{table: get(p.table, f, &err), columns: get(p.columns, f, &err)}
	maxima, timeout := component.SplitList(get(p.maxima, f, &err)), get(p.timeout, f, &err)
	if err != nil {
		return nil, err
	}
	if t.Conn, err = db.Connect(ctx, p.service, f); err != nil {
		return nil, err
	}
	if t.from, t.Timeout = t.table, timeout; query != "" {
		t.from = "(" + strings.TrimRight(query, "; \t\r\n") + "\n) " + t.table
	}
	if t.where, err = sqlOf(t.Dialect, p.where, f); err == nil && len(maxima) > 0 {
		err = p.readMarks(ctx, t, state, f, maxima)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (p follower) readMarks(ctx context.Context, t *scan, state component.State, f *component.FlowFile, columns []string) error {
	rows, err := t.Query(ctx, "SELECT "+strings.Join(columns, ", ")+" FROM "+t.from+" WHERE 1 = 0")
	if err != nil {
		return err
	}
	defer rows.Close()
	if len(rows.Types) != len(columns) {
		return errors.New("the Maximum-value Columns have to be plain names")
	}
	for i, column := range columns {
		if kind := rows.Types[i].Kind(); kind == record.Boolean || kind == record.Bytes || kind == record.Array {
			return fmt.Errorf("the column %s is of type %s, which cannot be a maximum value", column, kind)
		}
		m := mark{column: column, as: rows.Types[i], key: statePart(t.table) + "@!@" + statePart(column)}
		text, ok := state.Get(m.key)
		if !ok {
			text, ok = state.Get(statePart(column)) // as old versions of NiFi had it
		}
		if initial := p.initial[statePart(column)]; !ok && initial != nil {
			text = get(initial, f, &err)
		}
		if m.as.Kind() == record.Timestamp {
			m.value = db.Timestamp.Convert(record.StringValue(text))
		} else if text != "" {
			m.value = m.as.Convert(record.StringValue(text))
		}
		t.marks = append(t.marks, m)
	}
	return err
}

// beyond returns the conditions that leave out the rows that have been read. write gives a value's SQL.
func (t *scan) beyond(write func(record.Value) string) (conditions []string) {
	for i, m := range t.marks {
		if operator := " >= "; !m.value.IsNull() {
			if i == 0 {
				operator = " > "
			}
			conditions = append(conditions, m.column+operator+write(m.as.Convert(m.value)))
		}
	}
	if strings.Contains(t.where, "--") {
		return append(conditions, "("+t.where+"\n)")
	} else if strings.TrimSpace(t.where) != "" {
		return append(conditions, "("+t.where+")")
	}
	return conditions
}

// bound returns a WHERE clause of those conditions, and its arguments.
func (t *scan) bound() (clause string, arguments []record.Value) {
	conditions := t.beyond(func(v record.Value) string {
		arguments = append(arguments, v)
		return "?"
	})
	if conditions == nil {
		return "", nil
	}
	return " WHERE " + strings.Join(conditions, " AND "), arguments
}

func (t *scan) markNames() []string {
	names := make([]string, len(t.marks))
	for i, m := range t.marks {
		names[i] = m.column
	}
	return names
}

// highest moves the marks to the highest values of the rows that clause selects, and returns any further aggregates.
func (t *scan) highest(ctx context.Context, clause string, arguments []record.Value, further ...string) ([]record.Value, error) {
	aggregates := slices.Clone(further)
	for _, m := range t.marks {
		aggregates = append(aggregates, "MAX("+m.column+")")
	}
	row, err := t.First(ctx, "SELECT "+strings.Join(aggregates, ", ")+" FROM "+t.from+clause, arguments...)
	if row == nil {
		return make([]record.Value, len(further)), err
	}
	for i := range t.marks {
		if v := row.At(len(further) + i); !v.IsNull() {
			t.marks[i].value = v
		}
	}
	return row.Values(), nil
}

// raise moves the mark up to v.
func (m *mark) raise(v record.Value) {
	if !v.IsNull() && (m.value.IsNull() || compare(v, m.value) > 0) {
		m.value = v
	}
}

func compare(a, b record.Value) int {
	switch {
	case a.Kind().IsNumber() && b.Kind().IsNumber():
		return record.CompareNumbers(a, b)
	case a.Kind().IsTemporal() && b.Kind().IsTemporal():
		return a.Time().Compare(b.Time())
	}
	return cmp.Compare(db.Text(a), db.Text(b))
}

func (t *scan) save(state component.State) {
	for _, m := range t.marks {
		text := db.Text(m.value)
		if m.value.Kind() == record.Timestamp && compare(db.Timestamp.Convert(record.StringValue(text)), m.value) != 0 {
			text += m.value.Time().Format("Z07:00") // This hour comes twice when the clocks go back.
		}
		if old, _ := state.Get(m.key); !m.value.IsNull() && old != text {
			state.Set(m.key, strings.Clone(text))
		}
	}
}
