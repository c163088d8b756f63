package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

const batchRows = 64

type readers struct{}

func (readers) NewReader(_ context.Context, f *component.FlowFile, _ record.ReadOptions) (_ record.Reader, err error) {
	defer explain(&err)
	file, err := parquet.OpenFile(f.Content.Reader(), f.Content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	r := &reader{groups: file.RowGroups(), root: &source{}, buffer: make([]parquet.Row, min(batchRows, max(file.NumRows(), 1)))}
	r.group(r.root, file.Root())
	return r, nil
}

// explain also catches the panics with which the library meets some damage.
func explain(err *error) {
	if damage := recover(); damage != nil {
		*err = fmt.Errorf("%v", damage)
	}
	if *err != nil && *err != io.EOF { //nolint:errorlint // Only a bare EOF is the end.
		*err = fmt.Errorf("the content is not a whole Parquet file: %w", *err)
	}
}

type reader struct {
	root   *source
	groups []parquet.RowGroup
	rows   parquet.Rows
	// left counts the rows of the group that are still to come.
	left int64
	// batch is the part of buffer that is still to be assembled.
	buffer, batch []parquet.Row
	// columns holds what is left of the current row.
	columns [][]parquet.Value
	arena   record.Arena
}

func (r *reader) Schema() *record.Schema { return r.root.as.Schema }

func (r *reader) Close() {
	if r.rows != nil {
		_ = r.rows.Close() // it only returns buffers
		r.rows = nil
	}
}

func (r *reader) Read() (_ *record.Record, err error) {
	defer explain(&err)
	if len(r.batch) == 0 {
		if err := r.fill(); err != nil {
			return nil, err
		}
	}
	r.batch[0].Range(func(column int, values []parquet.Value) bool {
		r.columns[column] = values
		return true
	})
	r.batch = r.batch[1:]
	r.arena.Reset()
	return r.assemble(r.root).Record(), nil
}

func (r *reader) fill() error {
	for r.left <= 0 {
		if r.Close(); len(r.groups) == 0 {
			return io.EOF
		}
		r.rows, r.left, r.groups = r.groups[0].Rows(), r.groups[0].NumRows(), r.groups[1:]
	}
	n, err := r.rows.ReadRows(r.buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if r.batch, r.left = r.buffer[:n], r.left-int64(n); n == 0 {
		return errors.New("a row group ends too soon")
	}
	return nil
}

// skip passes the one value that stands in each column for a field that is not there.
func (r *reader) skip(s *source) {
	for column := s.first; column < s.end; column++ {
		r.columns[column] = r.columns[column][1:]
	}
}

func (r *reader) assemble(s *source) record.Value {
	next := r.columns[s.first][0]
	if next.DefinitionLevel() < s.definition {
		r.skip(s)
		return record.NullValue()
	}
	switch s.as.Kind {
	case record.Nested:
		nested, values := r.arena.Record(s.as.Schema)
		for i, part := range s.parts {
			values[i] = r.assemble(part)
		}
		return record.NestedValue(nested)
	case record.Choice:
		chosen := record.NullValue()
		for _, part := range s.parts {
			if v := r.assemble(part); !v.IsNull() {
				chosen = v
			}
		}
		return chosen
	case record.Array:
		elements := r.arena.Values(r.length(s))
		for i := range elements {
			elements[i] = r.assemble(s.parts[0])
		}
		return record.ArrayValue(elements)
	case record.Map:
		entries := r.arena.Entries(r.length(s))
		for i := range entries {
			entries[i] = record.Entry{Key: r.assemble(s.parts[0]).Text(), Value: r.assemble(s.parts[1])}
		}
		return record.MapValue(entries)
	default:
		r.skip(s)
		return s.convert(next)
	}
}

// length returns that of the list which is next, and passes it if it is empty.
func (r *reader) length(s *source) int {
	values := r.columns[s.first]
	if values[0].DefinitionLevel() < s.filled {
		r.skip(s)
		return 0
	}
	n := 1
	for _, v := range values[1:] {
		if v.RepetitionLevel() < s.repetition {
			break
		} else if v.RepetitionLevel() == s.repetition {
			n++
		}
	}
	return n
}
