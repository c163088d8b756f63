package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// recentSets is how many schemas a message's is compared with, to bound the cost of many.
const recentSets = 64

// A recordBundler writes the records in messages as one set for each schema.
type recordBundler struct {
	labels
	record.IO
	log       *slog.Logger
	output    string
	keyFormat string
	keyReader record.ReaderFactory
	// place is the schema of a message's topic, partition, offset and timestamp.
	place   *record.Schema
	headers record.Field
	arena   record.Arena
}

func newRecordBundler(c *component.Config, l labels) *recordBundler {
	return &recordBundler{
		labels: l, IO: record.NewIO(c), log: c.Log, output: c.Text("Output Strategy"),
		keyFormat: c.Text("Key Format"), keyReader: component.Service[record.ReaderFactory](c, "Key Record Reader"),
		place: record.NewSchema(field("topic", record.String), field("partition", record.Int),
			field("offset", record.Long), field("timestamp", record.Timestamp)),
		headers: record.Field{Name: "headers", Type: record.MapOf(record.Of(record.String))},
	}
}

func field(name string, kind record.Kind) record.Field {
	return record.Field{Name: name, Type: record.Of(kind)}
}

// A parsed message has been read whole, so it is either written whole or not at all.
type parsed struct {
	*kgo.Record
	file    *component.FlowFile
	records []*record.Record
}

type recordSet struct {
	schema   *record.Schema
	messages []parsed
}

func (b *recordBundler) bundle(ctx context.Context, s component.Session, messages []*kgo.Record) (stored bool, err error) {
	defer b.arena.Reset()
	origin := b.origin(messages[0])
	var sets []*recordSet
	var failures parseFailures
	for _, m := range messages {
		p := parsed{Record: m, file: b.beginning(origin, m, true)}
		schema, err := b.parse(ctx, &p)
		if component.IsRetry(err) {
			return false, err
		} else if err != nil {
			failures = append(failures, parseFailure{m, err})
		} else if len(p.records) > 0 {
			recent := sets[max(0, len(sets)-recentSets):]
			if i := slices.IndexFunc(recent, func(set *recordSet) bool { return sameSchema(set.schema, schema) }); i >= 0 {
				recent[i].messages = append(recent[i].messages, p)
			} else {
				sets = append(sets, &recordSet{schema, []parsed{p}})
			}
		}
	}
	for _, set := range sets {
		if err := b.write(ctx, s, set.schema, set.messages, &failures); err != nil {
			return false, err
		}
	}
	for i, failure := range failures {
		if i == 0 {
			b.log.Error("Messages go to "+b.form.parseFailure(), "count", len(failures), "topic", failure.Topic,
				"partition", failure.Partition, "offset", failure.Offset, "error", failure.err)
		}
		f := named(b.whole(origin, failure.Record))
		f.Set("record.error.message", failure.err.Error())
		s.Transfer(f, b.form.parseFailure())
	}
	return len(sets)+len(failures) > 0, nil
}

type parseFailure struct {
	*kgo.Record
	err error
}

type parseFailures []parseFailure

func sameSchema(a, b *record.Schema) bool {
	return a == b || a.Identity == b.Identity && a.Name == b.Name && a.Equal(b)
}

// parse fills in p's records, and returns the schema to write them in.
func (b *recordBundler) parse(ctx context.Context, p *parsed) (schema *record.Schema, err error) {
	if p.records, err = b.read(ctx, b.Reader, p.file, p.Value); err != nil {
		return nil, err
	}
	if len(p.Value) == 0 && b.output == "USE_WRAPPER" {
		p.records = []*record.Record{nil} // the wrapper still tells which key was deleted
	}
	for i, r := range p.records {
		if p.records[i], err = b.dress(ctx, p, r); err != nil {
			return nil, err
		}
		schema = record.MergeSchemas(schema, p.records[i].Schema())
	}
	if schema == nil {
		return nil, nil
	}
	return b.Writer.Schema(ctx, p.file, schema)
}

func (b *recordBundler) read(ctx context.Context, factory record.ReaderFactory, f *component.FlowFile, data []byte) (records []*record.Record, err error) {
	if len(data) == 0 {
		return nil, nil
	}
	f.Content = component.ContentOf(data)
	reader, err := factory.NewReader(ctx, f, record.ReadOptions{})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	for r, err := range record.All(reader) {
		if err != nil {
			return nil, err
		}
		records = append(records, b.arena.Copy(r))
	}
	return records, nil
}

// dress adds to a record what the Output Strategy asks for.
func (b *recordBundler) dress(ctx context.Context, p *parsed, r *record.Record) (*record.Record, error) {
	switch b.output {
	case "USE_VALUE":
		return r, nil
	case "INJECT_OFFSET":
		put(r, field("kafkaOffset", record.Long), record.LongValue(p.Offset))
		return r, nil
	}
	place := record.New(b.place, record.StringValue(p.Topic), record.IntValue(p.Partition),
		record.LongValue(p.Offset), record.TimestampValue(p.Timestamp))
	var headers []record.Entry
	for _, header := range p.Headers {
		headers = slices.DeleteFunc(headers, func(e record.Entry) bool { return e.Key == header.Key })
		if header.Value != nil {
			headers = append(headers, record.Entry{Key: header.Key, Value: record.StringValue(b.headerText(header))})
		}
	}
	holder := place
	if b.output == "USE_WRAPPER" {
		holder = record.New(record.NewSchema())
	}
	if err := b.putKey(ctx, p, holder); err != nil {
		return nil, fmt.Errorf("reading the key: %w", err)
	}
	if b.output == "INJECT_METADATA" {
		put(place, b.headers, record.MapValue(headers))
		putRecord(r, "kafkaMetadata", place)
		return r, nil
	}
	putRecord(holder, "value", r)
	put(holder, b.headers, record.MapValue(headers))
	putRecord(holder, "metadata", place)
	return holder, nil
}

func (b *recordBundler) putKey(ctx context.Context, p *parsed, holder *record.Record) error {
	key := record.NullValue()
	switch b.keyFormat {
	case "string":
		if text, shown := b.keyText(p.Record); shown {
			key = record.StringValue(text)
		}
		put(holder, field("key", record.String), key)
	case "byte-array":
		if p.Key != nil {
			key = record.BytesValue(p.Key)
		}
		put(holder, field("key", record.Bytes), key)
	default:
		keys, err := b.read(ctx, b.keyReader, p.file, p.Key)
		if err == nil && p.Key != nil {
			putRecord(holder, "key", append(keys, nil)[0])
		}
		return err
	}
	return nil
}

func put(r *record.Record, field record.Field, v record.Value) {
	i := r.Schema().Index(field.Name)
	if i < 0 {
		i = len(r.Schema().Fields)
	}
	r.Put(i, field, v)
}

func putRecord(r *record.Record, name string, nested *record.Record) {
	if nested == nil {
		put(r, record.Field{Name: name, Type: record.NewSchema().Type()}, record.NullValue())
	} else {
		put(r, record.Field{Name: name, Type: nested.Schema().Type()}, record.NestedValue(nested))
	}
}

// write transfers messages as one set. A message that the writer refuses may have
// spoilt the output, so those before it are written again as a set of their own.
func (b *recordBundler) write(ctx context.Context, s component.Session, schema *record.Schema, messages []parsed, failures *parseFailures) error {
	for len(messages) > 0 {
		refused, err := b.writeSet(ctx, s, schema, messages)
		if err == nil || component.IsRetry(err) {
			return err
		}
		if err := b.write(ctx, s, schema, messages[:refused], failures); err != nil {
			return err
		}
		*failures = append(*failures, parseFailure{messages[refused].Record, err})
		messages = messages[refused+1:]
	}
	return nil
}

// writeSet returns, with any error, the position of the message that it is about.
func (b *recordBundler) writeSet(ctx context.Context, s component.Session, schema *record.Schema, messages []parsed) (int, error) {
	out, err := record.NewOutput(ctx, s, b.Writer, messages[0].file, schema, record.WriteOptions{})
	if err != nil {
		return 0, err
	}
	for i, m := range messages {
		for _, r := range m.records {
			if err := out.Write(r); err != nil {
				return i, err
			}
		}
	}
	f := b.spanning(messages[0].Record, messages[len(messages)-1].Record)
	if err := out.Finish(f); err != nil {
		return 0, err
	}
	f.Set("kafka.count", strconv.Itoa(out.Count))
	s.Transfer(f, "success")
	return 0, nil
}
