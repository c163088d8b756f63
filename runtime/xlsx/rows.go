package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/xmlscan"
)

// maxColumns is Excel's own limit.
const maxColumns = 16384

// Rows streams the rows of a sheet that have a value.
type Rows struct {
	// Number is the current row's, from 1.
	Number int
	// Cells run from column A to the last value, and last until the next row.
	Cells []Cell

	book    *Workbook
	sheet   string
	scanner *xmlscan.Scanner
	text    []byte
	arena   record.Arena
}

// Rows starts reading a sheet.
func (w *Workbook) Rows(sheet Sheet) (*Rows, error) {
	part, err := w.open(sheet.part, MaxLoaded, true)
	if err != nil {
		return nil, fmt.Errorf("sheet %q of the workbook cannot be read: %w", sheet.Name, err)
	}
	return &Rows{book: w, sheet: sheet.Name, scanner: xmlscan.New(part)}, nil
}

// Place names the current row, for messages.
func (r *Rows) Place() string { return fmt.Sprintf("sheet %q, row %d", r.sheet, r.Number) }

// Next moves to the next row. It returns [io.EOF] after the last.
func (r *Rows) Next() error {
	r.Cells = r.Cells[:0]
	column, size := 0, 0
	for s := r.scanner; ; {
		kind, err := s.Next()
		switch {
		case errors.Is(err, io.EOF):
			return err
		case err != nil:
		case kind == xmlscan.Start && string(s.Name) == "c":
			column, err = r.cell(column + 1)
			if size += len(r.text); size > MaxLoaded {
				err = fmt.Errorf("it holds more than %d MB", MaxLoaded>>20)
			}
		case kind == xmlscan.Start && string(s.Name) == "row":
			r.Number, column = r.Number+1, 0
			for _, a := range s.Attributes {
				if string(a.Name) == "r" {
					r.Number, err = strconv.Atoi(string(a.Value))
				}
			}
		case kind == xmlscan.End && string(s.Name) == "row" && len(r.Cells) > 0:
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.Place(), err)
		}
	}
}

// cell reads a cell, which is in the given column unless it names its own.
func (r *Rows) cell(column int) (_ int, err error) {
	var cell Cell
	stored := "n"
	for _, a := range r.scanner.Attributes {
		switch string(a.Name) {
		case "r":
			column = 0
			for i := 0; i < len(a.Value) && a.Value[i] >= 'A' && column <= maxColumns; i++ {
				column = column*26 + int(a.Value[i]&0x1f)
			}
		case "s":
			if i, err := strconv.Atoi(string(a.Value)); err == nil && uint(i) < uint(len(r.book.formats)) {
				cell.Format = r.book.formats[i]
			}
		case "t":
			if stored = "text"; len(a.Value) == 1 {
				stored = string(a.Value[:1])
			}
		}
	}
	if r.text, err = appendText(r.text[:0], r.scanner); err != nil || len(r.text) == 0 {
		return column, err
	}
	if column <= len(r.Cells) || column > maxColumns {
		return 0, fmt.Errorf("a cell is out of order, or past column %d", maxColumns)
	}
	if err := r.value(&cell, stored, r.text); err != nil {
		return 0, fmt.Errorf("column %d holds %.40q, which is not of the type that it claims", column, r.text)
	}
	if cell.Kind != Text || cell.Text != "" {
		r.Cells = append(append(r.Cells, make([]Cell, column-1-len(r.Cells))...), cell)
	}
	return column, nil
}

func (r *Rows) value(cell *Cell, stored string, text []byte) (err error) {
	w := r.book
	switch stored {
	case "n":
		cell.Kind = Number
		cell.Number, err = strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
		if w.from1904 && cell.Format != nil && cell.Format.day {
			cell.Number += 1462
		}
	case "b":
		if cell.Kind = Boolean; text[0] == '1' || text[0] == 't' {
			cell.Number = 1
		}
	case "s":
		i, err := strconv.Atoi(string(text))
		if err != nil || uint(i) >= uint(len(w.strings)) {
			return strconv.ErrRange
		}
		cell.Kind, cell.Text = Text, w.strings[i]
	default:
		cell.Kind, cell.Text = Text, unescape(r.arena.Text(text))
	}
	return err
}

func (w *Workbook) loadStrings(name string) error {
	part, err := w.open(name, MaxLoaded, false)
	var text []byte
	var arena record.Arena
	for s := xmlscan.New(part); err == nil; {
		var kind xmlscan.Kind
		if kind, err = s.Next(); kind == xmlscan.Start && string(s.Name) == "si" {
			text, err = appendText(text[:0], s)
			w.strings = append(w.strings, unescape(arena.Text(text)))
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// appendText reads to the end of a cell or a string, and appends its value: all
// its runs of text, but neither its formula nor its phonetic reading.
func appendText(text []byte, s *xmlscan.Scanner) ([]byte, error) {
	wanted, phonetic := false, false
	for depth := s.Depth(); s.Depth() >= depth; {
		switch kind, err := s.Next(); {
		case err != nil:
			return nil, err
		case len(text) > xmlscan.MaxToken:
			return nil, fmt.Errorf("a cell holds more than %d MB", xmlscan.MaxToken>>20)
		case kind == xmlscan.Text && wanted:
			text = append(text, s.Text...)
		case kind != xmlscan.Text && string(s.Name) == "rPh":
			phonetic = kind == xmlscan.Start
		case kind != xmlscan.Text:
			wanted = kind == xmlscan.Start && !phonetic && (string(s.Name) == "v" || string(s.Name) == "t")
		}
	}
	return text, nil
}

// unescape resolves _x000D_, which is how Excel saves what XML cannot hold.
func unescape(text string) string {
	var plain []byte
	for {
		at := strings.Index(text, "_x")
		if at < 0 || len(text) < at+7 {
			return string(plain) + text
		}
		if code, err := strconv.ParseUint(text[at+2:at+6], 16, 16); err == nil && text[at+6] == '_' {
			plain, text = append(append(plain, text[:at]...), string(rune(code))...), text[at+7:]
		} else {
			plain, text = append(plain, text[:at+2]...), text[at+2:]
		}
	}
}
