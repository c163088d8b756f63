package records

import (
	"encoding/binary"
	"fmt"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

var (
	failure  = component.Relationship{Name: "failure", Description: "FlowFiles that could not be read or written, unchanged."}
	original = component.Relationship{Name: "original", Description: "The incoming FlowFiles that did not fail, with their content unchanged."}
)

// pathProperty describes the user's own properties, whose values are record paths.
func pathProperty(name, description string) *component.Property {
	return &component.Property{Name: name, Expressions: component.FlowFileAttributes, Validate: recordpath.Valid, Description: description}
}

func requirePaths(c *component.Config) {
	if len(c.Dynamic()) == 0 {
		c.Invalid("", "at least one property with a record path is required; add one")
	}
}

// A namedPath is the value of one [pathProperty].
type namedPath struct {
	name string
	*recordpath.Path
}

// pathsOf returns a function that gives the paths for a FlowFile, in the order of their names.
func pathsOf(c *component.Config) func(*component.FlowFile) ([]namedPath, error) {
	names := c.Dynamic()
	compilers := make([]func(*component.FlowFile) (*recordpath.Path, error), len(names))
	for i, name := range names {
		compilers[i] = component.PerFlowFile(c, name, recordpath.Compile)
	}
	return func(f *component.FlowFile) (paths []namedPath, err error) {
		paths = make([]namedPath, len(names))
		for i, compile := range compilers {
			paths[i].name = names[i]
			if paths[i].Path, err = compile(f); err != nil {
				return nil, err
			}
		}
		return paths, nil
	}
}

// A keyer tells records apart by what some paths select in them. It reuses its memory.
type keyer struct {
	paths  []namedPath
	fields []recordpath.Field
	buffer []byte
}

// key returns bytes that are the same just if the selected values are. With no
// paths, the whole record is selected.
func (k *keyer) key(r *record.Record) (_ []byte, err error) {
	if k.buffer = k.buffer[:0]; len(k.paths) == 0 {
		k.buffer = appendKey(k.buffer, record.NestedValue(r))
	}
	for _, path := range k.paths {
		if k.fields, err = path.Select(r, k.fields[:0]); err != nil {
			return nil, fmt.Errorf("property %q: %w", path.name, err)
		}
		for _, field := range k.fields {
			k.buffer = appendKey(k.buffer, field.Value)
		}
		k.buffer = append(k.buffer, ';')
	}
	return k.buffer, nil
}

func appendKey(key []byte, v record.Value) []byte {
	member := func(name string, v record.Value) {
		if !v.IsNull() {
			key = appendKey(appendKey(key, record.StringValue(name)), v)
		}
	}
	switch {
	case v.IsNull():
		return append(key, '0')
	case v.Kind().IsContainer():
		key = append(key, '(', byte(v.Kind()))
		for _, element := range v.Elements() {
			key = appendKey(key, element)
		}
		for _, entry := range v.Entries() {
			member(entry.Key, entry.Value)
		}
		if r := v.Record(); r != nil {
			for i := range r.Values() {
				member(r.Schema().Fields[i].Name, r.At(i))
			}
		}
		return append(key, ')')
	case v.Kind().IsText():
		return append(binary.AppendUvarint(append(key, 's'), uint64(len(v.Text()))), v.Text()...)
	case v.Kind() == record.Bytes:
		return append(binary.AppendUvarint(append(key, 'b'), uint64(len(v.Bytes()))), v.Bytes()...)
	case v.Kind().IsTemporal():
		return append(v.Time().UTC().AppendFormat(append(key, 't'), "2006-01-02 15:04:05.999999999"), 0)
	}
	return append(v.AppendText(append(key, 'n')), 0)
}
