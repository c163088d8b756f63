package sql

import (
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

// anyScalar is the type of a result whose kind only the data shows.
var anyScalar = sync.OnceValue(func() *record.Type {
	var types []*record.Type
	for _, kind := range []record.Kind{record.Boolean, record.Long, record.Double, record.Decimal, record.String} {
		types = append(types, record.Of(kind))
	}
	return record.ChoiceOf(types...)
})

func kindNamed(name string) record.Kind {
	switch name {
	case "TINYINT":
		return record.Byte
	case "SMALLINT":
		return record.Short
	case "INT", "INTEGER":
		return record.Int
	case "BIGINT":
		return record.Long
	case "REAL":
		return record.Float
	case "FLOAT", "DOUBLE":
		return record.Double
	case "DECIMAL", "DEC", "NUMERIC":
		return record.Decimal
	case "CHAR", "CHARACTER", "VARCHAR", "CHAR VARYING", "CHARACTER VARYING":
		return record.String
	case "BINARY", "VARBINARY", "BINARY VARYING":
		return record.Bytes
	case "BOOLEAN", "DATE", "TIME", "TIMESTAMP", "UUID":
		kind, _ := record.KindNamed(name)
		return kind
	}
	panic(unsupported("CAST to %s", name))
}

func cast(c call) expr {
	typ := record.Of(kindNamed(c.Option))
	e := converted(c.args[0], typ)
	if e.required = false; len(c.args) == 1 {
		return e
	}
	size := integer(c.constant(1))
	switch typ.Kind {
	case record.String:
		padded := !strings.Contains(c.Option, "VAR")
		return e.mapped(typ, func(v value) value {
			text := characters(v.Text(), 0, size)
			if padded {
				text += strings.Repeat(" ", min(size, maxPadding)-min(utf8.RuneCountInString(text), maxPadding))
			}
			return record.StringValue(text)
		})
	case record.Decimal:
		scale := 0
		if len(c.args) > 2 {
			scale = integer(c.constant(2))
		}
		return e.mapped(record.DecimalOf(size, scale), func(v value) value {
			digits := rescaled(v, scale, towardZero)
			if len(strings.TrimLeft(digits.String(), "-0")) > size {
				panic(failure("%s does not fit DECIMAL(%d, %d)", v.Text(), size, scale))
			}
			return record.DecimalValue(digits, scale)
		})
	}
	return e
}

// maxPadding is the longest CHAR that Calcite has.
const maxPadding = 65536

// converted returns e as a scalar type.
func converted(e expr, typ *record.Type) expr {
	if e.kind() == typ.Kind {
		return e
	}
	if typ.Kind == record.Decimal && e.kind().IsInteger() {
		typ = record.DecimalOf(maxPrecision, 0)
	}
	return e.mapped(typ, func(v value) value { return convert(v, typ) })
}

func convert(v value, typ *record.Type) value {
	switch {
	case typ.Kind == record.String:
		return record.StringValue(textOf(v))
	case typ.Kind.IsTemporal():
		return toTemporal(v, typ.Kind)
	}
	result, err := record.Coerce(v, typ, nil)
	must(err)
	return result
}

// textOf is a value as CAST spells it.
func textOf(v value) string {
	switch v.Kind() {
	case record.Boolean:
		return strings.ToUpper(v.Text())
	case record.Timestamp:
		return v.Time().Format(time.DateTime + ".999999999")
	default:
		return v.Text()
	}
}

// toTemporal reads text in ISO 8601, with or without a time of day.
func toTemporal(v value, kind record.Kind) value {
	result, err := record.Coerce(v, record.Of(kind), nil)
	for _, other := range [...]record.Kind{record.Timestamp, record.Date} {
		if err == nil {
			break
		}
		if result, err = record.Coerce(v, record.Of(other), nil); err == nil {
			result, err = record.Coerce(result, record.Of(kind), nil)
		}
	}
	if err != nil || result.IsNull() {
		panic(failure("%s is not a %s in ISO 8601; set the reader's format for it", java.Excerpt(v.Text()), kind))
	}
	return result
}

// unify converts alternatives in place to one type where they have one, and
// returns a type that holds them all.
func unify(alternatives []expr) *record.Type {
	var typ *record.Type
	for _, e := range alternatives {
		switch x := e.kind(); {
		case x == record.Null && e.constant:
		case x == record.Null:
			typ = record.MergeTypes(typ, anyScalar())
		case typ == nil:
			typ = e.typ
		case x.IsNumber() && typ.Kind.IsNumber() && (!x.IsInteger() || !typ.Kind.IsInteger()) && x != typ.Kind:
			typ = arithmeticType('+', typ, e.typ)
		case x == record.Date && typ.Kind == record.Timestamp || x == record.Timestamp && typ.Kind == record.Date:
			typ = record.Of(record.Timestamp)
		case x.IsText() && typ.Kind < record.String || typ.Kind.IsText() && x < record.String:
			typ = record.Of(record.String)
		default:
			typ = record.MergeTypes(typ, e.typ)
		}
	}
	if typ != nil && typ.Kind <= record.String {
		for i, e := range alternatives {
			alternatives[i] = converted(e, typ)
		}
	}
	return typ
}
