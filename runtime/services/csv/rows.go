package csv

import (
	"context"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
	"millrace.dev/millrace/runtime/record/window"
)

// A Syntax describes delimited text, for a processor that has properties of its own for that.
type Syntax struct {
	Separator, Quote, Escape string
	Charset                  encoding.Encoding
	// Skip counts the lines to pass over.
	Skip int
	// Headed says that a header comes next. If not, Columns is their number, if it is known.
	Headed  bool
	Columns int
}

// Rows streams rows as text. Like [Reader], it copes with other separators than
// the comma, and with a title above a header.
type Rows struct{ scanner *scanner }

// Open starts at the header, or else at the first row.
func (s Syntax) Open(content component.Content) (Rows, error) {
	in, err := window.Open(content, s.Charset)
	if err != nil {
		return Rows{}, err
	}
	from := 0
	for skip := s.Skip; skip > 0 && err == nil; {
		switch end := strings.IndexAny(in.Text[from:], "\r\n"); {
		case end >= 0 && (from+end+1 < len(in.Text) || in.Last):
			if from += end + 1; strings.HasPrefix(in.Text[from-1:], "\r\n") {
				from++
			}
			skip--
		case in.Last:
			from, skip = len(in.Text), 0
		default:
			from, err = 0, in.Slide(from)
		}
	}
	if err == nil && from > 0 && !in.Last {
		from, err = 0, in.Slide(from)
	}
	if err != nil {
		return Rows{}, err
	}
	d := dialect{separator: s.Separator, quote: s.Quote, escape: s.Escape, trim: true}
	if s.Headed {
		scanner, err := findHeader(in, d, nil, from)
		return Rows{scanner}, err
	}
	d, _ = sniff(in, d, from, nil, func(columns int) bool { return s.Columns == 0 || columns == s.Columns })
	scanner := newScanner(in, d)
	scanner.end = from
	return Rows{scanner}, nil
}

// Next returns the cells of the next row, which last until the next call, or [io.EOF].
func (r Rows) Next() ([]string, error) {
	err := r.scanner.next()
	return r.scanner.cells, err
}

// Errorf returns an error that names the current row's line.
func (r Rows) Errorf(format string, args ...any) error { return r.scanner.errorf(format, args...) }

// OutputProperties returns those properties of [Writer] that say how rows are
// written, for a processor that writes CSV by itself. It quotes nothing by default.
func OutputProperties() []component.Property {
	others := slices.Concat(access.Writing(access.NoSchema), record.FormatProperties())
	properties := slices.DeleteFunc(slices.Clone(Writer.Properties), func(p component.Property) bool {
		return slices.ContainsFunc(others, func(other component.Property) bool { return other.Name == p.Name })
	})
	properties[slices.IndexFunc(properties, func(p component.Property) bool { return p.Name == "Quote Mode" })].Default = quoteNone
	return properties
}

// NewOutput reads [OutputProperties], and returns a maker of writers that add no header.
func NewOutput(c *component.Config) func(*component.FlowFile, *record.Schema, io.Writer) (record.Writer, error) {
	factory := newWriterFactory(c, &access.Sink{}, nil)
	if factory.header = false; !c.Active("Quote Mode") {
		factory.mode = quoteMinimal
	}
	return func(f *component.FlowFile, schema *record.Schema, to io.Writer) (record.Writer, error) {
		return factory.NewWriter(context.Background(), f, schema, to, record.WriteOptions{})
	}
}
