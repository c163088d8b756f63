package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
	jsonrecords "millrace.dev/millrace/runtime/services/json"
)

// evalPath returns the values that the question's RecordPath selects, as JSON.
func (q evalQuestion) evalPath() ([]json.RawMessage, error) {
	path, err := recordpath.Compile(*q.Path)
	if err != nil {
		return nil, evalFailure{err, "compile"}
	}
	subject, err := jsonrecords.ParseValue(string(q.Record), nil, nil)
	if err != nil || subject.Kind() != record.Map {
		return nil, errors.Join(errors.New("the record must be a JSON object"), err)
	}
	fields, err := path.Select(withRecords(subject, "").Record(), nil)
	if err != nil {
		return nil, evalFailure{err, "eval"}
	}
	results := make([]json.RawMessage, len(fields))
	for i, field := range fields {
		results[i] = jsonrecords.AppendValue(nil, field.Value, nil)
	}
	return results, nil
}

// withRecords turns objects into records, unless they stand under a name that ends in Map.
func withRecords(v record.Value, name string) record.Value {
	switch v.Kind() {
	case record.Array:
		elements := make([]record.Value, len(v.Elements()))
		for i, element := range v.Elements() {
			elements[i] = withRecords(element, "")
		}
		return record.ArrayValue(elements)
	case record.Map:
		r, entries := record.New(record.NewSchema()), v.Members()
		for i, entry := range entries {
			entries[i].Value = withRecords(entry.Value, entry.Key)
			r.Set(entry.Key, entries[i].Value)
		}
		if strings.HasSuffix(name, "Map") {
			return record.MapValue(entries)
		}
		return record.NestedValue(r)
	default:
		return v
	}
}

func evalOnePath(out io.Writer, q evalQuestion) error {
	results, err := q.evalPath()
	for i := 0; i < len(results) && err == nil; i++ {
		_, err = fmt.Fprintf(out, "%s\n", results[i])
	}
	return err
}
