package mongodb

import (
	"fmt"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/json"
)

// extendedJSON writes a document as Java's driver does, with a space after each colon and comma.
func extendedJSON(document any) ([]byte, error) {
	compact, err := bson.MarshalExtJSON(document, false, false)
	out := make([]byte, 0, len(compact)+len(compact)/4)
	for i, inString := 0, false; i < len(compact); i++ {
		switch out = append(out, compact[i]); {
		case compact[i] == '\\':
			i++
			out = append(out, compact[i])
		case compact[i] == '"':
			inString = !inString
		case !inString && (compact[i] == ':' || compact[i] == ','):
			out = append(out, ' ')
		}
	}
	return out, err
}

// standardJSON writes a document with no trace of BSON's types, laid out as Jackson does.
func standardJSON(document bson.D, dates *java.DatePattern, pretty bool) (out []byte) {
	space := func(text string) {
		if pretty {
			out = append(out, text...)
		}
	}
	var write func(value any, depth int)
	write = func(value any, depth int) {
		switch v := value.(type) {
		case bson.D:
			out = append(out, '{')
			closing := " "
			for i, e := range v {
				if i > 0 {
					out = append(out, ',')
				}
				closing = "\n" + strings.Repeat("  ", depth)
				space(closing + "  ")
				out = json.AppendValue(out, record.StringValue(e.Key), nil)
				space(" ")
				out = append(out, ':')
				space(" ")
				write(e.Value, depth+1)
			}
			space(closing)
			out = append(out, '}')
		case bson.A:
			out = append(out, '[')
			for i, element := range v {
				if i > 0 {
					out = append(out, ',')
				}
				space(" ")
				write(element, depth)
			}
			space(" ")
			out = append(out, ']')
		default:
			out = json.AppendValue(out, scalar(value, dates), nil)
		}
	}
	write(document, 0)
	return out
}

func scalar(value any, dates *java.DatePattern) record.Value {
	switch v := value.(type) {
	case nil:
		return record.NullValue()
	case bool:
		return record.BoolValue(v)
	case int32:
		return record.IntValue(v)
	case int64:
		return record.LongValue(v)
	case float64:
		return record.DoubleValue(v)
	case bson.Decimal128:
		if number, ok := record.NumberValue(v.String()); ok {
			return number
		}
	case bson.ObjectID:
		return record.StringValue(v.Hex())
	case bson.DateTime:
		return record.StringValue(dates.Format(v.Time().UTC()))
	case bson.Binary:
		return record.BytesValue(v.Data)
	}
	return record.StringValue(fmt.Sprint(value))
}
