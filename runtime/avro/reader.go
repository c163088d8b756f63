package avro

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/avro/container"
	"millrace.dev/millrace/runtime/record"
)

// A Reader streams records, from a container file or from their bare encodings.
// It is a [record.Reader] that can also give a record as bytes or as JSON.
type Reader struct {
	// Metadata is that of a container file.
	Metadata container.Metadata

	layout *Layout
	blocks *container.Reader
	bare   io.Reader
	ended  bool
	// rest holds the records still to be read: left of them, in a file's block.
	rest         []byte
	left, number int64
	in           input
	arena        record.Arena
	scratch      []byte
}

// NewFileReader reads a container file.
func NewFileReader(source io.Reader) (*Reader, error) {
	blocks, err := container.NewReader(source)
	if err != nil {
		return nil, notWhole(err)
	}
	layout, err := Parse(blocks.Metadata[container.SchemaKey])
	if err != nil {
		return nil, err
	}
	return &Reader{Metadata: blocks.Metadata, layout: layout, blocks: blocks}, nil
}

// NewBareReader reads records that follow one another with nothing around them.
func NewBareReader(source io.Reader, layout *Layout) *Reader {
	return &Reader{layout: layout, bare: source}
}

func notWhole(err error) error { return fmt.Errorf("the content is not a whole Avro file: %w", err) }

// Schema describes the records.
func (r *Reader) Schema() *record.Schema { return r.layout.Schema }

// Close does nothing.
func (r *Reader) Close() {}

// Read returns the next record, or [io.EOF].
func (r *Reader) Read() (result *record.Record, err error) {
	_, err = r.next(func() {
		r.arena.Reset()
		result = r.value(r.layout.root).Record()
	})
	return result, err
}

// ReadEncoded returns the bytes of the next record, which never change.
func (r *Reader) ReadEncoded() ([]byte, error) {
	return r.next(func() { r.scratch = r.in.appendJSON(r.scratch[:0], r.layout.root) })
}

// ReadJSON returns the next record as Avro's own library prints it, but for a
// decimal, which is a number. The result lasts until the next call.
func (r *Reader) ReadJSON() ([]byte, error) {
	root := r.layout.root
	if r.layout.wrapped {
		root = root.parts[0]
	}
	_, err := r.next(func() { r.scratch = r.in.appendJSON(r.scratch[:0], root) })
	return r.scratch, err
}

// next has decode take one record from r.in, and returns its bytes.
func (r *Reader) next(decode func()) ([]byte, error) {
	for r.blocks != nil && r.left == 0 {
		if err := r.nextBlock(); err != nil {
			return nil, err
		}
	}
	r.left, r.number = r.left-1, r.number+1
	for more := r.bare != nil && len(r.rest) == 0; ; more = true {
		if more {
			if err := r.extend(); err != nil {
				return nil, err
			}
		}
		r.in = input{data: r.rest, items: 2*len(r.rest) + maxEmpty}
		decode()
		used := len(r.rest) - len(r.in.data)
		switch {
		case r.in.err == nil && used == 0 && r.bare != nil:
			r.in.err = errors.New("the schema has no data, and the content does")
		case r.in.err == nil:
			encoded := r.rest[:used:used]
			r.rest = r.rest[used:]
			return encoded, nil
		case r.bare != nil && !r.ended && errors.Is(r.in.err, errShort):
			continue
		}
		return nil, fmt.Errorf("record %d does not fit its Avro schema: %w", r.number, r.in.err)
	}
}

func (r *Reader) nextBlock() error {
	if len(r.rest) > 0 {
		return notWhole(errors.New("a block holds more than its records"))
	}
	count, block, err := r.blocks.Next()
	switch {
	case errors.Is(err, io.EOF):
		return err
	case err != nil:
		return notWhole(err)
	case count > int64(len(block)+maxEmpty):
		return notWhole(errors.New("a block claims more records than it holds"))
	}
	r.left, r.rest = count, bytes.Clone(block)
	return nil
}

// extend reads more bare data, into new memory since the old is still viewed.
func (r *Reader) extend() error {
	if len(r.rest) > container.MaxBlock {
		return fmt.Errorf("record %d does not fit its Avro schema, or is larger than %d MB", r.number, container.MaxBlock>>20)
	}
	if !r.ended {
		grown := make([]byte, 2*len(r.rest)+int(min(r.number<<10, 64<<10)))
		kept := copy(grown, r.rest)
		n, err := io.ReadFull(r.bare, grown[kept:])
		r.rest, r.ended = grown[:kept+n], errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !r.ended {
			return err
		}
	}
	if len(r.rest) == 0 {
		return io.EOF
	}
	return nil
}

func (r *Reader) value(n *node) record.Value {
	in := &r.in
	switch n.wire {
	case wireUnion:
		if i, ok := in.choice(len(n.parts)); ok {
			return r.value(n.parts[i])
		}
	case wireBoolean:
		return record.BoolValue(in.boolean())
	case wireInt, wireLong:
		return n.integerValue(in.integer(n))
	case wireFloat:
		return record.FloatValue(float32(in.float(n)))
	case wireDouble:
		return record.DoubleValue(in.float(n))
	case wireString:
		return record.StringValue(record.View(in.bytes(n)))
	case wireBytes, wireFixed:
		return n.bytesValue(in.bytes(n))
	case wireEnum:
		if i, ok := in.choice(len(n.as.Symbols)); ok {
			return record.StringValue(n.as.Symbols[i])
		}
	case wireArray:
		return record.ArrayValue(items(in, r.arena.Values, func() record.Value { return r.value(n.parts[0]) }))
	case wireMap:
		return record.MapValue(items(in, r.arena.Entries, func() record.Entry {
			return record.Entry{Key: record.View(in.bytes(n)), Value: r.value(n.parts[0])}
		}))
	case wireRecord:
		if in.enter(n) {
			nested, values := r.arena.Record(n.as.Schema)
			for i, part := range n.parts {
				values[i] = r.value(part)
			}
			in.depth--
			return record.NestedValue(nested)
		}
	}
	return record.NullValue()
}

// items reads the runs of an array or a map. Most have one.
func items[T any](in *input, allocate func(int) []T, read func() T) (all []T) {
	for count := in.count(); count > 0; count = in.count() {
		if all == nil {
			all = allocate(min(count, len(in.data)))[:0]
		}
		for ; count > 0 && in.err == nil; count-- {
			all = append(all, read())
		}
	}
	return all
}

func (n *node) integerValue(number int64) record.Value {
	switch n.as.Kind {
	case record.Date:
		return record.DaysValue(number)
	case record.Time:
		return record.ClockValue(n.as.Unit * time.Duration(number))
	case record.Timestamp:
		return Timestamp(number, n.as.Unit, n.wallClock)
	default:
		return record.IntegerValue(n.as.Kind, number)
	}
}

func (n *node) bytesValue(data []byte) record.Value {
	switch {
	case n.as.Kind == record.Decimal:
		return Decimal(data, n.as.Scale)
	case n.as.Kind == record.UUID && data != nil:
		return record.StringValue(uuid.UUID(data).String())
	default:
		return record.BytesValue(data)
	}
}
