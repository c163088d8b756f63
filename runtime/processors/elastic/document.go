package elastic

import (
	"errors"
	"slices"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/json"
)

var errNoObject = errors.New("it is not a JSON object")

func isObject(v record.Value) bool { return v.Kind() == record.Map || v.Kind() == record.Nested }

func isEmpty(v record.Value) bool {
	return v.IsNull() || v.Kind().IsText() && v.Text() == "" ||
		v.Kind() == record.Array && len(v.Elements()) == 0 || isObject(v) && len(v.Members()) == 0
}

func parseObject(text string) (record.Value, error) {
	v, err := json.ParseValue(text, nil, nil)
	if err == nil && !isObject(v) {
		err = errNoObject
	}
	return v, err
}

// pruned returns v without the members, at any depth, for which drop holds. The others that are missing become null.
func pruned(v record.Value, drop func(record.Value) bool) record.Value {
	switch {
	case isObject(v):
		members := v.Members()
		kept := make([]record.Entry, 0, len(members))
		for _, e := range members {
			if !drop(e.Value) {
				kept = append(kept, record.Entry{Key: e.Key, Value: pruned(e.Value, drop)})
			}
		}
		return record.MapValue(kept)
	case v.Kind() == record.Array:
		elements := slices.Clone(v.Elements())
		for i, element := range elements {
			elements[i] = pruned(element, drop)
		}
		return record.ArrayValue(elements)
	case v.IsMissing():
		return record.NullValue()
	}
	return v
}

// extract returns the value at a path, and the document with it or, unless keep, without it.
func extract(document record.Value, path []string, keep bool) (value, rest record.Value) {
	if len(path) == 0 || !isObject(document) {
		return record.NullValue(), document
	}
	members := slices.Clone(document.Members())
	i := slices.IndexFunc(members, func(e record.Entry) bool { return e.Key == path[0] })
	switch {
	case i < 0:
		return record.NullValue(), document
	case len(path) > 1:
		value, members[i].Value = extract(members[i].Value, path[1:], keep)
	case keep:
		value = members[i].Value
	default:
		value = members[i].Value
		members = slices.Delete(members, i, i+1)
	}
	return value, record.MapValue(members)
}

// stamped returns the document with an @timestamp, unless it has one.
func stamped(document, stamp record.Value) record.Value {
	if isEmpty(stamp) || !document.Member("@timestamp").IsNull() {
		return document
	}
	_, document = extract(document, []string{"@timestamp"}, false)
	return record.MapValue(append(slices.Clone(document.Members()), record.Entry{Key: "@timestamp", Value: stamp}))
}

// textOr returns v as text, or otherwise if it is empty.
func textOr(v record.Value, otherwise string) string {
	if isEmpty(v) {
		return otherwise
	}
	return string(v.AppendText(nil))
}
