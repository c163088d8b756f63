package avro

import (
	"math"
	"strconv"

	"golang.org/x/text/encoding/charmap"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/jsonpath"
	"millrace.dev/millrace/runtime/record"
)

// appendJSON reads one value and appends it as JSON. Dates and times are the
// numbers that they are stored as.
func (in *input) appendJSON(dst []byte, n *node) []byte {
	switch n.wire {
	case wireUnion:
		if i, ok := in.choice(len(n.parts)); ok {
			return in.appendJSON(dst, n.parts[i])
		}
	case wireBoolean:
		return strconv.AppendBool(dst, in.boolean())
	case wireInt, wireLong:
		return strconv.AppendInt(dst, in.integer(n), 10)
	case wireFloat, wireDouble:
		switch f := in.float(n); {
		case math.IsNaN(f) || math.IsInf(f, 0):
			return jsonpath.AppendString(dst, java.FormatDouble(f))
		case n.wire == wireFloat:
			return java.AppendFloat(dst, float32(f))
		default:
			return java.AppendDouble(dst, f)
		}
	case wireString:
		return jsonpath.AppendString(dst, record.View(in.bytes(n)))
	case wireBytes, wireFixed:
		return n.appendBytesJSON(dst, in.bytes(n))
	case wireEnum:
		if i, ok := in.choice(len(n.as.Symbols)); ok {
			return jsonpath.AppendString(dst, n.as.Symbols[i])
		}
	case wireArray:
		return append(in.appendItems(append(dst, '['), n), ']')
	case wireMap:
		return append(in.appendItems(append(dst, '{'), n), '}')
	case wireRecord:
		if in.enter(n) {
			dst = append(dst, '{')
			for i, part := range n.parts {
				dst = jsonpath.AppendString(separate(dst, i), n.as.Schema.Fields[i].Name)
				dst = in.appendJSON(append(dst, ": "...), part)
			}
			in.depth--
			return append(dst, '}')
		}
	}
	return append(dst, "null"...)
}

func (in *input) appendItems(dst []byte, n *node) []byte {
	i := 0
	for count := in.count(); count > 0; count = in.count() {
		for ; count > 0 && in.err == nil; count, i = count-1, i+1 {
			if dst = separate(dst, i); n.wire == wireMap {
				dst = append(jsonpath.AppendString(dst, record.View(in.bytes(n))), ": "...)
			}
			dst = in.appendJSON(dst, n.parts[0])
		}
	}
	return dst
}

func (n *node) appendBytesJSON(dst, data []byte) []byte {
	switch {
	case n.as.Kind == record.Decimal:
		return Decimal(data, n.as.Scale).AppendText(dst)
	case n.wire == wireBytes:
		text, _ := charmap.ISO8859_1.NewDecoder().Bytes(data) // every byte is a character
		return jsonpath.AppendString(dst, record.View(text))
	}
	dst = append(dst, '[')
	for i, b := range data {
		dst = strconv.AppendInt(separate(dst, i), int64(int8(b)), 10)
	}
	return append(dst, ']')
}

func separate(dst []byte, position int) []byte {
	if position > 0 {
		return append(dst, ", "...)
	}
	return dst
}
