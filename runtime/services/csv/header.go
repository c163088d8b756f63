package csv

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/window"
)

// sampleRows is how many rows decide on the separator and the header's place.
const sampleRows = 12

// A row is one of the first few.
type row struct {
	cells      []string
	afterBlank bool
}

// sample returns the first rows under a dialect, as far as they are in the window and well formed.
func sample(in *window.Window, d dialect, from int) (rows []row) {
	text := in.Text
	if !in.Last {
		text = text[:max(from, strings.LastIndexAny(text, "\r\n"))]
	}
	s := newScanner(&window.Window{Text: text, Last: true}, d)
	for s.end = from; len(rows) < sampleRows && s.next() == nil; {
		rows = append(rows, row{slices.Clone(s.cells), s.skipped > 0})
	}
	return rows
}

func (r row) filled() (n int) {
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// used returns the number of cells up to the last that has a value.
func (r row) used() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

func isTyped(cell string) bool { return record.Guess(java.Trim(cell), nil).Kind() != record.String }

// titles returns how many rows stand above the header. They have one value at
// most, and count only if the row after them is plainly a header: it is all
// names, and the schema, a blank line or the numbers under it say so too.
func titles(rows []row, schema *record.Schema) int {
	n := slices.IndexFunc(rows, func(r row) bool { return r.filled() > 1 })
	if n <= 0 {
		return 0
	}
	header, body := rows[n], rows[n+1:]
	known := func(name string) bool { return schema != nil && schema.Index(name) >= 0 }
	switch {
	case !slices.ContainsFunc(rows[:n], func(r row) bool { return r.filled() > 0 }):
		return n
	case header.filled() < header.used() || slices.ContainsFunc(header.cells, isTyped) || slices.ContainsFunc(rows[0].cells, known):
		return 0
	case len(rows[0].cells) == 2 && rows[0].cells[0] == "":
		// A table with a nameless index column.
		return 0
	case slices.ContainsFunc(header.cells, known), header.afterBlank, rows[n-1].filled() == 0,
		slices.ContainsFunc(body, func(r row) bool { return len(r.cells) == len(header.cells) && slices.ContainsFunc(r.cells, isTyped) }):
		return n
	default:
		return 0
	}
}

// width returns the number of columns if the rows below any title agree on it, or else 0.
func width(rows []row, schema *record.Schema) int {
	rows = rows[titles(rows, schema):]
	if len(rows) == 0 || slices.ContainsFunc(rows, func(r row) bool { return len(r.cells) != len(rows[0].cells) }) {
		return 0
	}
	return len(rows[0].cells)
}

// sniff returns the dialect to read by, and the first rows. Where a comma gives
// no columns, and another common separator gives a number that fits, it takes that.
func sniff(in *window.Window, d dialect, from int, schema *record.Schema, fits func(columns int) bool) (dialect, []row) {
	rows := sample(in, d, from)
	named := schema != nil && len(rows) > 0 && schema.Index(rows[0].cells[0]) >= 0
	if columns := width(rows, schema); d.separator != "," || named || columns > 1 && fits(columns) {
		return d, rows
	}
	for _, separator := range []string{";", "\t", "|"} {
		other := d
		if other.separator = separator; strings.Contains(in.Text, separator) && separator != d.quote && separator != d.escape {
			if split := sample(in, other, from); width(split, schema) > 1 && fits(width(split, schema)) {
				return other, split
			}
		}
	}
	return d, rows
}

// findHeader returns a scanner that is about to read the header, which is not before from.
func findHeader(in *window.Window, d dialect, schema *record.Schema, from int) (*scanner, error) {
	if declared, ok := strings.CutPrefix(in.Text[from:], "sep="); ok && len(declared) > 1 && endsLine(declared, 1) && !endsLine(declared, 0) {
		// Excel's own way of naming the separator.
		d.separator, from = declared[:1], from+len("sep=;")
	}
	d, rows := sniff(in, d, from, schema, func(int) bool { return true })
	s := newScanner(in, d)
	s.end = from
	for range titles(rows, schema) {
		if err := s.next(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// spareColumns counts those at the end of the header, which has just been read, that
// have neither a name nor a value in the first rows: a separator ends each line.
func (s *scanner) spareColumns() int {
	used := max(row{cells: s.cells}.used(), 1)
	if used < len(s.cells) {
		for _, r := range sample(s.in, s.dialect, s.end) {
			used = max(used, r.used())
		}
	}
	return max(len(s.cells)-used, 0)
}

// header reads the names of the columns. A repeated one gets a number, so that
// its values are kept.
func (s *scanner) header(allowRepeats bool) ([]string, error) {
	if err := s.next(); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if first := (row{cells: s.cells}); len(s.cells) > 2 && first.filled() == 1 {
		return nil, s.errorf("the header names only one of its %d columns; if it is a title, remove it or set a Comment Marker", len(s.cells))
	}
	if len(s.cells) > record.MaxFields {
		return nil, s.errorf("the header has over %d columns; check that the rows end in line breaks", record.MaxFields)
	}
	names := make([]string, len(s.cells))
	given := make(map[string]bool, len(names))
	for i, cell := range s.cells {
		names[i] = strings.Clone(java.Trim(cell))
		given[names[i]] = true
	}
	if len(given) == len(names) {
		return names, nil
	}
	uses := map[string]int{}
	for i, name := range names {
		if uses[name]++; uses[name] == 1 {
			continue
		}
		if !allowRepeats && name != "" {
			return nil, s.errorf("the header has %s twice, and Allow Duplicate Header Names is false", java.Excerpt(name))
		}
		for given[name+"_"+strconv.Itoa(uses[name])] {
			uses[name]++
		}
		names[i] = name + "_" + strconv.Itoa(uses[name])
	}
	return names, nil
}
