package packaging

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

const (
	signature = "NiFiFF3"
	// longLength in a length's two bytes says that four more hold the length.
	longLength = math.MaxUint16
	// fieldOverhead is charged for each string read, so that empty ones count too.
	fieldOverhead = 32
)

func writeStream(w io.Writer, f *component.FlowFile, v Format) error {
	var header, fields []byte
	count := 0
	for key, value := range f.All() {
		fields = append(appendLength(fields, len(key)), key...)
		fields = append(appendLength(fields, len(value)), value...)
		count++
	}
	if v == V3 {
		header = append(header, signature...)
	}
	header = append(appendLength(header, count), fields...)
	if _, err := w.Write(binary.BigEndian.AppendUint64(header, uint64(f.Content.Size()))); err != nil {
		return err
	}
	_, err := f.Content.WriteTo(w)
	return err
}

func appendLength(b []byte, n int) []byte {
	b = binary.BigEndian.AppendUint16(b, uint16(min(n, longLength)))
	if n >= longLength {
		b = binary.BigEndian.AppendUint32(b, uint32(n))
	}
	return b
}

func (r *Reader) readStreamHeader() (map[string]string, error) {
	d := decoder{source: r.source, room: MaxAttributeBytes}
	if r.format == V3 && d.text(int64(len(signature))) != signature && d.err == nil {
		return nil, fmt.Errorf("%w: it does not start with %s, as version 3 does", ErrMalformed, signature)
	}
	attributes := map[string]string{}
	for count := d.length(); count > 0 && d.err == nil; count-- {
		key := d.text(d.length())
		attributes[key] = d.text(d.length())
	}
	size := d.number(8)
	switch {
	case d.err != nil:
		return nil, d.err
	case len(attributes) == 0:
		return nil, fmt.Errorf("%w: it has no attributes", ErrMalformed)
	case size < 0:
		return nil, fmt.Errorf("%w: its content has a negative size", ErrMalformed)
	}
	r.content = io.LimitedReader{R: r.source, N: size}
	return attributes, nil
}

// decoder reads a header's fields. After an error, every field is zero.
type decoder struct {
	source  io.Reader
	room    int64
	scratch [512]byte
	err     error
}

func (d *decoder) number(size int) int64 {
	b := d.scratch[:8]
	clear(b)
	if d.err == nil {
		_, d.err = io.ReadFull(d.source, b[8-size:])
	}
	return int64(binary.BigEndian.Uint64(b))
}

func (d *decoder) length() int64 {
	if n := d.number(2); n != longLength {
		return n
	}
	return d.number(4)
}

// text grows its result as bytes arrive, so a false length costs no memory.
func (d *decoder) text(size int64) string {
	if d.room -= size + fieldOverhead; d.room < 0 && d.err == nil {
		d.err = errTooLarge
	}
	var text strings.Builder
	for size > 0 && d.err == nil {
		var n int
		n, d.err = io.ReadFull(d.source, d.scratch[:min(size, int64(len(d.scratch)))])
		text.Write(d.scratch[:n])
		size -= int64(n)
	}
	return text.String()
}
