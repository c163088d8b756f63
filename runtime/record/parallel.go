package record

import (
	"context"
	"errors"
	"sync"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/inorder"
)

// A Joiner is a [WriterFactory] whose records can be encoded apart from their
// set. Its writers are [EncodedWriter]s.
type Joiner interface {
	// NewEncoder is to records what NewWriter, with the zero options, is to a set.
	NewEncoder(f *component.FlowFile, schema *Schema) (Encoder, error)
}

// An Encoder appends a record to dst.
type Encoder func(dst []byte, r *Record) ([]byte, error)

// An EncodedWriter also takes records that an [Encoder] has appended to one another.
type EncodedWriter interface {
	WriteEncoded(records []byte) error
}

// Outputs are the unfinished results of some work, by name.
type Outputs map[string]*Output

// InParts returns what work(p) would, on all the cores if f is large and the
// formats allow it. work must treat each record on its own, and reach records
// and content only through the IO that it is given. It is run on many parts of f
// at once, and their outputs are joined. If that fails in any way, as when the
// parts disagree on an output's schema, work is run on the whole.
//
// An inferred schema needs no pass of its own. It is taken from the first part,
// and only if another part widens it does the work start again.
func (p IO) InParts(ctx context.Context, s component.Session, f *component.FlowFile, work func(IO) (Outputs, error)) (Outputs, error) {
	divider, divides := p.Reader.(Divider)
	if _, joins := p.Writer.(Joiner); divides && joins && f.Content.Size() >= divideAbove {
		d := division{IO: p, divider: divider, session: s, file: f, work: work}
		outputs, err := d.run(ctx)
		if err == nil || component.IsRetry(err) || ctx.Err() != nil {
			return outputs, err
		}
	}
	return work(p)
}

var errWidened = errors.New("a part widens the schema")

// A division is one call of [IO.InParts].
type division struct {
	IO
	divider Divider
	session component.Session
	file    *component.FlowFile
	work    func(IO) (Outputs, error)
}

// run guesses an inferred schema twice, since most content widens it once at most.
// After that it surveys all the parts first.
func (d *division) run(ctx context.Context) (Outputs, error) {
	seen := &Shape{}
	for range 2 {
		if outputs, err := d.attempt(ctx, seen); !errors.Is(err, errWidened) {
			return outputs, err
		}
	}
	if seen = SurveyInParts(ctx, d.divider, d.file); seen == nil {
		return nil, ErrWhole
	}
	return d.attempt(ctx, seen)
}

// attempt goes over the parts once. An inferred schema is that of seen and the first
// part, and seen gains whatever might widen it.
func (d *division) attempt(ctx context.Context, seen *Shape) (Outputs, error) {
	schema, parts, err := d.divider.Divide(ctx, d.file)
	inferred := schema == nil
	if err == nil && inferred {
		parts, err = parts.surveyFirst(seen)
		schema = seen.Schema()
	}
	if err != nil {
		return nil, err
	}
	joined := Outputs{}
	err = inorder.Run(ctx, parts, func(part Part) func() error {
		outputs, err := d.work(IO{Reader: d.Reader, Writer: d.Writer, part: part, partSchema: schema})
		var shape *Shape
		if inferred && !part.Confirmed() {
			shape = &Shape{}
			err = errors.Join(err, part.Survey(shape))
		}
		return func() error {
			if shape != nil {
				if seen.Merge(shape); seen.Overflowed() || !seen.Schema().Equal(schema) {
					return errWidened
				}
			}
			if err != nil {
				return err
			}
			return d.join(ctx, joined, outputs)
		}
	})
	// A fault of the disk must stay where the session can see it.
	if err != nil && !component.IsRetry(err) {
		joined.discard()
	}
	return joined, err
}

// discard frees the room of outputs that will not be finished. The session would do
// so only at its end, and the work that replaces them needs as much again.
func (outputs Outputs) discard() {
	for _, out := range outputs {
		if out.content != nil { // a part's output has none
			out.content.Release()
		}
	}
}

// surveyFirst notes the first part in shape, and returns all the parts again.
func (parts Parts) surveyFirst(shape *Shape) (Parts, error) {
	first, err := parts()
	if err == nil {
		err = first.Survey(shape)
	}
	if err == nil && shape.Overflowed() {
		err = ErrWhole
	}
	return func() (part Part, _ error) {
		if part, first = first, nil; part != nil {
			return part, nil
		}
		return parts()
	}, err
}

// join adds the outputs of one part to those of the whole.
func (d *division) join(ctx context.Context, joined, outputs Outputs) error {
	for name, out := range outputs {
		if joined[name] == nil {
			created, err := d.newOutput(ctx, d.session, d.file, out.schema)
			if err != nil {
				return err
			}
			joined[name] = created
		}
		whole, encoded := joined[name], out.writer.(*fragment)
		if out.Count > 0 && !whole.schema.Equal(out.schema) {
			return ErrWhole
		}
		if err := whole.writer.(EncodedWriter).WriteEncoded(encoded.data); err != nil {
			return err
		}
		whole.Count += out.Count
		encoded.release()
	}
	return nil
}

// maxFragment bounds the memory of a part whose records grow a great deal.
const maxFragment = 8 << 20

// A fragment is the writer of one part's output.
type fragment struct {
	encode Encoder
	data   []byte
}

var fragments = sync.Pool{New: func() any { return new(fragment) }}

func newFragment(joiner Joiner, f *component.FlowFile, schema *Schema) (_ *fragment, err error) {
	w := fragments.Get().(*fragment)
	w.encode, err = joiner.NewEncoder(f, schema)
	return w, err
}

func (w *fragment) Write(r *Record) (err error) {
	if w.data, err = w.encode(w.data, r); len(w.data) > maxFragment {
		return ErrWhole
	}
	return err
}

func (w *fragment) Finish() (Result, error) { return Result{}, ErrWhole }

func (w *fragment) release() {
	*w = fragment{data: w.data[:0]}
	fragments.Put(w)
}
