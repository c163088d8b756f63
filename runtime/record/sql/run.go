// Package sql runs SELECT statements over records, with Apache Calcite's results.
//
// A statement is bound to the schemas of its tables for each run. Binding turns
// every expression into a closure over a row of values, and every clause into a
// stage that rows are pushed through. Filters and projections keep nothing, so
// one pass over a table feeds all the statements of a [Run]. A stage that has to
// hold rows counts them against [MaxMemory].
//
// As in text/template, a fault unwinds by a panic that never leaves the package,
// which lets an expression's closure return just its value.
package sql

import (
	"context"
	"fmt"
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

// MaxMemory is the most that one [Run] holds for sorting, grouping and joining.
const MaxMemory = component.MaxInMemory

// A Table is a named set of records that can be read any number of times.
type Table struct {
	Name string
	Open func() (record.Reader, error)
}

// A Job is a statement and the place for its result.
type Job struct {
	// Name, if any, starts the job's errors.
	Name  string
	Query *syntax.Query
	// Start is given the result's schema, and returns what takes each record,
	// which is good only during the call.
	Start func(*record.Schema) (write func(*record.Record) error, err error)
}

// Check returns what would fail a statement over tables of these names, whatever
// their columns. It may be a [*syntax.UnsupportedError].
func Check(query *syntax.Query, tables ...string) error {
	r := &run{ctx: context.Background(), limit: MaxMemory}
	for _, name := range tables {
		r.tables = append(r.tables, &table{Table: Table{Name: name}})
	}
	return catch(func() { (&scope{run: r}).query(query) })
}

// IsRowwise reports whether a statement only filters and projects a table, so that
// running it on each part of the table in turn gives the same rows.
func IsRowwise(q *syntax.Query) bool {
	sel := q.First.Select
	if q.With != nil || q.Rest != nil || q.Order != nil || q.Limit != nil || q.Fetch != nil || q.Offset != 0 ||
		sel == nil || sel.From == nil || sel.From.Query != nil || sel.Joins != nil || sel.Distinct || isGrouped(sel, nil) {
		return false
	}
	var spansRows func(*syntax.Node) bool
	spansRows = func(n *syntax.Node) bool {
		// The clock is read once for a whole run.
		_, isClock := clocks()[n.Text]
		return n.Query != nil || n.Over != nil || isClock && n.Kind == syntax.Call || slices.ContainsFunc(n.Args, spansRows)
	}
	return (sel.Where == nil || !spansRows(sel.Where.Tree())) &&
		!slices.ContainsFunc(sel.Items, func(item *syntax.Item) bool { return !item.Star && spansRows(item.Value.Tree()) })
}

// Run runs jobs over tables.
func Run(ctx context.Context, tables []Table, jobs ...Job) error {
	return (&run{ctx: ctx, limit: MaxMemory, now: time.Now().Truncate(time.Millisecond)}).execute(tables, jobs)
}

// A run is the state that the statements of one call of [Run] share.
type run struct {
	ctx    context.Context
	tables []*table
	// job is the one at work, for errors.
	job *Job
	// held is the memory that stages hold, and cached that of whole tables.
	held, cached, limit int
	// repeating counts the subqueries in progress that run again for each row.
	repeating int
	ticks     int
	now       time.Time
	text      record.Arena
}

func (r *run) execute(tables []Table, jobs []Job) error {
	for _, t := range tables {
		reader, err := t.Open()
		if err != nil {
			return err
		}
		opened := &table{Table: t, schema: reader.Schema(), unread: reader}
		defer opened.close()
		r.tables = append(r.tables, opened)
	}
	err := catch(func() {
		feeds := map[*table][]feed{}
		for i := range jobs {
			r.job = &jobs[i]
			result := (&scope{run: r}).query(r.job.Query)
			feeds[result.table] = append(feeds[result.table], feed{result.open(output(result.columns, r.job)), r.job})
		}
		for _, t := range append(r.tables, nil) {
			if feeds[t] != nil {
				r.scan(t, r.share(feeds[t]))
			}
		}
	})
	if err != nil && r.job != nil && r.job.Name != "" {
		return fmt.Errorf("query %q: %w", r.job.Name, err)
	}
	return err
}

// A feed is where the rows of a table go for one job.
type feed struct {
	sink
	job *Job
}

// share passes each row to every feed that still wants rows.
func (r *run) share(feeds []feed) sink {
	wanting := slices.Clone(feeds)
	r.job = nil
	return sink{
		add: func(row row) bool {
			for i := 0; i < len(wanting); i++ {
				if r.job = wanting[i].job; !wanting[i].add(row) {
					wanting = slices.Delete(wanting, i, i+1)
					i--
				}
			}
			r.job = nil
			return len(wanting) > 0
		},
		end: func() {
			for _, f := range feeds {
				r.job = f.job
				f.end()
			}
		},
	}
}

// output makes records of rows. A repeated name gains a number, as in Calcite.
func output(columns []column, job *Job) sink {
	fields, taken := make([]record.Field, len(columns)), map[string]bool{}
	for i, c := range columns {
		name := c.name
		for n := 0; taken[name]; n++ {
			name = fmt.Sprint(c.name, n)
		}
		fields[i], taken[name] = record.Field{Name: name, Type: c.typ, Required: c.required}, true
		if c.typ == nil {
			fields[i].Type = anyScalar()
		}
	}
	schema := record.NewSchema(fields...)
	write, err := job.Start(schema)
	must(err)
	var result record.Record
	return sink{end: func() {}, add: func(row row) bool {
		values := result.Reset(schema)
		for i := range values {
			if values[i] = row[i]; row[i].IsNull() {
				values[i] = record.NullValue()
			}
		}
		must(write(&result))
		return true
	}}
}

// A fault is the panic that carries an error to [catch].
type fault struct{ err error }

func must(err error) {
	if err != nil {
		panic(fault{err})
	}
}

// failure returns the value to panic with.
func failure(format string, args ...any) fault { return fault{fmt.Errorf(format, args...)} }

func unsupported(format string, args ...any) fault { return fault{syntax.Unsupported(format, args...)} }

func catch(work func()) (err error) {
	defer func() {
		if r := recover(); r != nil {
			f, ours := r.(fault)
			if !ours {
				panic(r)
			}
			err = f.err
		}
	}()
	work()
	return nil
}
