package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Kind is the sort of a type or a value.
type Kind uint8

// The kinds. Only a value is ever Null, and only a type is ever a Choice.
const (
	Null Kind = iota
	Boolean
	Byte
	Short
	Int
	Long
	BigInt
	Float
	Double
	Decimal
	Date
	Time
	Timestamp
	UUID
	Char
	Enum
	String
	// Bytes is what NiFi calls an array of bytes.
	Bytes
	Array
	Map
	// Nested is a record inside another.
	Nested
	Choice
)

var kindNames = [...]string{
	"null", "boolean", "byte", "short", "int", "long", "bigint", "float", "double", "decimal",
	"date", "time", "timestamp", "uuid", "char", "enum", "string", "bytes", "array", "map", "record", "choice",
}

// String returns NiFi's name for the kind, in lower case.
func (k Kind) String() string { return kindNames[k] }

// KindNamed is the inverse of [Kind.String], in any letter case.
func KindNamed(name string) (Kind, bool) {
	i := slices.Index(kindNames[:], strings.ToLower(name))
	return Kind(max(i, 0)), i > 0
}

// IsInteger reports whether k is Byte, Short, Int, Long or BigInt.
func (k Kind) IsInteger() bool { return k >= Byte && k <= BigInt }

// IsNumber reports whether k is an integer, Float, Double or Decimal.
func (k Kind) IsNumber() bool { return k >= Byte && k <= Decimal }

// IsTemporal reports whether k is Date, Time or Timestamp.
func (k Kind) IsTemporal() bool { return k >= Date && k <= Timestamp }

// IsText reports whether k is UUID, Char, Enum or String.
func (k Kind) IsText() bool { return k >= UUID && k <= String }

// IsContainer reports whether k is Array, Map or Nested.
func (k Kind) IsContainer() bool { return k >= Array && k <= Nested }

// A Type says what a field may hold. It is never changed once in use.
type Type struct {
	Kind Kind
	// Element is the type of an Array's elements or of a Map's values, and
	// NullElements says whether they may be null.
	Element      *Type
	NullElements bool
	// Schema describes a Nested record. It may lead back to an enclosing schema.
	Schema *Schema
	// Choices are the alternatives of a Choice, none of them a Choice.
	Choices []*Type
	// Precision and Scale count a Decimal's digits: all, and those after the point.
	Precision, Scale int
	// Symbols are the values of an Enum.
	Symbols []string
	// Unit is the resolution that a binary format stores a Time or a Timestamp
	// in. Zero means that none was declared, and counts as a millisecond.
	Unit time.Duration
}

var plainTypes = [...]Type{
	{Kind: Null}, {Kind: Boolean}, {Kind: Byte}, {Kind: Short}, {Kind: Int}, {Kind: Long}, {Kind: BigInt},
	{Kind: Float}, {Kind: Double}, {Kind: Decimal, Precision: 38, Scale: 10}, {Kind: Date}, {Kind: Time},
	{Kind: Timestamp}, {Kind: UUID}, {Kind: Char}, {Kind: Enum}, {Kind: String}, {Kind: Bytes},
}

// Of returns the shared type of a kind that is neither a container nor a Choice.
func Of(kind Kind) *Type { return &plainTypes[kind] }

// DecimalOf returns a Decimal type.
func DecimalOf(precision, scale int) *Type {
	return &Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// ArrayOf returns the type of arrays of element.
func ArrayOf(element *Type) *Type { return &Type{Kind: Array, Element: element} }

// MapOf returns the type of maps from text to element.
func MapOf(element *Type) *Type { return &Type{Kind: Map, Element: element} }

// NestedOf returns the type of records of a schema.
func NestedOf(schema *Schema) *Type { return &Type{Kind: Nested, Schema: schema} }

// ChoiceOf returns a type that holds any of types, or the only one.
func ChoiceOf(types ...*Type) *Type {
	var choices []*Type
	for _, t := range types {
		for _, option := range t.Options() {
			if !slices.ContainsFunc(choices, option.Equal) {
				choices = append(choices, option)
			}
		}
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return &Type{Kind: Choice, Choices: choices}
}

// Options returns the alternatives of a Choice, or else t alone.
func (t *Type) Options() []*Type {
	if t.Kind == Choice {
		return t.Choices
	}
	return []*Type{t}
}

// Option returns t or its first alternative that is of a kind, or nil.
func (t *Type) Option(kind Kind) *Type {
	if t.Kind == kind {
		return t
	}
	for _, option := range t.Choices {
		if option.Kind == kind {
			return option
		}
	}
	return nil
}

// Equal reports whether two types hold the same values.
func (t *Type) Equal(other *Type) bool { return t.equal(other, nil) }

// equal takes the pairs of schemas in open, which are being compared, as equal.
func (t *Type) equal(other *Type, open [][2]*Schema) bool {
	if t == other || t == nil || other == nil {
		return t == other
	}
	return t.Kind == other.Kind && t.Precision == other.Precision && t.Scale == other.Scale &&
		cmp.Or(t.Unit, time.Millisecond) == cmp.Or(other.Unit, time.Millisecond) && slices.Equal(t.Symbols, other.Symbols) &&
		t.NullElements == other.NullElements && t.Element.equal(other.Element, open) && t.Schema.equal(other.Schema, open) &&
		slices.EqualFunc(t.Choices, other.Choices, func(a, b *Type) bool { return a.equal(b, open) })
}

// String describes the type for a message.
func (t *Type) String() string {
	switch t.Kind {
	case Array, Map:
		return fmt.Sprintf("%s of %s", t.Kind, t.Element)
	case Choice:
		names := make([]string, len(t.Choices))
		for i, option := range t.Choices {
			names[i] = option.String()
		}
		return strings.Join(names, " or ")
	default:
		return t.Kind.String()
	}
}
