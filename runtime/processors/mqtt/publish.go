package mqtt

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// Publish sends FlowFiles to a topic.
var Publish = &component.Definition{
	Type:    "org.apache.nifi.processors.mqtt.PublishMQTT",
	Summary: "Publishes each FlowFile, or each of its pieces or records, as an MQTT message. While the broker is out of reach, FlowFiles wait in their queue.",
	Properties: properties([]component.Property{
		{Name: "Topic", Required: true, Expressions: component.FlowFileAttributes, Validate: validTopic, Description: "The topic."},
		{Name: "Quality of Service", Aliases: qosAliases, Required: true, Expressions: component.FlowFileAttributes, Validate: component.Between(0, 2),
			Description: "0, 1 or 2. At 0 the broker confirms nothing, so a message can be lost."},
		{Name: "Retain Message", Required: true, Expressions: component.FlowFileAttributes, Validate: component.Boolean,
			Description: "Whether the broker keeps the message for later subscribers."},
	}...),
	Check: check,
	Relationships: []component.Relationship{
		{Name: "success", Description: "What was published."},
		{Name: "failure", Description: "What could not be read, or was refused."},
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &publish{
			broker: newBroker(c), records: record.NewIO(c), demarcator: []byte(c.Text(demarcator)),
			topic: component.PerFlowFile(c, "Topic", func(text string) (string, error) { return text, validTopic(text) }),
			qos: component.PerFlowFile(c, "Quality of Service", func(text string) (byte, error) {
				level, _ := component.ParseInt(text)
				return byte(level), component.Between(0, 2)(text)
			}),
			retain: component.PerFlowFile(c, "Retain Message", func(text string) (bool, error) { return strings.EqualFold(text, "true"), component.Boolean(text) }),
		}, nil
	},
}

// validTopic refuses what a broker would answer by dropping the connection.
func validTopic(text string) error {
	if len(text) > 65535 || !utf8.ValidString(text) || strings.ContainsAny(text, "+#") || strings.ContainsFunc(text, unicode.IsControl) {
		return errors.New("is not a topic: it has a wildcard or a control character, or is too long")
	}
	return component.NonBlank(text)
}

type publish struct {
	*broker
	records    record.IO
	demarcator []byte
	topic      func(*component.FlowFile) (string, error)
	qos        func(*component.FlowFile) (byte, error)
	retain     func(*component.FlowFile) (bool, error)
}

func (p *publish) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	topic, badTopic := p.topic(f)
	qos, badQoS := p.qos(f)
	retain, badRetain := p.retain(f)
	if err := errors.Join(badTopic, badQoS, badRetain); err != nil {
		return err
	}
	l, err := p.connect(ctx)
	if err != nil {
		s.Yield()
		return err
	}
	err = p.split(ctx, f, func(payload []byte) error {
		ctx, cancel := context.WithTimeout(ctx, replyLimit)
		defer cancel()
		defer context.AfterFunc(ctx, func() { l.lose(errors.New("the broker did not answer")) })()
		return l.publish(ctx, &message{topic: topic, payload: payload, qos: qos, retained: retain})
	})
	if err == nil {
		s.Transfer(f, "success")
	}
	return err
}

// split calls send with each of the messages in f.
func (p *publish) split(ctx context.Context, f *component.FlowFile, send func([]byte) error) error {
	if p.records.Reader != nil {
		return p.splitRecords(ctx, f, send)
	}
	data, err := f.Content.Bytes()
	if err != nil {
		return err
	}
	// The client may still hold a payload after an error, when stored content can no longer be read.
	if data = bytes.Clone(data); len(p.demarcator) == 0 {
		return send(data)
	}
	for piece := range bytes.SplitSeq(data, p.demarcator) {
		if len(piece) > 0 {
			if err := send(piece); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *publish) splitRecords(ctx context.Context, f *component.FlowFile, send func([]byte) error) error {
	reader, err := p.records.Open(ctx, f)
	if err != nil {
		return err
	}
	defer reader.Close()
	schema, err := p.records.Writer.Schema(ctx, f, reader.Schema())
	if err != nil {
		return err
	}
	for r, err := range record.All(reader) {
		if err != nil {
			return err
		}
		var payload bytes.Buffer
		writer, err := p.records.Writer.NewWriter(ctx, f, schema, &payload, record.WriteOptions{Bare: true})
		if err != nil {
			return err
		}
		if err := writer.Write(r); err != nil {
			return err
		}
		if _, err := writer.Finish(); err != nil {
			return err
		}
		if err := send(payload.Bytes()); err != nil {
			return err
		}
	}
	return nil
}
