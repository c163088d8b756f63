package parquet

import (
	"math/big"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"millrace.dev/millrace/runtime/avro"
	"millrace.dev/millrace/runtime/record"
)

// A source says how one field of a file is assembled from its columns.
type source struct {
	as       *record.Type
	optional bool
	// parts are a record's fields, a choice's options, an array's element, or a map's key and value.
	parts []*source
	// Its columns run from first to end.
	first, end int
	// It is there from the level definition on. A list has elements from the
	// level filled on, and its later elements have the level repetition.
	definition, filled, repetition int
	convert                        func(parquet.Value) record.Value
}

// field returns the source of a column, which is an array if that is repeated.
func (r *reader) field(c *parquet.Column) *source {
	s := r.single(c)
	if !c.Repeated() {
		return s
	}
	return listOf(c, c.MaxDefinitionLevel()-1, record.Array, s)
}

func listOf(repeated *parquet.Column, definition int, kind record.Kind, parts ...*source) *source {
	last := parts[len(parts)-1]
	return &source{
		as: &record.Type{Kind: kind, Element: last.as, NullElements: last.optional}, parts: parts, first: parts[0].first, end: last.end,
		definition: definition, filled: repeated.MaxDefinitionLevel(), repetition: repeated.MaxRepetitionLevel(),
	}
}

// single returns the source of one occurrence of a column.
func (r *reader) single(c *parquet.Column) *source {
	if list := r.list(c); list != nil {
		list.optional = c.Optional()
		return list
	}
	s := &source{optional: c.Optional(), definition: c.MaxDefinitionLevel(), first: len(r.columns)}
	if c.Leaf() {
		s.as, s.convert = r.conversion(c.Type())
		r.columns = append(r.columns, nil)
	} else {
		r.group(s, c)
	}
	s.end = len(r.columns)
	return s
}

func (r *reader) group(s *source, c *parquet.Column) {
	schema, choice := &record.Schema{Name: c.Name()}, &record.Type{Kind: record.Choice}
	for i, child := range c.Columns() {
		part := r.field(child)
		s.parts = append(s.parts, part)
		schema.Fields = append(schema.Fields, record.Field{Name: child.Name(), Type: part.as, Required: !part.optional})
		if part.optional && part.as.Kind != record.Choice && child.Name() == memberPrefix+strconv.Itoa(i) {
			choice.Choices = append(choice.Choices, part.as)
		}
	}
	if s.as = record.NestedOf(schema); c.Depth() > 0 && len(s.parts) > 1 && len(choice.Choices) == len(s.parts) {
		s.as = choice
	}
}

func logicalType(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

// list returns the source of a column that is a list or a map, or else nil.
func (r *reader) list(c *parquet.Column) *source {
	if len(c.Columns()) != 1 || !c.Columns()[0].Repeated() {
		return nil
	}
	repeated := c.Columns()[0]
	inner := repeated.Columns()
	_, isList := logicalType(c.Type()).(*format.ListType)
	_, isMap := logicalType(c.Type()).(*format.MapType)
	switch {
	case isMap && len(inner) == 2:
		return listOf(repeated, c.MaxDefinitionLevel(), record.Map, r.field(inner[0]), r.field(inner[1]))
	case !isList:
		return nil
	// In older files the repeated field is itself the element.
	case len(inner) != 1 || inner[0].Repeated() || repeated.Name() == "array" || repeated.Name() == c.Name()+"_tuple":
		return listOf(repeated, c.MaxDefinitionLevel(), record.Array, r.single(repeated))
	default:
		return listOf(repeated, c.MaxDefinitionLevel(), record.Array, r.field(inner[0]))
	}
}

func duration(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MicroSeconds:
		return time.Microsecond
	case *format.NanoSeconds:
		return time.Nanosecond
	default:
		return time.Millisecond
	}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func (r *reader) conversion(t parquet.Type) (*record.Type, func(parquet.Value) record.Value) {
	switch logical := logicalType(t).(type) {
	case *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
		return record.Of(record.String), func(v parquet.Value) record.Value { return record.StringValue(r.arena.Text(v.ByteArray())) }
	case *format.UUIDType:
		return record.Of(record.String), func(v parquet.Value) record.Value { return record.StringValue(uuid.UUID(v.ByteArray()).String()) }
	case *format.DateType:
		return record.Of(record.Date), func(v parquet.Value) record.Value { return record.DaysValue(integer(v)) }
	case *format.TimeType:
		as := &record.Type{Kind: record.Time, Unit: duration(logical.Unit)}
		return as, func(v parquet.Value) record.Value { return record.ClockValue(time.Duration(integer(v)) * as.Unit) }
	case *format.TimestampType:
		as := &record.Type{Kind: record.Timestamp, Unit: duration(logical.Unit)}
		return as, func(v parquet.Value) record.Value {
			return avro.Timestamp(v.Int64(), as.Unit, !logical.IsAdjustedToUTC)
		}
	case *format.DecimalType:
		const maxDigits = 10_000
		as := record.DecimalOf(int(logical.Precision), int(min(max(logical.Scale, 0), maxDigits)))
		return as, func(v parquet.Value) record.Value {
			if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
				return record.DecimalValue(big.NewInt(integer(v)), as.Scale)
			}
			return avro.Decimal(v.ByteArray(), as.Scale)
		}
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth == 64 {
			return record.Of(record.BigInt), func(v parquet.Value) record.Value { return record.BigIntValue(new(big.Int).SetUint64(v.Uint64())) }
		} else if !logical.IsSigned && logical.BitWidth == 32 {
			return record.Of(record.Long), func(v parquet.Value) record.Value { return record.LongValue(int64(v.Uint32())) }
		}
	}
	return r.plainConversion(t.Kind())
}

func (r *reader) plainConversion(kind parquet.Kind) (*record.Type, func(parquet.Value) record.Value) {
	switch kind {
	case parquet.Boolean:
		return record.Of(record.Boolean), func(v parquet.Value) record.Value { return record.BoolValue(v.Boolean()) }
	case parquet.Int32:
		return record.Of(record.Int), func(v parquet.Value) record.Value { return record.IntValue(v.Int32()) }
	case parquet.Int64:
		return record.Of(record.Long), func(v parquet.Value) record.Value { return record.LongValue(v.Int64()) }
	case parquet.Float:
		return record.Of(record.Float), func(v parquet.Value) record.Value { return record.FloatValue(v.Float()) }
	case parquet.Double:
		return record.Of(record.Double), func(v parquet.Value) record.Value { return record.DoubleValue(v.Double()) }
	case parquet.Int96:
		return &record.Type{Kind: record.Timestamp, Unit: time.Nanosecond}, oldTimestamp
	default:
		return record.Of(record.Bytes), func(v parquet.Value) record.Value { return record.BytesValue(v.Clone().ByteArray()) }
	}
}

// oldTimestamp reads what Spark and Impala write: nanoseconds, and a Julian day.
func oldTimestamp(v parquet.Value) record.Value {
	const unixDay, daySeconds = 2_440_588, 86_400
	words := v.Int96()
	return record.TimestampValue(time.Unix((int64(words[2])-unixDay)*daySeconds, int64(words[1])<<32|int64(words[0])))
}
