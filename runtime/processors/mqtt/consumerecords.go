package mqtt

import (
	"context"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// asRecords makes one FlowFile of the messages' records, in a schema that holds them all.
func (p *consume) asRecords(ctx context.Context, s component.Session, messages []*message) error {
	reject := func(err error, messages ...*message) error {
		if component.IsRetry(err) {
			return err
		}
		p.log.Error("cannot turn messages into records", "messages", len(messages), "error", err)
		for _, m := range messages {
			s.Transfer(m.flowFile(), "parse.failure")
		}
		return nil
	}
	var records []*record.Record
	var sources []*message
	for _, m := range messages {
		if read, err := p.read(ctx, m); err == nil {
			records, sources = append(records, read...), append(sources, m)
		} else if err := reject(err, m); err != nil {
			return err
		}
	}
	if len(records) == 0 {
		return nil
	}
	schema := records[0].Schema()
	for _, r := range records[1:] {
		if !schema.Equal(r.Schema()) {
			schema = record.MergeSchemas(schema, r.Schema())
		}
	}
	f := component.NewFlowFile()
	f.Set("mqtt.broker", sources[0].broker)
	out, err := p.records.Create(ctx, s, f, schema)
	for i := 0; i < len(records) && err == nil; i++ {
		err = out.Write(records[i])
	}
	if err == nil {
		err = out.Finish(f)
	}
	if err != nil {
		return reject(err, sources...)
	}
	s.Transfer(f, "Message")
	return nil
}

func (p *consume) read(ctx context.Context, m *message) (records []*record.Record, err error) {
	reader, err := p.records.Open(ctx, m.flowFile())
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var segments []record.Value
	for segment := range strings.SplitSeq(m.topic, "/") {
		segments = append(segments, record.StringValue(segment))
	}
	for r, err := range record.All(reader) {
		if err != nil {
			return nil, err
		}
		if r = r.Clone(); p.addFields {
			r.Set("_topic", record.StringValue(m.topic))
			r.Set("_topicSegments", record.ArrayValue(segments))
			r.Set("_qos", record.IntValue(int32(m.qos)))
			r.Set("_isDuplicate", record.BoolValue(m.duplicate))
			r.Set("_isRetained", record.BoolValue(m.retained))
		}
		records = append(records, r)
	}
	return records, nil
}
