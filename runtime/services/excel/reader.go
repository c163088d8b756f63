package excel

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/xlsx"
)

// A table is the rows of some sheets, one after another. A copy made before the
// first row reads them all again.
type table struct {
	book   *xlsx.Workbook
	sheets []xlsx.Sheet
	start  int
	// headed: each sheet's first row names its columns.
	headed bool

	*xlsx.Rows
	header    []string
	headerRow int
	// maybeTitle: the header is one cell, and no row has followed it yet.
	maybeTitle bool
	// headers counts those that have been read.
	headers int
}

// maxKept bounds the rows that inference keeps, so that they need not be parsed again.
const maxKept, cellSize = 8 << 20, 40

// A keptRow is where a table was at one of its rows.
type keptRow struct {
	rows   *xlsx.Rows
	header []string
	number int
	cells  []xlsx.Cell
}

// A keeper holds all the rows so far, for as long as they are few.
type keeper struct {
	rows []keptRow
	size int
}

func (k *keeper) keep(t *table) {
	for _, cell := range t.Cells {
		k.size += cellSize + len(cell.Text)
	}
	if k.size += 2 * cellSize; k.size > maxKept {
		k.rows = nil
	} else {
		k.rows = append(k.rows, keptRow{t.Rows, t.header, t.Number, slices.Clone(t.Cells)})
	}
}

// next moves to the next row of data, or returns [io.EOF].
func (t *table) next() (err error) {
	for {
		if t.Rows == nil && len(t.sheets) == 0 {
			return io.EOF
		}
		if t.Rows == nil {
			if t.Rows, err = t.book.Rows(t.sheets[0]); err != nil {
				return err
			}
			t.sheets, t.header = t.sheets[1:], nil
		}
		switch err := t.Next(); {
		case errors.Is(err, io.EOF):
			t.Rows = nil
		case err != nil:
			return err
		case t.Number < t.start:
		case t.headed && (t.header == nil || t.maybeTitle && isHeader(t.Cells)):
			t.header, t.headerRow, t.headers = columnNames(t.Cells), t.Number, t.headers+1
			t.maybeTitle = len(filled(t.Cells)) == 1
		case t.headed && len(t.Cells) > len(t.header):
			return fmt.Errorf("%s has %d columns, and the header in row %d only %d; if that is a title, set Starting Row to the header's",
				t.Place(), len(t.Cells), t.headerRow, len(t.header))
		default:
			t.maybeTitle = false
			return nil
		}
	}
}

// filled returns the cells from the first that has a value.
func filled(cells []xlsx.Cell) []xlsx.Cell {
	return cells[slices.IndexFunc(cells, func(c xlsx.Cell) bool { return c.Kind != xlsx.Blank }):]
}

// isHeader reports whether a row is several names side by side.
func isHeader(cells []xlsx.Cell) bool {
	cells = filled(cells)
	return len(cells) > 1 && !slices.ContainsFunc(cells, func(c xlsx.Cell) bool { return c.Kind != xlsx.Text })
}

func columnName(position int) string { return "column_" + strconv.Itoa(position) }

func columnNames(cells []xlsx.Cell) []string {
	names, uses := make([]string, len(cells)), map[string]int{}
	for i, cell := range cells {
		name := strings.TrimSpace(cell.Shown())
		if name == "" {
			name = columnName(i)
		}
		for names[i] = name; uses[names[i]] > 0; uses[name]++ {
			names[i] = name + "_" + strconv.Itoa(uses[name])
		}
		uses[names[i]]++
	}
	return names
}

func infer(t table, formats *record.Formats, kept *keeper) (*record.Schema, error) {
	var shape record.Shape
	var columns []*record.Shape
	for headers := 0; ; {
		err := t.next()
		if headers != t.headers {
			headers, columns = t.headers, nil
			// The margin left of a table makes fields only if something stands in it.
			for i, name := range t.header {
				if columns = append(columns, nil); name != columnName(i) || i > 0 && columns[i-1] != nil {
					columns[i] = shape.Field(name)
				}
			}
		}
		if errors.Is(err, io.EOF) {
			return shape.Schema(), nil
		} else if err != nil {
			return nil, err
		}
		kept.keep(&t)
		for i, cell := range t.Cells {
			if i == len(columns) {
				columns = append(columns, shape.Field(columnName(i)))
			}
			if columns[i] == nil && cell.Kind != xlsx.Blank {
				columns[i] = shape.Field(t.header[i])
			}
			if cell.Kind == xlsx.Text {
				columns[i].AddString(cell.Text, formats)
			} else if cell.Kind != xlsx.Blank {
				columns[i].Add(cell.Value())
			}
		}
	}
}

type reader struct {
	table
	schema  *record.Schema
	options record.ReadOptions
	formats *record.Formats
	record  record.Record
	// kept, if there were any, are the rows still to be read.
	kept []keptRow
}

func (r *reader) Schema() *record.Schema { return r.schema }
func (r *reader) Close()                 {}

func (r *reader) nextRow() error {
	switch {
	case r.kept == nil:
		return r.next()
	case len(r.kept) == 0:
		return io.EOF
	}
	row := r.kept[0]
	r.kept, r.Rows, r.header = r.kept[1:], row.rows, row.header
	r.Number, r.Cells = row.number, row.cells
	return nil
}

func (r *reader) Read() (_ *record.Record, err error) {
	if err := r.nextRow(); err != nil {
		return nil, err
	}
	fields, values := r.schema.Fields, r.record.Reset(r.schema)
	for i, cell := range r.Cells {
		if r.headed && (i >= len(fields) || fields[i].Name != r.header[i]) {
			i = r.schema.Index(r.header[i])
		}
		if i >= 0 && i < len(values) {
			values[i] = cell.Value()
		}
	}
	for i := range values {
		if values[i], err = r.options.Fit(values[i], &fields[i], r.formats); err != nil {
			return nil, fmt.Errorf("%s: %w", r.Place(), err)
		}
	}
	for i := len(values); r.options.KeepUnknown && !r.headed && i < len(r.Cells); i++ {
		r.record.Set("unknown_field_index_"+strconv.Itoa(i), r.Cells[i].Value())
	}
	return &r.record, nil
}
