package parquet

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/parquet-go/parquet-go"

	"millrace.dev/millrace/runtime/avro"
	"millrace.dev/millrace/runtime/record"
)

// batchBytes is about how much is shredded before the library is given it.
const batchBytes = 128 << 10

type writer struct {
	file       *parquet.GenericWriter[any]
	root       *target
	attributes map[string]string
	// columns holds the current batch, which takes about batched bytes.
	columns [][]parquet.Value
	batched int
	// groupStart is the size of the file before the current row group.
	groupSize, groupStart int64
}

func (w *writer) Write(r *record.Record) error {
	if err := w.shred(w.root, record.NestedValue(r), 0, 0); err != nil || w.batched < batchBytes {
		return err
	}
	if err := w.flush(); err != nil || w.file.Size()-w.groupStart < w.groupSize {
		return err
	}
	err := w.file.Flush()
	w.groupStart = w.file.Size()
	return err
}

func (w *writer) flush() error {
	for i, column := range w.file.ColumnWriters() {
		if _, err := column.WriteRowValues(w.columns[i]); err != nil {
			return err
		}
		w.columns[i], w.batched = w.columns[i][:0], 0
	}
	return nil
}

func (w *writer) Finish() (record.Result, error) {
	return record.Result{MIMEType: "application/parquet", Attributes: w.attributes}, errors.Join(w.flush(), w.file.Close())
}

func (w *writer) add(column int, v parquet.Value, repetition, definition int) {
	const valueSize = 24
	w.columns[column], w.batched = append(w.columns[column], v.Level(repetition, definition, column)), w.batched+valueSize
}

// absent notes in each of a target's columns that nothing is there.
func (w *writer) absent(t *target, repetition, definition int) {
	for column := t.first; column < t.end; column++ {
		w.add(column, parquet.Value{}, repetition, definition)
	}
}

func (w *writer) shred(t *target, v record.Value, repetition, definition int) (err error) {
	if v.Kind() != t.as.Kind {
		if v, err = record.Coerce(v, t.as, nil); err != nil {
			return err
		}
	}
	switch {
	case v.IsNull() && !t.optional:
		return record.ErrRequired
	case v.IsNull():
		w.absent(t, repetition, definition)
		return nil
	case t.optional:
		definition++
	}
	switch t.as.Kind {
	case record.Nested:
		for i, value := range t.projection.Values(v.Record()) {
			field := &t.as.Schema.Fields[i]
			if value.IsMissing() || value.IsNull() && field.Required {
				value = field.Default
			}
			if err := w.shred(t.parts[i], value, repetition, definition); err != nil {
				return record.FieldError(field.Name, err)
			}
		}
	case record.Choice:
		chosen := record.Choose(v, t.as, nil)
		for _, part := range t.parts {
			if part.as == chosen {
				err, chosen = w.shred(part, v, repetition, definition), nil
			} else {
				w.absent(part, repetition, definition)
			}
		}
	case record.Array, record.Map:
		return w.shredItems(t, v, repetition, definition)
	default:
		var stored parquet.Value
		stored, err = w.scalar(t.as, v)
		w.add(t.first, stored, repetition, definition)
	}
	return err
}

func (w *writer) shredItems(t *target, v record.Value, repetition, definition int) (err error) {
	if len(v.Elements())+len(v.Entries()) == 0 {
		w.absent(t, repetition, definition)
	}
	for _, element := range v.Elements() {
		if err := w.shred(t.parts[0], element, repetition, definition+1); err != nil {
			return err
		}
		repetition = t.repetition
	}
	for _, entry := range v.Entries() {
		w.add(t.first, parquet.ByteArrayValue(record.StringValue(entry.Key).Bytes()), repetition, definition+1)
		if err := w.shred(t.parts[1], entry.Value, repetition, definition+1); err != nil {
			return record.FieldError(entry.Key, err)
		}
		repetition = t.repetition
	}
	return nil
}

func (w *writer) scalar(t *record.Type, v record.Value) (parquet.Value, error) {
	switch t.Kind {
	case record.Boolean:
		return parquet.BooleanValue(v.Bool()), nil
	case record.Byte, record.Short, record.Int:
		return parquet.Int32Value(int32(v.Int64())), nil
	case record.Long:
		return parquet.Int64Value(v.Int64()), nil
	case record.Float:
		return parquet.FloatValue(float32(v.Float64())), nil
	case record.Double:
		return parquet.DoubleValue(v.Float64()), nil
	case record.Decimal:
		data, err := avro.DecimalBytes(v, t, decimalSize(t))
		switch len(data) {
		case 4:
			return parquet.Int32Value(int32(binary.BigEndian.Uint32(data))), nil
		case 8:
			return parquet.Int64Value(int64(binary.BigEndian.Uint64(data))), nil
		}
		return parquet.FixedLenByteArrayValue(data), err
	case record.Date:
		return parquet.Int32Value(int32(v.Days())), nil
	case record.Time:
		if unit(t) == time.Millisecond {
			return parquet.Int32Value(int32(v.Clock().Milliseconds())), nil
		}
		return parquet.Int64Value(int64(v.Clock() / t.Unit)), nil
	case record.Timestamp:
		count, err := avro.TimestampCount(v, unit(t), false)
		return parquet.Int64Value(count), err
	default:
		data := v.Bytes()
		w.batched += len(data)
		return parquet.ByteArrayValue(data), nil
	}
}
