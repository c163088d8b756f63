package record

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxFields is the most fields that a schema is inferred to have.
	MaxFields = 50_000
	// mapAbove is the number of names from which a nested object is taken for a
	// map. Its keys are then data, and a field for each would slow every record down.
	mapAbove = 2000
)

// A Shape gathers what has been seen at one place in some data, and gives the
// narrowest type that holds all of it exactly. The zero Shape has seen nothing.
// It copies the names that it keeps.
type Shape struct {
	kinds uint32
	// whole and fraction are the most digits seen on each side of a point.
	whole, fraction int
	unit            time.Duration
	nulls           bool
	element         *Shape
	names           []string
	fields          []*Shape
	index           map[string]int
	// rest gathers the fields beyond MaxFields.
	rest *Shape
	// next is the field that followed the last one asked for.
	next int
}

func (s *Shape) has(kind Kind) bool { return s.kinds&(1<<kind) != 0 }

// AddKind notes a scalar of which only the kind matters, or an empty container.
func (s *Shape) AddKind(kind Kind) {
	if kind == Null {
		s.nulls = true
	} else {
		s.kinds |= 1 << kind
	}
}

// Element notes an array, and returns the shape of its elements.
func (s *Shape) Element() *Shape {
	if s.AddKind(Array); s.element == nil {
		s.element = &Shape{}
	}
	return s.element
}

// Field notes a record, and returns the shape of one of its fields. Fields keep
// the order in which they first appear, and asking in that order is fastest.
func (s *Shape) Field(name string) *Shape {
	if s.next == len(s.names) {
		s.next = 0
	}
	if s.next == len(s.names) || s.names[s.next] != name {
		i, known := s.position(name)
		if !known && len(s.names) == MaxFields {
			if s.rest == nil {
				s.rest = &Shape{}
			}
			return s.rest
		}
		if !known {
			i = s.addField(strings.Clone(name))
		}
		s.next = i
	}
	s.next++
	return s.fields[s.next-1]
}

// fewFields is how many names are searched faster than a map of them is built.
const fewFields = 16

func (s *Shape) position(name string) (int, bool) {
	if s.index == nil {
		i := slices.Index(s.names, name)
		return i, i >= 0
	}
	i, known := s.index[name]
	return i, known
}

func (s *Shape) addField(name string) int {
	if s.AddKind(Nested); s.names == nil {
		s.Grow(fewFields / 2)
	}
	s.names, s.fields = append(s.names, name), append(s.fields, &Shape{})
	if s.index == nil && len(s.names) > fewFields {
		s.index = make(map[string]int, cap(s.names))
	}
	for i := len(s.index); s.index != nil && i < len(s.names); i++ {
		s.index[s.names[i]] = i
	}
	return len(s.names) - 1
}

// Grow makes room for n more fields.
func (s *Shape) Grow(n int) { s.names, s.fields = slices.Grow(s.names, n), slices.Grow(s.fields, n) }

// Add notes a value.
func (s *Shape) Add(v Value) {
	switch s.AddKind(v.kind); {
	case v.kind.IsNumber():
		s.addDigits(v)
	case v.kind == Time:
		s.addNanos(v.n)
	case v.kind == Timestamp:
		s.addNanos(int64(v.nanos))
	case v.kind == Array:
		for _, element := range v.Elements() {
			s.Element().Add(element)
		}
	case v.kind.IsContainer():
		s.kinds = s.kinds&^(1<<Map) | 1<<Nested
		for _, member := range v.Members() {
			s.Field(member.Key).Add(member.Value)
		}
	}
}

func (s *Shape) addNanos(nanos int64) {
	if nanos%1e3 != 0 {
		s.unit = time.Nanosecond
	} else if nanos%1e6 != 0 && s.unit == 0 {
		s.unit = time.Microsecond
	}
}

func (s *Shape) addDigits(v Value) {
	var buffer [32]byte
	text := View(v.appendNumber(buffer[:0]))
	n, _ := scanNumeral(text)
	if n.exponent {
		exponent, _ := strconv.Atoi(text[strings.IndexAny(text, "eE")+1:])
		n.whole, n.fraction = n.whole+exponent, n.fraction-exponent
	}
	s.addNumeral(n, v.kind)
}

func (s *Shape) addNumeral(n numeral, kind Kind) {
	s.kinds |= 1 << kind
	s.whole, s.fraction = max(s.whole, n.whole), max(s.fraction, n.fraction)
	if kind.IsInteger() && n.whole > floatDigits {
		s.kinds |= pastFloat
		if n.whole > doubleDigits {
			s.kinds |= pastDouble
		}
	}
}

// These marks, kept with the kinds, say that an integer was too long for a
// column that also has fractions to be a Float, or a Double.
const (
	pastFloat = 1 << (Choice + 1 + iota)
	pastDouble
)

// AddNumber notes a number in JSON's syntax, and reports whether text is one.
func (s *Shape) AddNumber(text string) bool {
	n, ok := scanNumeral(text)
	switch {
	case !ok:
	case n.integer():
		s.addNumeral(n, integerKind(text, n))
	case !n.exponent && n.whole+n.fraction <= doubleDigits:
		s.addNumeral(n, Double)
	default:
		v, _ := NumberValue(text)
		s.Add(v)
	}
	return ok
}

// AddString notes quoted text, which is a String unless it fits one of formats.
func (s *Shape) AddString(text string, formats *Formats) {
	if formats.IsZero() {
		s.kinds |= 1 << String
	} else {
		s.Add(GuessTemporal(text, formats))
	}
}

// AddText notes a cell of a text format, as the value that [Guess] takes it for.
// An empty one says nothing.
func (s *Shape) AddText(text string, formats *Formats) {
	if text == "" {
		return
	}
	if IsPlainlyString(text, formats) {
		s.kinds |= 1 << String
	} else if v, n := guessPlain(text); v.kind.IsNumber() && !n.exponent {
		s.addNumeral(n, v.kind)
	} else if v.kind != Null {
		s.Add(v)
	} else {
		s.AddString(text, formats)
	}
}

// Merge notes all that other has seen.
func (s *Shape) Merge(other *Shape) {
	s.kinds, s.nulls = s.kinds|other.kinds, s.nulls || other.nulls
	s.whole, s.fraction = max(s.whole, other.whole), max(s.fraction, other.fraction)
	s.addNanos(int64(other.unit))
	if other.element != nil {
		s.Element().Merge(other.element)
	}
	for i, name := range other.names {
		s.Field(name).Merge(other.fields[i])
	}
	if other.rest != nil {
		s.rest = cmp.Or(s.rest, &Shape{})
		s.rest.Merge(other.rest)
	}
}

// Overflowed reports whether more than [MaxFields] names have been seen, so that
// [Shape.Schema] would lack some.
func (s *Shape) Overflowed() bool { return s.rest != nil }

// Schema returns the fields that have been seen, all nullable.
func (s *Shape) Schema() *Schema {
	fields := make([]Field, len(s.names))
	for i, name := range s.names {
		fields[i] = Field{Name: name, Type: s.fields[i].Type()}
	}
	return NewSchema(fields...)
}

// Type returns a type that holds all that has been seen: String if that is
// nothing, and a Choice with at most one kind of number if it is mixed.
func (s *Shape) Type() *Type {
	if kind := Kind(bits.TrailingZeros32(s.kinds)); s.kinds == 1<<kind && (kind <= Double || kind == String) {
		return Of(kind)
	}
	var options []*Type
	number := s.numberKind()
	for kind := Boolean; kind < Choice; kind++ {
		switch {
		case kind == number && kind == Decimal:
			options = append(options, DecimalOf(s.whole+s.fraction, s.fraction))
		case kind.IsNumber() && kind != number, !kind.IsNumber() && !s.has(kind):
		case kind == Array:
			element := cmp.Or(s.element, &Shape{})
			options = append(options, &Type{Kind: Array, Element: element.Type(), NullElements: element.nulls})
		case kind == Nested && len(s.names) > mapAbove:
			var values Shape
			for _, field := range append(slices.Clip(s.fields), cmp.Or(s.rest, &Shape{})) {
				values.Merge(field)
			}
			options = append(options, &Type{Kind: Map, Element: values.Type(), NullElements: values.nulls})
		case kind == Nested:
			options = append(options, NestedOf(s.Schema()))
		case (kind == Time || kind == Timestamp) && s.unit != 0:
			options = append(options, &Type{Kind: kind, Unit: s.unit})
		case kind == Enum:
			options = append(options, Of(String))
		default:
			options = append(options, Of(kind))
		}
	}
	if len(options) == 0 {
		return Of(String)
	}
	return ChoiceOf(options...)
}

func (s *Shape) numberKind() Kind {
	kind := Decimal
	for kind >= Byte && !s.has(kind) {
		kind--
	}
	switch {
	case kind < Byte:
		return Null
	case kind >= Float && s.kinds&pastDouble != 0:
		return Decimal
	case kind == Float && s.kinds&pastFloat != 0:
		return Double
	default:
		return kind
	}
}

// TypeOf returns the type of a value, which is String for a null.
func TypeOf(v Value) *Type {
	switch v.kind {
	case Null, Enum:
		return Of(String)
	case Nested:
		return v.Record().schema.Type()
	case Array, Map:
		var element *Type
		nulls := false
		values := slices.Clone(v.Elements())
		for _, entry := range v.Entries() {
			values = append(values, entry.Value)
		}
		for _, value := range values {
			if nulls = nulls || value.IsNull(); !value.IsNull() {
				element = MergeTypes(element, TypeOf(value))
			}
		}
		return &Type{Kind: v.kind, Element: cmp.Or(element, Of(String)), NullElements: nulls}
	case Decimal, Time, Timestamp:
		var s Shape
		s.Add(v)
		return s.Type()
	default:
		return Of(v.kind)
	}
}

// Expected returns the name that [Shape.Field] would find fastest, if there is one.
func (s *Shape) Expected() (string, bool) {
	if len(s.names) == 0 {
		return "", false
	}
	if s.next == len(s.names) {
		s.next = 0
	}
	return s.names[s.next], true
}
