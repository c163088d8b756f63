package csv

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/window"
)

var (
	// errShort means that the row may go on past the window.
	errShort      = errors.New("the row is cut short")
	errOpenQuote  = errors.New("a quote is never closed")
	errAfterQuote = errors.New("text follows a closing quote; a quote inside a value must be doubled")
)

// A scanner splits text into rows.
type scanner struct {
	dialect
	in *window.Window
	// The row is in.Text[start:end]. A cell that is empty or null is "".
	start, end int
	cells      []string
	// skipped counts the blank lines just before the row.
	skipped int

	plainStops, quotedStops window.Stops
	scratch                 []byte
	arena                   record.Arena
}

func newScanner(in *window.Window, d dialect) *scanner {
	separator, quote := d.separator[0], cmp.Or(d.quote, "\n")[0]
	escape := cmp.Or(d.escape, "\n")[0]
	return &scanner{
		dialect: d, in: in,
		plainStops: window.StopAt(separator, escape, escape), quotedStops: window.StopAt(quote, escape, escape),
	}
}

func (s *scanner) line() int { return s.in.Line(s.start) }

func (s *scanner) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", s.line(), fmt.Errorf(format, args...))
}

// withHint says what to do about an error of the window.
func withHint(err error) error {
	if errors.Is(err, window.ErrCharset) {
		return fmt.Errorf("%w; check the Character Set", err)
	}
	return err
}

// next moves to the next row that is neither blank nor a comment, or returns io.EOF.
func (s *scanner) next() error {
	for s.skipped = 0; ; {
		s.start = s.end
		if s.start == len(s.in.Text) && s.in.Last {
			return io.EOF
		}
		switch err := s.row(); {
		case err == errShort: //nolint:errorlint // It is never wrapped.
			if err := s.in.Slide(s.start); err != nil {
				return withHint(err)
			}
			s.end = 0
		case err != nil:
			return s.errorf("%w", err)
		case len(s.cells) == 1 && s.cells[0] == "" && java.Trim(s.in.Text[s.start:s.end]) == "":
			s.skipped++
		case len(s.cells) > 0:
			return nil
		}
	}
}

// at reports whether a special character, if there is one, is at text[i].
func at(text string, i int, special string) bool {
	return i < len(text) && special != "" && text[i] == special[0] && (len(special) == 1 || strings.HasPrefix(text[i:], special))
}

func endsLine(text string, i int) bool { return i == len(text) || text[i] == '\n' || text[i] == '\r' }

// row splits the row at start. A comment has no cells.
func (s *scanner) row() (err error) {
	text, i := s.in.Text, s.start
	s.cells = s.cells[:0]
	if at(text, i, s.comment) {
		for !endsLine(text, i) {
			i++
		}
		return s.endRow(i)
	}
	separator, quote := s.separator[0], byte(s.quotedStops[0])
	simple := len(s.separator) == 1 && len(s.quote) <= 1 && s.null == ""
	for {
		// Most cells have no escape and no space to trim.
		if simple && i < len(text) && text[i] > ' ' {
			from, end, after := i, 0, 0
			if text[i] != quote {
				end = s.plainStops.Next(text, i)
				after = end
			} else if from, end = i+1, s.quotedStops.Next(text, i+1); end < len(text) && text[end] == quote {
				after = end + 1
			}
			if after > 0 && after < len(text) && text[after-1] > ' ' {
				if text[after] == separator {
					s.cells, i = append(s.cells, text[from:end]), after+1
					continue
				}
				if text[after] == '\n' {
					s.cells = append(s.cells, text[from:end])
					return s.endRow(after)
				}
			}
		}
		var cell string
		if cell, i, err = s.cell(i); err != nil {
			return err
		}
		if s.cells = append(s.cells, cell); endsLine(text, i) {
			return s.endRow(i)
		}
		i += len(s.separator)
	}
}

func (s *scanner) endRow(i int) error {
	text := s.in.Text
	if i+1 >= len(text) && !s.in.Last {
		return errShort
	}
	if strings.HasPrefix(text[i:], "\r\n") {
		i++
	}
	s.end = min(i+1, len(text))
	return nil
}

// skipSpace passes the spaces and tabs that are not special.
func (s *scanner) skipSpace(i int) int {
	text := s.in.Text
	for i < len(text) && (text[i] == ' ' || text[i] == '\t') && !at(text, i, s.separator) && !at(text, i, s.quote) {
		i++
	}
	return i
}

// cell returns the cell at i, and the position of the separator or line end after it.
func (s *scanner) cell(i int) (cell string, end int, err error) {
	text := s.in.Text
	if s.trim {
		i = s.skipSpace(i)
	}
	if at(text, i, s.quote) {
		return s.quoted(i + len(s.quote))
	}
	s.scratch = s.scratch[:0]
	from := i
	for end = s.plainStops.Next(text, i); !endsLine(text, end) && !at(text, end, s.separator); end = s.plainStops.Next(text, end) {
		from, end = s.unescape(from, end)
	}
	if cell = s.joined(from, end); s.trim {
		cell = java.Trim(cell)
	}
	if s.null != "" && (text[i:end] == s.null || cell == s.null && s.null[0] != '\\') {
		cell = ""
	}
	return cell, end, nil
}

func (s *scanner) quoted(from int) (cell string, end int, err error) {
	text := s.in.Text
	s.scratch = s.scratch[:0]
	for end = from; ; {
		switch end = s.quotedStops.Next(text, end); {
		case end == len(text) && s.in.Last:
			return "", end, errOpenQuote
		case end == len(text):
			return "", end, errShort
		case !at(text, end, s.quote):
			from, end = s.unescape(from, end)
		case at(text, end+len(s.quote), s.quote):
			s.scratch = append(s.scratch, text[from:end+len(s.quote)]...)
			end += 2 * len(s.quote)
			from = end
		default:
			if cell = s.joined(from, end); cell == s.null && !s.controls {
				cell = ""
			}
			if end = s.skipSpace(end + len(s.quote)); !endsLine(text, end) && !at(text, end, s.separator) {
				return "", end, errAfterQuote
			}
			return cell, end, nil
		}
	}
}

// unescape passes the byte or the escape at i. The cell so far is scratch and
// then the text from from, which it returns with the position to go on at.
func (s *scanner) unescape(from, i int) (newFrom, next int) {
	text := s.in.Text
	next = i + len(s.escape)
	if !at(text, i, s.escape) || next == len(text) {
		return from, i + 1
	}
	for _, special := range [...]string{s.separator, s.quote, s.escape} {
		if at(text, next, special) {
			s.scratch = append(append(s.scratch, text[from:i]...), special...)
			return next + len(special), next + len(special)
		}
	}
	if control := strings.IndexByte("nrtbf\n\r", text[next]); s.controls && control >= 0 {
		s.scratch = append(append(s.scratch, text[from:i]...), "\n\r\t\b\f\n\r"[control])
		return next + 1, next + 1
	}
	return from, next
}

func (s *scanner) joined(from, end int) string {
	if len(s.scratch) == 0 {
		return s.in.Text[from:end]
	}
	s.scratch = append(s.scratch, s.in.Text[from:end]...)
	return s.arena.Text(s.scratch)
}
