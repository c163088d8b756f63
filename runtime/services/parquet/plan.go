package parquet

import (
	"cmp"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"

	"millrace.dev/millrace/runtime/record"
)

// A target says where the values of one type are written.
type target struct {
	as       *record.Type
	optional bool
	// parts are a record's fields, a choice's options, an array's element, or a map's key and value.
	parts []*target
	// Its columns run from first to end. A list's later elements have the level repetition.
	first, end, repetition int
	projection             record.Projection
}

// memberPrefix names the options of a choice, which is a group with one of
// them set. That is how Avro's unions are stored.
const memberPrefix = "member"

// plan adds the columns of a type that lies within so many lists, and within the schemas of open.
func (w *writer) plan(as *record.Type, optional bool, lists int, open []*record.Schema) (*target, parquet.Node, error) {
	t := &target{as: as, optional: optional, first: len(w.columns), repetition: lists + 1}
	var fields []record.Field
	switch as.Kind {
	case record.Nested:
		if len(as.Schema.Fields) == 0 || slices.Contains(open, as.Schema) {
			return nil, nil, errors.New("a record that has no fields, or that holds its own type, cannot be stored in Parquet")
		}
		fields, open, t.projection.Onto = as.Schema.Fields, append(open, as.Schema), as.Schema
	case record.Choice:
		for i, option := range as.Choices {
			fields = append(fields, record.Field{Name: memberPrefix + strconv.Itoa(i), Type: option})
		}
	case record.Map:
		fields = append(fields, record.Field{Name: "key", Type: record.Of(record.String), Required: true})
		fallthrough
	case record.Array:
		fields, lists = append(fields, record.Field{Name: "element", Type: as.Element}), lists+1
	default:
		w.columns = append(w.columns, nil)
	}
	g := group{Group: parquet.Group{}}
	for _, field := range fields {
		part, node, err := w.plan(field.Type, !field.Required, lists, open)
		if err != nil {
			return nil, nil, record.FieldError(field.Name, err)
		}
		t.parts, g.fields, g.Group[field.Name] = append(t.parts, part), append(g.fields, namedNode{node, field.Name}), node
	}
	t.end = len(w.columns)
	var node parquet.Node = g
	switch {
	case as.Kind == record.Array:
		node = parquet.List(g.Group["element"])
	case as.Kind == record.Map:
		node = parquet.Map(g.Group["key"], g.Group["element"])
	case fields == nil:
		node = leaf(as)
	}
	if optional {
		node = parquet.Optional(node)
	}
	return t, node, nil
}

func unit(t *record.Type) time.Duration { return cmp.Or(t.Unit, time.Millisecond) }

func leaf(t *record.Type) parquet.Node {
	units := map[time.Duration]parquet.TimeUnit{
		time.Millisecond: parquet.Millisecond, time.Microsecond: parquet.Microsecond, time.Nanosecond: parquet.Nanosecond,
	}
	switch t.Kind {
	case record.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case record.Byte, record.Short, record.Int:
		return parquet.Leaf(parquet.Int32Type)
	case record.Long:
		return parquet.Leaf(parquet.Int64Type)
	case record.Float:
		return parquet.Leaf(parquet.FloatType)
	case record.Double:
		return parquet.Leaf(parquet.DoubleType)
	case record.Decimal:
		size := decimalSize(t)
		stored := map[int]parquet.Type{4: parquet.Int32Type, 8: parquet.Int64Type}[size]
		if stored == nil {
			stored = signed{parquet.FixedLenByteArrayType(size)}
		}
		return parquet.Decimal(t.Scale, t.Precision, stored)
	case record.Date:
		return parquet.Date()
	case record.Time:
		return parquet.TimeAdjusted(units[unit(t)], false)
	case record.Timestamp:
		return parquet.Timestamp(units[unit(t)])
	case record.Bytes:
		return parquet.Leaf(parquet.ByteArrayType)
	default:
		return parquet.String()
	}
}

// decimalSize returns how many bytes hold a decimal's digits and sign.
func decimalSize(t *record.Type) int {
	if t.Precision <= 9 {
		return 4
	}
	return max(8, int(math.Ceil((float64(t.Precision)*math.Log2(10)+1)/8)))
}

// A group keeps its fields in order, where the library's sorts them.
type group struct {
	parquet.Group
	fields []parquet.Field
}

func (g group) Fields() []parquet.Field { return g.fields }

type namedNode struct {
	parquet.Node
	name string
}

func (n namedNode) Name() string { return n.name }

// Value is for writing Go's structs, which records are not.
func (namedNode) Value(reflect.Value) reflect.Value { return reflect.Value{} }
