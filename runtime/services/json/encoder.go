package json

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/jsonpath"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/window"
)

// An encoder appends values to out as Jackson would.
type encoder struct {
	out     []byte
	formats *record.Formats
	// keepNull and keepMissing say which empty fields are written.
	keepNull, keepMissing bool
	pretty, scientific    bool
	// surrogates writes characters beyond the basic plane as escapes.
	surrogates bool
	indent     int
	stops      window.Stops
	layouts    map[*record.Schema]*layout
	// copies says that a record's source is written in its place, and source reads that.
	copies bool
	source scanner
}

// A layout is what is the same for every record of a schema.
type layout struct {
	record.Projection
	// keys holds each field's name as it is written, from a comma to a colon.
	keys []string
	// alike is a schema known to equal the layout's, and unlike one known not to.
	alike, unlike *record.Schema
}

// AppendValue appends v as compact JSON, in its own types. Missing fields are left out.
func AppendValue(dst []byte, v record.Value, formats *record.Formats) []byte {
	e := encoder{out: dst, formats: formats, keepNull: true, stops: valueStops()}
	_ = e.value(v, nil) // Only a type can make it fail.
	return e.out
}

// valueStops also stops at the first byte of nearly every character that takes two code units.
func valueStops() window.Stops { return window.StopAt('"', '\\', 0xf0) }

func (e *encoder) newLayout(schema *record.Schema) *layout {
	l := &layout{Projection: record.Projection{Onto: schema}, keys: make([]string, len(schema.Fields))}
	out := e.out
	e.out = make([]byte, 0, 16*len(l.keys))
	for i, field := range schema.Fields {
		start := len(e.out)
		e.out = append(e.out, ',')
		e.string(field.Name)
		e.out = append(e.out, ':')
		l.keys[i] = record.View(e.out[start:])
	}
	e.out = out
	return l
}

func (e *encoder) object(values []record.Value, l *layout) error {
	e.open()
	fields, skip := l.Onto.Fields, 1
	for i := range values {
		v, field := values[i], &fields[i]
		// Most values can be written just as they were read.
		if text, ok := v.Verbatim(); ok && v.Kind() == field.Type.Kind && !e.pretty {
			if key := l.keys[i][skip:]; v.Kind() != record.String {
				e.out, skip = append(append(e.out, key...), text...), 0
				continue
			} else if e.stops.Next(text, 0) == len(text) {
				e.out, skip = append(append(append(append(e.out, key...), '"'), text...), '"'), 0
				continue
			}
		}
		if v.IsNull() && !field.Default.IsNull() {
			v = field.Default
		} else if v.IsNull() && e.omits(v) {
			continue
		}
		if e.pretty {
			e.key(field.Name, skip == 1)
		} else {
			e.out = append(e.out, l.keys[i][skip:]...)
		}
		skip = 0
		switch kind, fits := v.Kind(), v.Kind() == field.Type.Kind; {
		case fits && kind == record.String:
			e.string(v.Text())
		case fits && kind <= record.BigInt:
			e.out = v.AppendText(e.out)
		case fits && kind <= record.Decimal:
			e.fraction(v)
		default:
			if err := e.value(v, field.Type); err != nil {
				return record.FieldError(field.Name, err)
			}
		}
	}
	e.close(skip == 1)
	return nil
}

func (e *encoder) omits(null record.Value) bool {
	return !e.keepNull || null.IsMissing() && !e.keepMissing
}

func (e *encoder) open() { e.out, e.indent = append(e.out, '{'), e.indent+1 }

func (e *encoder) close(empty bool) {
	if e.indent--; e.pretty && empty {
		e.out = append(e.out, ' ')
	} else if e.pretty {
		e.newline()
	}
	e.out = append(e.out, '}')
}

func (e *encoder) newline() {
	e.out = append(e.out, '\n')
	for range e.indent {
		e.out = append(e.out, "  "...)
	}
}

func (e *encoder) key(name string, first bool) {
	if !first {
		e.out = append(e.out, ',')
	}
	if e.pretty {
		e.newline()
	}
	if e.string(name); e.pretty {
		e.out = append(e.out, " : "...)
	} else {
		e.out = append(e.out, ':')
	}
}

// element starts an element of an array.
func (e *encoder) element(first bool) {
	if !first {
		e.out = append(e.out, ',')
	}
	if e.pretty {
		e.out = append(e.out, ' ')
	}
}

func (e *encoder) closeArray() {
	e.element(true)
	e.out = append(e.out, ']')
}

// value appends v as type t or, if that is nil, as it is.
func (e *encoder) value(v record.Value, t *record.Type) (err error) {
	if t != nil && !v.IsNull() {
		if t.Kind == record.Choice {
			// A value that fits no alternative is written as it is, rather than lost.
			return e.value(v, record.Choose(v, t, e.formats))
		}
		if t.Kind == record.String && v.Kind().IsContainer() {
			v = record.StringValue(record.View(AppendValue(nil, v, e.formats)))
		} else if t.Kind != v.Kind() || t.Kind == record.Enum {
			if v, err = record.Coerce(v, t, e.formats); err != nil {
				return err
			}
		}
	}
	switch kind := v.Kind(); {
	case kind.IsText():
		e.string(v.Text())
	case kind == record.Null:
		e.out = append(e.out, "null"...)
	case kind <= record.BigInt:
		e.out = v.AppendText(e.out)
	case kind.IsNumber():
		e.fraction(v)
	case kind.IsTemporal():
		var buffer [64]byte
		if text := e.formats.AppendAs(buffer[:0], v, t); e.formats.For(kind) == nil && text[len(text)-1] != 'Z' {
			e.out = append(e.out, text...)
		} else {
			e.string(string(text))
		}
	case kind == record.Bytes:
		return e.value(v, record.ArrayOf(record.Of(record.Byte)))
	case kind == record.Nested:
		return e.nested(v.Record(), t)
	default:
		return e.collection(v, t)
	}
	return nil
}

func (e *encoder) nested(r *record.Record, t *record.Type) error {
	if t == nil {
		e.open()
		first := true
		for i, field := range r.Schema().Fields {
			if v := r.At(i); !v.IsMissing() && (e.keepNull || !v.IsNull()) {
				e.key(field.Name, first)
				first, _ = false, e.value(v, nil)
			}
		}
		e.close(first)
		return nil
	}
	l := e.layouts[t.Schema]
	if l == nil {
		if l = e.newLayout(t.Schema); e.layouts == nil {
			e.layouts = map[*record.Schema]*layout{}
		}
		e.layouts[t.Schema] = l
	}
	if e.canCopy(r, l) {
		e.copySource(r, t.Schema)
		return nil
	}
	values := l.Values(r)
	if r.Schema() != t.Schema && slices.ContainsFunc(values, func(v record.Value) bool { return v.Kind().IsContainer() }) {
		// A recursive schema would use the layout again before these are written.
		values = slices.Clone(values)
	}
	return e.object(values, l)
}

func (e *encoder) collection(v record.Value, t *record.Type) error {
	if t != nil {
		t = t.Element
	}
	if v.Kind() == record.Array {
		e.out = append(e.out, '[')
		for i, element := range v.Elements() {
			e.element(i == 0)
			if err := e.value(element, t); err != nil {
				return fmt.Errorf("element %d: %w", i, err)
			}
		}
		e.closeArray()
		return nil
	}
	e.open()
	for i, entry := range v.Entries() {
		e.key(entry.Key, i == 0)
		if err := e.value(entry.Value, t); err != nil {
			return record.FieldError(entry.Key, err)
		}
	}
	e.close(len(v.Entries()) == 0)
	return nil
}

// fraction appends a Float, a Double or a Decimal.
func (e *encoder) fraction(v record.Value) {
	if !v.IsFinite() {
		e.string(v.Text())
		return
	}
	start := len(e.out)
	e.out = v.AppendText(e.out)
	digits := bytes.TrimPrefix(e.out[start:], []byte("-"))
	if len(digits) <= len("9999999.9") && !slices.ContainsFunc(digits, isExponent) && !bytes.HasPrefix(digits, []byte("0.000")) {
		return
	}
	// Java gives a binary fraction an exponent outside the range from 0.001 to 10,000,000.
	if v.Kind() != record.Decimal && (bytes.IndexByte(digits, '.') > 7 || bytes.HasPrefix(digits, []byte("0.000"))) {
		v = record.DoubleValue(v.Float64())
		e.out = v.AppendText(e.out[:start])
	}
	if !e.scientific && slices.ContainsFunc(e.out[start:], isExponent) {
		e.out = record.DecimalValue(v.Decimal()).AppendText(e.out[:start])
	}
}

func isExponent(c byte) bool { return c > '9' }

func (e *encoder) string(s string) {
	if e.stops.Next(s, 0) == len(s) {
		e.out = append(append(append(e.out, '"'), s...), '"')
		return
	}
	start := len(e.out)
	if e.out = jsonpath.AppendString(e.out, s); !e.surrogates || strings.IndexByte(s, 0xf0) < 0 {
		return
	}
	quoted := string(e.out[start:])
	e.out = e.out[:start]
	for _, r := range quoted {
		if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
			e.out = fmt.Appendf(e.out, `\u%04X\u%04X`, high, low)
		} else {
			e.out = utf8.AppendRune(e.out, r)
		}
	}
}

// canCopy reports whether r has a source, and the schema that is being written.
func (e *encoder) canCopy(r *record.Record, l *layout) bool {
	if !e.copies || r.Source() == "" {
		return false
	}
	if schema := r.Schema(); schema != l.alike && schema != l.unlike {
		if schema.Equal(l.Onto) {
			l.alike = schema
		} else {
			l.unlike = schema
		}
	}
	return r.Schema() == l.alike
}

// copySource appends the source of r, without the fields that schema, if any, lacks.
func (e *encoder) copySource(r *record.Record, schema *record.Schema) {
	e.source.text, e.source.at, e.surrogates = r.Source(), 0, false
	e.source.peek()
	e.copyObject(&e.source, schema)
	e.surrogates = true
}

// copy appends the value that is next in s, compactly, without the fields that
// type t, if any, lacks. The text has been read once already, so it is well formed.
func (e *encoder) copy(s *scanner, t *record.Type) {
	switch c := s.peek(); {
	case s.atString(c):
		e.string(s.string())
	case c == '[':
		if t != nil {
			t = t.Element
		}
		e.out = append(e.out, '[')
		for more, first := s.enter(']'), true; more; more, first = s.more(']'), false {
			e.element(first)
			e.copy(s, t)
		}
		e.closeArray()
	case c == '{' && t != nil:
		e.copyObject(s, t.Schema)
	case c == '{':
		e.copyObject(s, nil)
	default:
		_ = e.value(s.scalar(s.word()), nil)
	}
}

func (e *encoder) copyObject(s *scanner, schema *record.Schema) {
	e.out = append(e.out, '{')
	first, next := true, 0
	for more := s.enter('}'); more; more = s.more('}') {
		var t *record.Type
		name := s.key()
		if schema != nil {
			if next == len(schema.Fields) || schema.Fields[next].Name != name {
				next = schema.Index(name)
			}
			if next++; next == 0 {
				s.skip()
				continue
			}
			t = schema.Fields[next-1].Type
		}
		e.key(name, first)
		e.copy(s, t)
		first = false
	}
	e.out = append(e.out, '}')
}
