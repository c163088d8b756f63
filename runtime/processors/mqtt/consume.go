package mqtt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

const (
	// pollLimit is how long a trigger waits for its first message.
	pollLimit               = 500 * time.Millisecond
	maxBatch, maxBatchBytes = 10_000, 8 << 20
)

// Consume subscribes to a topic filter.
var Consume = &component.Definition{
	Type: "org.apache.nifi.processors.mqtt.ConsumeMQTT",
	Summary: "Turns MQTT messages into FlowFiles. To lose none while it is disconnected, use QoS 1 or 2, a Client ID and Resume Session. " +
		"Every worker gets every message, unless there is a Group ID.",
	Input:  component.InputForbidden,
	Serial: true,
	Properties: properties([]component.Property{
		{Name: "Topic Filter", Required: true, Expressions: component.Environment, Validate: component.NonBlank, Description: "The topics, with + and # as wildcards."},
		{Name: "Quality of Service", Aliases: qosAliases, Default: "0", Choices: levels, Description: "The highest level at which to receive."},
		{Name: "Group ID", Validate: component.NonEmpty, Description: "The name of a shared subscription, whose members divide the messages."},
		{Name: "Max Queue Size", Default: "1000", Validate: component.PositiveInteger,
			Description: "The most messages that wait in memory, up to 65535. With that many, it stops reading."},
		{Name: "Add Attributes as Fields", Aliases: []string{"add-attributes-as-fields", "Add attributes as fields"}, Default: "true", Choices: component.OneOf("true", "false"),
			Description: "Whether records get _topic, _topicSegments, _qos, _isDuplicate and _isRetained."},
	}...),
	Check:         check,
	Relationships: []component.Relationship{{Name: "Message", Description: "What was received."}},
	Routes: func(c *component.Config) []component.Relationship {
		return []component.Relationship{{Name: "parse.failure", Optional: !c.Has("Record Reader"), Description: "Messages that could not be turned into records."}}
	},
	Attributes: map[string]string{
		"mqtt.broker": "The broker.", "mqtt.topic": "The topic of a single message.", "mqtt.topic.segment.N": "Its levels, from 0.", "mqtt.qos": "Its quality of service.",
		"mqtt.isDuplicate": "Whether it may have been delivered before.", "mqtt.isRetained": "Whether the broker had retained it.", "record.count": "The number of records.",
	},
	NewProcessor: newConsume,
}

type consume struct {
	*broker
	log        *slog.Logger
	records    record.IO
	addFields  bool
	demarcator []byte

	queue   chan *message
	stopped chan struct{}
	// held have left the queue and are not on disk yet. They outlast a rollback.
	held []*message
}

func newConsume(c *component.Config) (component.Processor, error) {
	p := &consume{broker: newBroker(c), log: c.Log, records: record.NewIO(c), addFields: c.Bool("Add Attributes as Fields"), stopped: make(chan struct{})}
	if c.Has(demarcator) {
		p.demarcator = []byte(c.Text(demarcator))
	}
	p.window = uint16(min(c.Int("Max Queue Size"), 65535))
	p.queue = make(chan *message, p.window)
	p.receive = func(m *message) {
		select {
		case p.queue <- m:
		case <-p.stopped:
		}
	}
	filter, qos := c.Text("Topic Filter"), byte(c.Int("Quality of Service"))
	if c.Has("Group ID") {
		filter = "$share/" + c.Text("Group ID") + "/" + filter
	}
	// A resumed session's messages may come ahead of the reply, so the trigger cannot wait for that.
	p.connected = func(l *link) {
		go func() {
			if err := l.subscribe(l.alive, filter, qos); err != nil {
				l.lose(fmt.Errorf("subscribing to %q: %w", filter, err))
			} else {
				p.log.Info("subscribed", "filter", filter)
			}
		}()
	}
	return p, nil
}

func (p *consume) Stop(ctx context.Context) error {
	close(p.stopped)
	return p.broker.Stop(ctx)
}

func (p *consume) Trigger(ctx context.Context, s component.Session) error {
	// What a lost connection has left is stored first: the broker may not send it again.
	if len(p.held) == 0 && len(p.queue) == 0 {
		l, err := p.connect(ctx)
		if err != nil {
			return err
		}
		select {
		case m := <-p.queue:
			p.held = append(p.held, m)
		case <-l.alive.Done():
			return fmt.Errorf("the connection is lost: %w", context.Cause(l.alive))
		case <-time.After(pollLimit):
			return nil
		case <-ctx.Done():
			return nil
		}
	}
	for size := 0; len(p.queue) > 0 && len(p.held) < maxBatch && size < maxBatchBytes; {
		m := <-p.queue
		p.held, size = append(p.held, m), size+len(m.payload)
	}
	s.AfterSync(func(context.Context) error {
		for _, m := range p.held {
			m.acknowledge()
		}
		p.held = nil
		return nil
	})
	switch {
	case p.records.Reader != nil:
		return p.asRecords(ctx, s)
	case p.demarcator != nil:
		payloads := make([][]byte, len(p.held))
		for i, m := range p.held {
			payloads[i] = m.payload
		}
		f := component.NewFlowFile()
		f.Content = component.ContentOf(bytes.Join(payloads, p.demarcator))
		f.Set("mqtt.broker", p.held[0].broker)
		s.Transfer(f, "Message")
	default:
		for _, m := range p.held {
			s.Transfer(m.flowFile(), "Message")
		}
	}
	return nil
}

func (m *message) flowFile() *component.FlowFile {
	f := component.NewFlowFile()
	f.Content = component.ContentOf(m.payload)
	f.Set("mqtt.broker", m.broker)
	f.Set("mqtt.topic", m.topic)
	f.Set("mqtt.qos", strconv.Itoa(int(m.qos)))
	f.Set("mqtt.isDuplicate", strconv.FormatBool(m.duplicate))
	f.Set("mqtt.isRetained", strconv.FormatBool(m.retained))
	for i, segment := range strings.Split(m.topic, "/") {
		f.Set("mqtt.topic.segment."+strconv.Itoa(i), segment)
	}
	return f
}

// asRecords makes one FlowFile of the held messages' records, in a schema that holds them all.
func (p *consume) asRecords(ctx context.Context, s component.Session) error {
	reject := func(err error, messages ...*message) error {
		if _, retry := errors.AsType[*component.RetryError](err); retry {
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
	for _, m := range p.held {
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
