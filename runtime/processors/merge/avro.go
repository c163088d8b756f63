package merge

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"reflect"

	"millrace.dev/millrace/runtime/avro/container"
	"millrace.dev/millrace/runtime/component"
)

// avroMerger joins Avro container files. It copies their blocks as they are,
// so it needs neither their codec nor any understanding of their records.
type avroMerger struct {
	metadataStrategy string
	log              *slog.Logger
}

func (m avroMerger) write(w io.Writer, files []*component.FlowFile) (omitted []*component.FlowFile, err error) {
	var first container.Metadata
	var firstDifference string
	var out *container.Writer
	source := bufio.NewReader(nil)
	for _, f := range files {
		source.Reset(f.Content.Reader())
		in, err := container.NewReader(source)
		if err != nil {
			return nil, notAvro(f, err)
		}
		if first == nil {
			first = in.Metadata
			if out, err = container.NewWriter(w, m.kept(first)); err != nil {
				return nil, err
			}
		}
		if difference := m.difference(first, in.Metadata); difference != "" {
			omitted, firstDifference = append(omitted, f), cmp.Or(firstDifference, difference)
			continue
		}
		for count, block, err := in.NextStored(); !errors.Is(err, io.EOF); count, block, err = in.NextStored() {
			if err != nil {
				return nil, notAvro(f, err)
			}
			if err := out.WriteStored(count, block); err != nil {
				return nil, err
			}
		}
	}
	if len(omitted) > 0 {
		m.log.Error("Avro files go to failure because they differ from the first of their bin",
			"flowFiles", len(omitted), "uuid", omitted[0].ID, "difference", firstDifference)
	}
	return omitted, nil
}

func notAvro(f *component.FlowFile, err error) error {
	return fmt.Errorf("FlowFile %s is not a whole Avro file: %w", f.ID, err)
}

// kept returns the metadata of the merged file.
func (m avroMerger) kept(metadata container.Metadata) container.Metadata {
	metadata = maps.Clone(metadata)
	maps.DeleteFunc(metadata, func(key, _ string) bool { return m.metadataStrategy == noMetadata && !container.Reserved(key) })
	return metadata
}

// difference returns the key of the metadata that keeps a file out, or "".
func (m avroMerger) difference(first, other container.Metadata) string {
	if a, b := first[container.SchemaKey], other[container.SchemaKey]; a != b && !sameSchema(a, b) {
		return container.SchemaKey
	}
	if first.Codec() != other.Codec() {
		return container.CodecKey
	}
	for key, value := range other {
		kept, known := first[key]
		if !container.Reserved(key) && kept != value && (m.metadataStrategy == sameMetadata || m.metadataStrategy == commonMetadata && known) {
			return key
		}
	}
	return ""
}

// sameSchema compares schemas whatever their layout and documentation.
func sameSchema(a, b string) bool {
	var left, right any
	return json.Unmarshal([]byte(a), &left) == nil && json.Unmarshal([]byte(b), &right) == nil &&
		reflect.DeepEqual(essence(left), essence(right))
}

func essence(schema any) any {
	switch schema := schema.(type) {
	case []any:
		for i := range schema {
			schema[i] = essence(schema[i])
		}
	case map[string]any:
		delete(schema, "doc")
		delete(schema, "aliases")
		for _, key := range []string{"type", "fields", "items", "values"} {
			if inner, ok := schema[key]; ok {
				schema[key] = essence(inner)
			}
		}
		if inner, ok := schema["type"]; ok && len(schema) == 1 {
			return inner
		}
	}
	return schema
}
