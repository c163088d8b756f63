package json

import (
	"context"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/window"
)

// Divide implements [record.Divider].
func (p *readerFactory) Divide(ctx context.Context, f *component.FlowFile) (*record.Schema, record.Parts, error) {
	return p.divide(ctx, f, func(objects *part) record.Part { return objects })
}

func (p *readerFactory) divide(ctx context.Context, f *component.FlowFile, wrap func(*part) record.Part) (*record.Schema, record.Parts, error) {
	if p.field != "" || p.lenient {
		// A part that ended in a comment would seem to end cleanly.
		return nil, nil, record.ErrWhole
	}
	schema, content, err := p.source.Schema(ctx, f)
	if err != nil {
		return nil, nil, err
	}
	r, err := p.open(content)
	if err != nil {
		return nil, nil, err
	}
	start, between := outside, outside
	if r.peek() == '[' {
		between = afterElement
	}
	return schema, r.in.Parts(0, lastRecordEnd, func(text string, last bool) record.Part {
		next := &part{factory: p, text: text, start: start, end: between}
		if start = between; last {
			next.end = outside
		}
		return wrap(next)
	}), nil
}

// lastRecordEnd finds the last brace that closes all those before it. Braces in
// strings may mislead it, so it prefers what can only be between two JSON lines.
func lastRecordEnd(text string) int {
	if line := strings.LastIndex(text, "\n{"); line > 0 && strings.HasSuffix(strings.TrimSuffix(text[:line], "\r"), "}") {
		return line
	}
	depth := strings.Count(text, "{") - strings.Count(text, "}")
	for i := len(text) - 1; i >= 0; i-- {
		switch text[i] {
		case '{':
			depth--
		case '}':
			if depth == 0 {
				return i + 1
			}
			depth++
		}
	}
	return 0
}

// A part is some records, and the places at which their text starts and ends.
type part struct {
	factory    *readerFactory
	text       string
	start, end place
	// latest is the last reader that was opened.
	latest *reader
}

func (p *part) open() *reader {
	r := p.factory.readerOf(&window.Window{Text: p.text, Last: true})
	r.place, r.end = p.start, p.end
	return r
}

func (p *part) Survey(shape *record.Shape) error { return p.open().surveyAll(shape) }

func (p *part) Open(schema *record.Schema) (record.Reader, error) {
	r := p.open()
	p.latest, r.schema, r.arena.Root = r, schema, &r.record
	return r, nil
}

func (p *part) Confirmed() bool { return p.latest != nil && p.latest.ended && p.latest.confirms() }
