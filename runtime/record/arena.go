package record

// An Arena is the memory of one record's nested parts. A reader resets it before
// each record, and so allocates nothing once it is warm. The zero Arena is ready.
type Arena struct {
	// Root is the record that the parts belong to, if it may have a source.
	Root *Record

	values  slab[Value]
	entries slab[Entry]
	records slab[Record]
	text    []byte
}

type slab[T any] struct{ items []T }

func (s *slab[T]) take(n int) []T {
	if len(s.items)+n > cap(s.items) {
		s.items = make([]T, 0, max(n, 2*cap(s.items), 8))
	}
	start := len(s.items)
	s.items = s.items[:start+n]
	taken := s.items[start : start+n : start+n]
	clear(taken)
	return taken
}

// Reset takes back every record, array and map. Text is never taken back.
func (a *Arena) Reset() {
	a.values.items, a.entries.items, a.records.items = a.values.items[:0], a.entries.items[:0], a.records.items[:0]
}

// Values returns n missing values, for [ArrayValue].
func (a *Arena) Values(n int) []Value { return a.values.take(n) }

// Entries returns n empty entries, for [MapValue].
func (a *Arena) Entries(n int) []Entry { return a.entries.take(n) }

// Record returns a record of schema, and its values for the caller to fill in.
func (a *Arena) Record(schema *Schema) (*Record, []Value) {
	r := &a.records.take(1)[0]
	r.schema, r.values, r.parent = schema, a.values.take(len(schema.Fields)), a.Root
	return r, r.values
}

// Text copies data into a string that lasts. Many share one allocation.
func (a *Arena) Text(data []byte) string {
	const largest = 64 << 10
	if len(a.text)+len(data) > cap(a.text) {
		a.text = make([]byte, 0, max(len(data), min(4*cap(a.text), largest)))
	}
	start := len(a.text)
	a.text = append(a.text, data...)
	return View(a.text[start:])
}

// Copy returns a copy of r that is good until the arena is reset. It is cheaper
// than [Record.Clone], since it shares text.
func (a *Arena) Copy(r *Record) *Record {
	// A processor can add this many fields to the copy without allocating.
	const spare = 4
	top, n := &a.records.take(1)[0], len(r.values)
	*top = Record{schema: r.schema, values: a.values.take(n + spare)[:n], source: r.source}
	a.Root = top
	a.copyValues(top.values, r.values)
	return top
}

func (a *Arena) copyValues(dst, src []Value) {
	copy(dst, src)
	for i := range src {
		if src[i].kind.IsContainer() {
			dst[i] = a.copyContainer(src[i])
		}
	}
}

func (a *Arena) copyContainer(v Value) Value {
	switch v.kind {
	case Array:
		elements := a.Values(int(v.n))
		a.copyValues(elements, v.Elements())
		return ArrayValue(elements)
	case Map:
		entries := a.Entries(int(v.n))
		for i, entry := range v.Entries() {
			entries[i] = Entry{entry.Key, a.copyContainer(entry.Value)}
		}
		return MapValue(entries)
	case Nested:
		r, values := a.Record(v.Record().schema)
		r.source, a.Root = v.Record().source, r
		a.copyValues(values, v.Record().values)
		a.Root = r.parent
		return NestedValue(r)
	default:
		return v
	}
}
