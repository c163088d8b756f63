package recordpath

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/json"
)

func conversionFunctions() map[string]function {
	return map[string]function{
		"toNumber": mapping(1, 1, takeNulls, toNumber),
		"toDate":   temporal(toDate),
		"format":   temporal(format),
		"toString": mapping(2, 2, skipNulls, toString),
		"toBytes":  mapping(2, 2, skipNulls, toBytes),
		"base64Encode": recode("base64Encode", func(s string) ([]byte, error) {
			return base64.StdEncoding.AppendEncode(nil, []byte(s)), nil
		}),
		"base64Decode": recode("base64Decode", func(s string) ([]byte, error) {
			return base64.RawStdEncoding.DecodeString(strings.TrimRight(s, "="))
		}),
		"hash":  prepared(2, 2, skipNulls, hash),
		"uuid5": mapping(1, 2, takeNulls, uuid5),
		"escapeJson": mapping(1, 1, skipNulls, func(f *Field, _ parameters) (record.Value, error) {
			return record.StringValue(record.View(json.AppendValue(nil, f.Value, nil))), nil
		}),
		"unescapeJson": mapping(1, 3, skipNulls, unescapeJSON),
	}
}

// temporal prepares a function of a pattern and a zone. As in NiFi, it leaves
// the value alone if the pattern is not one.
func temporal(apply func(record.Value, *java.DatePattern, *time.Location) record.Value) function {
	return prepared(2, 3, skipNulls, func([]operand) (mapper, error) {
		compile := remembered(func(text string) (*java.DatePattern, error) { return java.CompileDatePattern(text, java.StrictDates) })
		findZone := remembered(timeZone)
		return func(f *Field, p parameters) (record.Value, error) {
			zone, err := findZone(text(p[1]))
			if pattern, invalid := compile(text(p[0])); invalid == nil && err == nil && text(p[0]) != "" {
				return apply(f.Value, pattern, zone), nil
			}
			return f.Value, err
		}, nil
	})
}

// timeZone is TimeZone.getTimeZone, except that an unknown name is an error rather than GMT.
func timeZone(id string) (*time.Location, error) {
	if id == "" {
		return time.Local, nil
	}
	if len(id) > 5 && strings.HasPrefix(id, "GMT") && id[5] == ':' {
		id = id[:4] + "0" + id[4:]
	}
	return java.Zone(cmp.Or(map[string]string{
		"PST": "America/Los_Angeles", "CST": "America/Chicago", "EST": "-05:00", "MST": "-07:00", "HST": "-10:00",
		"AST": "America/Anchorage", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "CTT": "Asia/Shanghai", "ECT": "Europe/Paris", //nolint:misspell // Java's name.
		"AET": "Australia/Sydney", "BET": "America/Sao_Paulo", "NST": "Pacific/Auckland", "BST": "Asia/Dhaka",
	}[id], id))
}

// toDate reads the clock in zone. As in NiFi, an offset in the text has no effect.
func toDate(v record.Value, pattern *java.DatePattern, zone *time.Location) record.Value {
	if v.Kind().IsText() {
		if parsed, err := pattern.ParseFields(v.Text()); err == nil && parsed.HasDate {
			return record.TimestampValue(java.AtZone(parsed.Wall, zone))
		}
	}
	return v
}

func format(v record.Value, pattern *java.DatePattern, zone *time.Location) record.Value {
	switch {
	case v.Kind().IsTemporal():
		return record.StringValue(pattern.Format(v.Time().In(zone)))
	case v.Kind().IsNumber():
		return record.StringValue(pattern.Format(time.UnixMilli(v.Int64()).In(zone)))
	default:
		return v
	}
}

func toString(f *Field, p parameters) (record.Value, error) {
	charset, err := java.Charset(cmp.Or(text(p[0]), "UTF-8"))
	if kind := f.Value.Kind(); err != nil || kind != record.Bytes && kind != record.Array {
		return record.StringValue(f.Value.Text()), err
	}
	data, err := record.Coerce(f.Value, record.Of(record.Bytes), nil)
	if err != nil {
		return data, err
	}
	decoded, err := charset.NewDecoder().String(data.Text())
	return record.StringValue(decoded), err
}

func toBytes(f *Field, p parameters) (record.Value, error) {
	if !f.Value.Kind().IsText() {
		return f.Value, wrongKind("toBytes", f)
	}
	charset, err := java.Charset(cmp.Or(text(p[0]), "UTF-8"))
	if err != nil {
		return f.Value, err
	}
	data, err := charset.NewEncoder().Bytes(f.Value.Bytes())
	return record.BytesValue(data), err
}

func wrongKind(function string, f *Field) error {
	return fmt.Errorf("%s needs text, and %q is of kind %s", function, f.Name, f.Value.Kind())
}

// recode turns text into text, and bytes into bytes.
func recode(name string, change func(string) ([]byte, error)) function {
	return mapping(1, 1, skipNulls, func(f *Field, _ parameters) (record.Value, error) {
		if !f.Value.Kind().IsText() && f.Value.Kind() != record.Bytes {
			return f.Value, wrongKind(name, f)
		}
		data, err := change(f.Value.Text())
		if f.Value.Kind() == record.Bytes {
			return record.BytesValue(data), err
		}
		return record.StringValue(strings.ToValidUTF8(record.View(data), "\ufffd")), err
	})
}

func hash([]operand) (mapper, error) {
	find := remembered(java.Digest)
	return func(f *Field, p parameters) (record.Value, error) {
		algorithm, err := find(text(p[0]))
		if err != nil {
			return f.Value, err
		}
		h := algorithm.New()
		h.Write(f.Value.Bytes())
		return record.StringValue(hex.EncodeToString(h.Sum(nil))), nil
	}, nil
}

func uuid5(f *Field, p parameters) (_ record.Value, err error) {
	var namespace uuid.UUID
	if p[0].Kind().IsText() && !f.Value.IsNull() {
		if namespace, err = uuid.Parse(p[0].Text()); err != nil {
			return f.Value, fmt.Errorf("uuid5: the namespace %s is not a UUID", java.Excerpt(p[0].Text()))
		}
	}
	return record.StringValue(uuid.NewSHA1(namespace, f.Value.Bytes()).String()), nil
}

func unescapeJSON(f *Field, p parameters) (record.Value, error) {
	if !f.Value.Kind().IsText() {
		return f.Value, wrongKind("unescapeJson", f)
	}
	var t *record.Type
	if f.Type != nil && f.Type.Kind.IsContainer() {
		t = f.Type
	}
	v, err := json.ParseValue(f.Value.Text(), t, nil)
	if err != nil {
		return v, fmt.Errorf("unescapeJson: %w", err)
	}
	if strings.EqualFold(text(p[0]), "true") {
		v = mapsToRecords(v, strings.EqualFold(text(p[1]), "true"))
	}
	return v, nil
}

// mapsToRecords turns a map, or those in an array, into records, and if deep those within them too.
func mapsToRecords(v record.Value, deep bool) record.Value {
	if v.Kind() == record.Array {
		elements := make([]record.Value, len(v.Elements()))
		for i, element := range v.Elements() {
			elements[i] = mapsToRecords(element, deep)
		}
		return record.ArrayValue(elements)
	}
	if v.Kind() != record.Map {
		return v
	}
	entries := v.Members()
	for i := 0; deep && i < len(entries); i++ {
		entries[i].Value = mapsToRecords(entries[i].Value, deep)
	}
	return record.NestedValue(recordOf(entries))
}
