package avro

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/avro/container"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

// MediaType is NiFi's mime.type for Avro, in a file or bare.
const MediaType = "application/avro-binary"

// A FileWriter writes a container file. It is a [record.Writer].
type FileWriter struct {
	layout  *Layout
	blocks  *container.Writer
	encoded []byte
}

// NewFileWriter starts a file of records of a schema. The codec is one of null,
// deflate, snappy, zstandard, bzip2 and xz; "" is null.
func NewFileWriter(to io.Writer, schema *record.Schema, codec string) (*FileWriter, error) {
	layout, err := Parse(schema.AvroText())
	if err != nil {
		return nil, err
	}
	metadata := container.Metadata{container.SchemaKey: layout.text}
	if codec != "" {
		metadata[container.CodecKey] = codec
	}
	blocks, err := container.NewWriter(to, metadata)
	return &FileWriter{layout: layout, blocks: blocks}, err
}

// Write adds a record.
func (w *FileWriter) Write(r *record.Record) (err error) {
	if w.encoded, err = w.layout.Append(w.encoded[:0], r); err != nil {
		return err
	}
	return w.blocks.Append(w.encoded)
}

// Finish ends the file.
func (w *FileWriter) Finish() (record.Result, error) {
	return record.Result{MIMEType: MediaType}, w.blocks.Flush()
}

// Append appends the encoding of a record, whose fields it finds by name and coerces.
func (l *Layout) Append(dst []byte, r *record.Record) ([]byte, error) {
	return l.root.appendRecord(dst, r)
}

func (n *node) appendRecord(dst []byte, r *record.Record) (_ []byte, err error) {
	own, theirs := n.as.Schema.Fields, r.Schema().Fields
	for i, part := range n.parts {
		at := i
		if i >= len(theirs) || theirs[i].Name != own[i].Name {
			at = r.Schema().Find(&own[i])
		}
		var v record.Value
		if at >= 0 {
			v = r.At(at)
		}
		if v.IsMissing() || v.IsNull() && own[i].Required {
			v = own[i].Default
		}
		if dst, err = part.append(dst, v); err != nil {
			return nil, record.FieldError(own[i].Name, err)
		}
	}
	return dst, nil
}

func (n *node) append(dst []byte, v record.Value) (_ []byte, err error) {
	switch {
	case n.wire == wireUnion:
		return n.appendUnion(dst, v)
	case n.wire == wireNull && !v.IsNull():
		return nil, fmt.Errorf("%s is not null, which is all that the schema allows", java.Excerpt(v.Text()))
	case n.wire == wireNull:
		return dst, nil
	case v.Kind() != n.as.Kind:
		if v, err = record.Coerce(v, n.as, nil); err != nil {
			return nil, err
		}
	}
	if v.IsNull() {
		return nil, record.ErrRequired
	}
	switch n.wire {
	case wireBoolean:
		if v.Bool() {
			return append(dst, 1), nil
		}
		return append(dst, 0), nil
	case wireInt, wireLong:
		number, err := n.integerOf(v)
		return binary.AppendVarint(dst, number), err
	case wireFloat:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Float64()))), nil
	case wireDouble:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Float64())), nil
	case wireString:
		return appendSized(dst, v.Text()), nil
	case wireBytes, wireFixed:
		return n.appendBytes(dst, v)
	case wireEnum:
		i := slices.Index(n.as.Symbols, v.Text())
		if i < 0 {
			return nil, fmt.Errorf("%s is not one of %q", java.Excerpt(v.Text()), n.as.Symbols)
		}
		return binary.AppendVarint(dst, int64(i)), nil
	case wireRecord:
		return n.appendRecord(dst, v.Record())
	default:
		return n.appendItems(dst, v)
	}
}

func (n *node) appendUnion(dst []byte, v record.Value) ([]byte, error) {
	var chosen *record.Type
	switch choices := n.as.Choices; {
	case len(choices) == 1 && choices[0].Kind.IsTemporal():
		// Blank text becomes a null.
		if coerced, err := record.Coerce(v, choices[0], nil); err == nil {
			v = coerced
		}
		fallthrough
	case len(choices) == 1:
		chosen = choices[0]
	case !v.IsNull():
		if chosen = record.Choose(v, n.as, nil); chosen == nil {
			return nil, fmt.Errorf("%s is not of type %s", java.Excerpt(v.Text()), n.as)
		}
	}
	for i, branch := range n.parts {
		if v.IsNull() && branch.wire == wireNull || !v.IsNull() && branch.as == chosen {
			return branch.append(binary.AppendVarint(dst, int64(i)), v)
		}
	}
	return nil, record.ErrRequired
}

func (n *node) appendItems(dst []byte, v record.Value) (_ []byte, err error) {
	if count := len(v.Elements()) + len(v.Entries()); count > 0 {
		dst = binary.AppendVarint(dst, int64(count))
	}
	for i, element := range v.Elements() {
		if dst, err = n.parts[0].append(dst, element); err != nil {
			return nil, fmt.Errorf("element %d: %w", i, err)
		}
	}
	for _, entry := range v.Entries() {
		if dst, err = n.parts[0].append(appendSized(dst, entry.Key), entry.Value); err != nil {
			return nil, record.FieldError(entry.Key, err)
		}
	}
	return append(dst, 0), nil
}

func (n *node) integerOf(v record.Value) (int64, error) {
	switch n.as.Kind {
	case record.Date:
		return v.Days(), nil
	case record.Time:
		return int64(v.Clock() / n.as.Unit), nil
	case record.Timestamp:
		return TimestampCount(v, n.as.Unit, n.wallClock)
	default:
		return v.Int64(), nil
	}
}

func (n *node) appendBytes(dst []byte, v record.Value) (_ []byte, err error) {
	data := v.Bytes()
	switch n.as.Kind {
	case record.Decimal:
		data, err = DecimalBytes(v, n.as, n.size)
	case record.UUID:
		var id uuid.UUID
		id, err = uuid.ParseBytes(data)
		data = id[:]
	}
	switch {
	case err != nil:
		return nil, err
	case n.wire == wireBytes:
		return appendSized(dst, record.View(data)), nil
	case len(data) != n.size:
		return nil, fmt.Errorf("it has %d bytes, and the schema requires %d", len(data), n.size)
	}
	return append(dst, data...), nil
}

func appendSized(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

// CodecNamed returns the codec that a value of NiFi's Compression Format stands for.
func CodecNamed(format string) string {
	return map[string]string{"NONE": "null", "BZIP2": "bzip2", "DEFLATE": "deflate", "SNAPPY": "snappy", "LZO": "xz", "ZSTANDARD": "zstandard"}[format]
}
