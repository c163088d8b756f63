package sql

import (
	"slices"
	"unsafe"

	"millrace.dev/millrace/runtime/record"
)

type (
	value = record.Value
	// A row is good only during the call that it is passed to.
	row = []value
)

var null = record.NullValue()

// A column describes one value of a row. A nil type is one that only the data shows.
type column struct {
	table, name string
	typ         *record.Type
	required    bool
	// hidden marks a column of USING, which only its table's name reaches.
	hidden bool
}

// A sink takes rows for as long as add returns true, and then is ended.
type sink struct {
	add func(row) bool
	end func()
}

// A relation is a bound query: the stages between the table that drives it and its result.
type relation struct {
	columns []column
	// vague means that it may have further columns: under [Check], or where no
	// record was there to infer a schema from. They read as null.
	vague bool
	// table is nil with no FROM, which stands for one empty row.
	table *table
	// open returns fresh stages that take table's rows and give the result to next.
	open func(next sink) sink
}

// then returns the relation with one more stage.
func (rel relation) then(stage func(next sink) sink) relation {
	open := rel.open
	rel.open = func(next sink) sink { return open(stage(next)) }
	return rel
}

func direct(next sink) sink { return next }

func (rel relation) where(condition evaluator) relation {
	return rel.then(func(next sink) sink {
		return sink{end: next.end, add: func(row row) bool { return !condition(row).Bool() || next.add(row) }}
	})
}

// drain gives rows to next, and ends it.
func drain(rows []row, next sink) {
	for _, row := range rows {
		if !next.add(row) {
			break
		}
	}
	next.end()
}

type table struct {
	Table
	// schema is nil under [Check].
	schema *record.Schema
	// unread is the reader that gave the schema, until the first scan takes it.
	unread record.Reader
	// rows holds the table once a repeating subquery has read it.
	rows []row
}

func (t *table) close() {
	if t.unread != nil {
		t.unread.Close()
	}
}

func (t *table) relation() relation {
	rel := relation{table: t, open: direct, vague: t.schema == nil || len(t.schema.Fields) == 0}
	if t.schema != nil {
		for _, field := range t.schema.Fields {
			rel.columns = append(rel.columns, column{name: field.Name, typ: field.Type, required: field.Required})
		}
	}
	return rel
}

// each gives the rows of a relation to add, by a scan of its own.
func (r *run) each(rel relation, add func(row) bool) {
	r.scan(rel.table, rel.open(sink{add, func() {}}))
}

func (r *run) scan(t *table, next sink) {
	switch {
	case t == nil:
		drain([]row{nil}, next)
	case r.repeating == 0:
		r.read(t, next.add)
		next.end()
	default:
		if t.rows == nil {
			before := r.held
			r.read(t, func(row row) bool {
				t.rows = append(t.rows, r.keep(row))
				return true
			})
			r.held, r.cached = before, r.cached+r.held-before
		}
		must(r.ctx.Err())
		drain(t.rows, next)
	}
}

func (r *run) read(t *table, add func(row) bool) {
	reader := t.unread
	if t.unread = nil; reader == nil {
		var err error
		reader, err = t.Open()
		must(err)
	}
	defer reader.Close()
	projection := record.Projection{Onto: t.schema}
	var filled row
	defaults := slices.ContainsFunc(t.schema.Fields, func(f record.Field) bool { return !f.Default.IsNull() })
	for next, err := range record.All(reader) {
		must(err)
		r.tick()
		values := projection.Values(next)
		if defaults {
			filled = append(filled[:0], values...)
			for i, v := range filled {
				if v.IsMissing() {
					filled[i] = t.schema.Fields[i].Default
				}
			}
			values = filled
		}
		if !add(values) {
			return
		}
	}
}

// tick lets a stopping worker end a long loop.
func (r *run) tick() {
	if r.ticks++; r.ticks%4096 == 0 {
		must(r.ctx.Err())
	}
}

// keep returns a lasting copy of a row, and counts it.
func (r *run) keep(values row) row {
	r.hold(sizeOf(values))
	return record.ArrayValue(values).Clone().Elements()
}

// entrySize is about what a map spends on a key, beside its text.
const entrySize = 64

func (r *run) hold(bytes int) {
	if r.held += bytes; r.held+r.cached > r.limit {
		panic(failure("sorting, grouping, joining and windows hold at most %d MB of rows, and this needs more; "+
			"select fewer rows or columns, or split the FlowFile first", r.limit>>20))
	}
}

func sizeOf(values row) int {
	size := (len(values) + 2) * int(unsafe.Sizeof(null))
	for _, v := range values {
		switch kind := v.Kind(); {
		case kind == record.Array:
			size += sizeOf(v.Elements())
		case kind == record.Nested:
			size += entrySize + sizeOf(v.Record().Values())
		case kind == record.Map:
			for _, entry := range v.Entries() {
				size += len(entry.Key) + sizeOf(row{entry.Value})
			}
		case kind.IsText() || kind == record.Bytes:
			size += len(v.Text())
		default:
			size += 8
		}
	}
	return size
}

// A rowSet numbers distinct rows, in the order of their arrival.
type rowSet struct {
	run     *run
	numbers map[string]int
	key     []byte
}

// find returns the number of a row, or -1.
func (s *rowSet) find(values ...value) int {
	s.key = appendKey(s.key[:0], values)
	return s.numbers[string(s.key)] - 1
}

// add returns the number of a row, and whether it is new.
func (s *rowSet) add(values ...value) (number int, added bool) {
	if number = s.find(values...); number >= 0 {
		return number, false
	}
	if s.numbers == nil {
		s.numbers = map[string]int{}
	}
	s.run.hold(len(s.key) + entrySize)
	s.numbers[string(s.key)] = len(s.numbers) + 1
	return len(s.numbers) - 1, true
}

// distinct keeps the first of the rows that agree in their first columns.
func (r *run) distinct(rel relation, columns int) relation {
	return rel.then(func(next sink) sink {
		seen := rowSet{run: r}
		return sink{end: next.end, add: func(row row) bool {
			_, added := seen.add(row[:columns]...)
			return !added || next.add(row)
		}}
	})
}
