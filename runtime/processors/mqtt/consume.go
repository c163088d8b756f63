package mqtt

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

const (
	// pollLimit is how long a trigger waits for its first message.
	pollLimit               = 500 * time.Millisecond
	maxBatch, maxBatchBytes = 10_000, 8 << 20
	// lastCall is how long a stop waits for the messages that are on their way.
	lastCall = 5 * time.Second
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
		component.Flag("Add Attributes as Fields", "true", "Whether records get _topic, _topicSegments, _qos, _isDuplicate and _isRetained.", "add-attributes-as-fields", "Add attributes as fields"),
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
	// resumes says that the broker keeps the session for the next connection.
	resumes bool

	queue   chan *message
	running context.Context
	stop    context.CancelFunc
	// late came once the stop had begun.
	lateMu sync.Mutex
	late   []*message
	// held have left the queue and are not on disk yet. They outlast a rollback.
	held []*message
}

func newConsume(c *component.Config) (component.Processor, error) {
	p := &consume{broker: newBroker(c), log: c.Log, records: record.NewIO(c), addFields: c.Bool("Add Attributes as Fields")}
	p.running, p.stop = context.WithCancel(context.Background())
	p.resumes = !p.clean && c.Has("Client ID")
	if c.Has(demarcator) {
		p.demarcator = []byte(c.Text(demarcator))
	}
	p.window = uint16(min(c.Int("Max Queue Size"), 65535))
	p.queue = make(chan *message, p.window)
	p.receive = func(m *message) {
		if p.running.Err() == nil {
			select {
			case p.queue <- m:
				return
			case <-p.running.Done():
			}
		}
		p.lateMu.Lock()
		defer p.lateMu.Unlock()
		p.late = append(p.late, m)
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
	// The reply comes behind all that the broker has sent, which closing would throw away.
	p.leaving = func(ctx context.Context, l *link) {
		if p.resumes {
			return
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastCall)
		defer cancel()
		if err := l.unsubscribe(ctx, filter); err != nil {
			p.log.Warn("stopping without the broker's last messages", "error", err)
		}
	}
	return p, nil
}

// Finish disconnects, and sends on the messages that the broker will not send again.
func (p *consume) Finish(ctx context.Context, s component.Session) error {
	p.stop()
	if err := p.Stop(ctx); err != nil {
		p.log.Warn("could not disconnect in good order", "error", err)
	}
	p.lateMu.Lock()
	defer p.lateMu.Unlock()
	for len(p.queue) > 0 {
		p.held = append(p.held, <-p.queue)
	}
	last := slices.DeleteFunc(append(p.held, p.late...), func(m *message) bool { return m.qos > 0 && p.resumes })
	if len(last) == 0 {
		return nil
	}
	return p.send(ctx, s, last)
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
	return p.send(ctx, s, p.held)
}

func (p *consume) send(ctx context.Context, s component.Session, messages []*message) error {
	switch {
	case p.records.Reader != nil:
		return p.asRecords(ctx, s, messages)
	case p.demarcator != nil:
		payloads := make([][]byte, len(messages))
		for i, m := range messages {
			payloads[i] = m.payload
		}
		f := component.NewFlowFile()
		f.Content = component.ContentOf(bytes.Join(payloads, p.demarcator))
		f.Set("mqtt.broker", messages[0].broker)
		s.Transfer(f, "Message")
	default:
		for _, m := range messages {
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
