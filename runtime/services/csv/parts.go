package csv

import (
	"context"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/window"
)

// Divide implements [record.Divider].
func (p *readerFactory) Divide(ctx context.Context, f *component.FlowFile) (*record.Schema, record.Parts, error) {
	r, err := p.open(ctx, f)
	if err != nil {
		return nil, nil, err
	}
	if r.controls {
		// A part that ended in an escaped line break would seem to end cleanly.
		return nil, nil, record.ErrWhole
	}
	return r.schema, r.in.Parts(r.end, r.lastRowEnd, func(text string, last bool) record.Part {
		return &part{whole: r, text: text, last: last}
	}), nil
}

// lastRowEnd finds the last line break that has an even number of quotes before
// it. If a stray quote leaves none, any line break is as good a guess.
func (d *dialect) lastRowEnd(text string) int {
	last := lastLineEnd(text)
	if d.quote == "" {
		return last
	}
	for end, quotes := last, d.countQuotes(text[:last]); end > 0; {
		if quotes%2 == 0 {
			return end
		}
		start := lastLineEnd(text[:end-1])
		end, quotes = start, quotes-d.countQuotes(text[start:end])
	}
	return last
}

func (d *dialect) countQuotes(text string) int {
	n := strings.Count(text, d.quote)
	if d.escape != "" && strings.Contains(text, d.escape) {
		n -= strings.Count(text, d.escape+d.quote)
	}
	return n
}

func lastLineEnd(text string) int { return strings.LastIndexByte(text, '\n') + 1 }

// A part is some of the rows that whole was about to read.
type part struct {
	whole *reader
	text  string
	last  bool
	// latest is the last reader that was opened.
	latest *reader
}

func (p *part) open() *reader {
	r := *p.whole
	r.scanner, r.partial = newScanner(&window.Window{Text: p.text, Last: true}, r.dialect), !p.last
	return &r
}

func (p *part) Survey(shape *record.Shape) error { return p.open().survey(shape) }

func (p *part) Open(schema *record.Schema) (record.Reader, error) {
	r := p.open()
	p.latest, r.confirming = r, r.inferred
	return r, r.bind(schema)
}

func (p *part) Confirmed() bool {
	return p.latest != nil && p.latest.confirming && p.latest.start == len(p.text)
}
