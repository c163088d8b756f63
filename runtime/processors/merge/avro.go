package merge

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

const (
	avroMagic  = "Obj\x01"
	schemaKey  = "avro.schema"
	codecKey   = "avro.codec"
	markerSize = 16
	// maxAvroHeader is far above any real schema.
	maxAvroHeader = 16 << 20
)

// avroMerger joins Avro container files. It copies their blocks as they are,
// so it needs neither their codec nor any understanding of their records.
type avroMerger struct {
	metadataStrategy string
	log              *slog.Logger
}

func (m avroMerger) write(w io.Writer, files []*component.FlowFile) (omitted []*component.FlowFile, err error) {
	var first map[string]string
	var firstDifference string
	marker := component.NewID()
	source := bufio.NewReader(nil)
	for _, f := range files {
		source.Reset(f.Content.Reader())
		in := avroReader{source: source}
		metadata := in.header()
		if in.err == nil && first == nil {
			first = metadata
			if _, err := w.Write(append(m.header(first), marker[:]...)); err != nil {
				return nil, err
			}
		}
		if difference := m.difference(first, metadata); difference != "" && in.err == nil {
			omitted, firstDifference = append(omitted, f), cmp.Or(firstDifference, difference)
			continue
		}
		if in.copyBlocks(w, marker[:]); errors.Is(in.err, io.EOF) || errors.Is(in.err, io.ErrUnexpectedEOF) {
			in.err = errors.New("it ends too soon")
		}
		if in.err != nil {
			return nil, fmt.Errorf("FlowFile %s is not a whole Avro file: %w", f.ID, in.err)
		}
	}
	if len(omitted) > 0 {
		m.log.Error("Avro files go to failure because they differ from the first of their bin",
			"flowFiles", len(omitted), "uuid", omitted[0].ID, "difference", firstDifference)
	}
	return omitted, nil
}

func reserved(key string) bool { return strings.HasPrefix(key, "avro.") }

// header returns the start of the merged file, up to its marker.
func (m avroMerger) header(metadata map[string]string) []byte {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(metadata)), func(key string) bool {
		return m.metadataStrategy == noMetadata && !reserved(key)
	})
	header := binary.AppendVarint([]byte(avroMagic), int64(len(keys)))
	for _, key := range keys {
		for _, text := range []string{key, metadata[key]} {
			header = append(binary.AppendVarint(header, int64(len(text))), text...)
		}
	}
	return append(header, 0)
}

// difference returns the key of the metadata that keeps a file out, or "".
func (m avroMerger) difference(first, other map[string]string) string {
	if a, b := first[schemaKey], other[schemaKey]; a != b && !sameSchema(a, b) {
		return schemaKey
	}
	if cmp.Or(first[codecKey], "null") != cmp.Or(other[codecKey], "null") {
		return codecKey
	}
	for key, value := range other {
		kept, known := first[key]
		if !reserved(key) && kept != value && (m.metadataStrategy == sameMetadata || m.metadataStrategy == commonMetadata && known) {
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

// avroReader reads a container file. After an error, everything is zero.
type avroReader struct {
	source *bufio.Reader
	marker string
	loaded int64
	err    error
}

func (r *avroReader) fail(reason string) {
	if r.err == nil {
		r.err = errors.New(reason)
	}
}

func (r *avroReader) long() (n int64) {
	if r.err == nil {
		n, r.err = binary.ReadVarint(r.source)
	}
	return n
}

func (r *avroReader) text(size int64) string {
	if size < 0 || size > maxAvroHeader-r.loaded {
		r.fail(fmt.Sprintf("its header is damaged, or larger than %d MB", maxAvroHeader>>20))
	}
	if r.err != nil {
		return ""
	}
	r.loaded += size + 32 // a map entry's cost, so that empty strings count too
	data := make([]byte, size)
	_, r.err = io.ReadFull(r.source, data)
	return string(data)
}

func (r *avroReader) header() map[string]string {
	if r.text(int64(len(avroMagic))) != avroMagic {
		r.fail("it does not start as one")
	}
	metadata := map[string]string{}
	for count := r.long(); count != 0 && r.err == nil; count = r.long() {
		if count < 0 {
			count = -count
			r.long() // the size of these entries
		}
		for ; count > 0 && r.err == nil; count-- {
			key := r.text(r.long())
			metadata[key] = r.text(r.long())
		}
	}
	if r.marker = r.text(markerSize); metadata[schemaKey] == "" {
		r.fail("it has no schema")
	}
	return metadata
}

// copyBlocks copies the rest of the file, with marker in place of its own.
func (r *avroReader) copyBlocks(w io.Writer, marker []byte) {
	copyData := func(size int64) {
		for size > 0 && r.err == nil {
			var data []byte
			if data, r.err = r.source.Peek(int(min(size, int64(r.source.Size())))); r.err == nil {
				_, r.err = w.Write(data)
				_, _ = r.source.Discard(len(data))
				size -= int64(len(data))
			}
		}
	}
	for r.err == nil {
		if _, err := r.source.Peek(1); errors.Is(err, io.EOF) {
			return
		}
		count, size := r.long(), r.long()
		if count < 0 || size < 0 {
			r.fail("a block has a negative size")
		}
		if r.err == nil {
			_, r.err = w.Write(binary.AppendVarint(binary.AppendVarint(nil, count), size))
		}
		copyData(size)
		if r.loaded = 0; r.text(markerSize) != r.marker {
			r.fail("a block does not end with the file's marker")
		}
		if r.err == nil {
			_, r.err = w.Write(marker)
		}
	}
}
