package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

// A recordPacker makes a message of each record.
type recordPacker struct {
	record.IO
	keyWriter           record.WriterFactory
	keyField            *expression.Template
	partition           func(*component.FlowFile) (*recordpath.Path, error)
	wrapped, fromRecord bool
}

func newRecordPacker(c *component.Config) *recordPacker {
	p := &recordPacker{
		IO: record.NewIO(c), keyWriter: component.Service[record.WriterFactory](c, "Record Key Writer"),
		keyField: c.Expression("Message Key Field"),
		wrapped:  c.Text("Publish Strategy") == "USE_WRAPPER", fromRecord: c.Text("Record Metadata Strategy") == "FROM_RECORD",
		partition: func(*component.FlowFile) (*recordpath.Path, error) { return nil, nil },
	}
	if c.Text("partitioner.class") == byRecordPath {
		p.partition = component.PerFlowFile(c, "partition", recordpath.Compile)
	}
	return p
}

func (p *recordPacker) pack(ctx context.Context, f *component.FlowFile, model *kgo.Record, send func(*kgo.Record) error) error {
	keyField, err := evaluate(p.keyField, f)
	if err != nil {
		return err
	}
	path, err := p.partition(f)
	if err != nil {
		return err
	}
	reader, err := p.Open(ctx, f)
	if err != nil {
		return err
	}
	defer reader.Close()
	keys, values := &serializer{file: f, factory: p.keyWriter}, &serializer{file: f, factory: p.Writer}
	message := func(r *record.Record) (m *kgo.Record, err error) {
		m = new(*model)
		if path != nil {
			if m.Partition, err = hashSelection(path, r); err != nil {
				return nil, err
			}
		}
		key, value := record.Value{}, record.NestedValue(r)
		if p.wrapped {
			key, value = r.Get("key"), r.Get("value")
			if err := p.unwrap(r, m); err != nil {
				return nil, err
			}
		} else if keyField != "" {
			key = r.Get(keyField)
		}
		if p.wrapped || keyField != "" {
			if m.Key, err = keys.bytes(ctx, key); err != nil {
				return nil, fmt.Errorf("the key: %w", err)
			}
		}
		m.Value, err = values.bytes(ctx, value)
		return m, err
	}
	number := 0
	for r, err := range record.All(reader) {
		if number++; err != nil {
			return err
		}
		m, err := message(r)
		if err == nil {
			err = send(m)
		}
		if err != nil {
			return fmt.Errorf("record %d: %w", number, err)
		}
	}
	return nil
}

// unwrap gives m the headers, and perhaps the destination, that a wrapper has.
func (p *recordPacker) unwrap(r *record.Record, m *kgo.Record) (err error) {
	if r.Schema().Index("value") < 0 {
		// Sending it would delete its key from a compacted topic.
		return errors.New("it is no wrapper, having no field called value; change the Publish Strategy")
	}
	m.Headers = nil
	for _, header := range r.Get("headers").Members() {
		if !header.Value.IsNull() {
			m.Headers = append(m.Headers, kgo.RecordHeader{Key: header.Key, Value: []byte(header.Value.Text())})
		}
	}
	if !p.fromRecord {
		return nil
	}
	metadata := r.Get("metadata")
	if number, err := record.Coerce(metadata.Member("partition"), record.Of(record.Int), nil); err == nil && !number.IsNull() && number.Int64() >= 0 {
		m.Partition = int32(number.Int64())
	}
	if topic := metadata.Member("topic"); !topic.IsNull() {
		m.Topic, err = topicName(topic.Text())
	}
	return err
}

// A serializer makes the keys, or the values, of one FlowFile's messages.
type serializer struct {
	file          *component.FlowFile
	factory       record.WriterFactory
	read, written *record.Schema
	buffer        bytes.Buffer
}

func (s *serializer) bytes(ctx context.Context, v record.Value) ([]byte, error) {
	switch v.Kind() {
	case record.Null:
		return nil, nil
	case record.Nested:
		return s.write(ctx, v.Record())
	case record.Array:
		// This is how a text format has bytes.
		coerced, err := record.Coerce(v, record.Of(record.Bytes), nil)
		if err != nil {
			return nil, err
		}
		v = coerced
	}
	return append([]byte{}, v.Bytes()...), nil
}

func (s *serializer) write(ctx context.Context, r *record.Record) (_ []byte, err error) {
	if s.factory == nil {
		return nil, errors.New("it is a record; set Record Key Writer")
	}
	if r.Schema() != s.read {
		if s.written, err = s.factory.Schema(ctx, s.file, r.Schema()); err != nil {
			return nil, err
		}
		s.read = r.Schema()
	}
	s.buffer.Reset()
	writer, err := s.factory.NewWriter(ctx, s.file, s.written, &s.buffer, record.WriteOptions{Bare: true})
	if err == nil {
		err = writer.Write(r)
	}
	if err == nil {
		_, err = writer.Finish()
	}
	return append([]byte{}, s.buffer.Bytes()...), err
}
