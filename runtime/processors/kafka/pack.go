package kafka

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
)

// A packer makes messages of FlowFiles.
type packer struct {
	form    form
	maxSize int
	topic   func(*component.FlowFile) (string, error)
	// Each of these is nil if it is not used.
	key, demarcator, partition *expression.Template
	headerNames                *java.Regex
	records                    *recordPacker

	keyEncoding   string
	headerCharset encoding.Encoding
}

func (k form) newPacker(c *component.Config) *packer {
	p := &packer{
		form: k, maxSize: int(min(c.Size("max.request.size"), component.MaxInMemory)), keyEncoding: "do-not-add",
		topic:         component.PerFlowFile(c, "Topic Name", topicName),
		headerNames:   component.Parsed(c, "FlowFile Attribute Header Pattern", component.ParseRegex),
		headerCharset: component.Parsed(c, "Header Encoding", java.Charset),
	}
	if k != oldRecord {
		p.key, p.demarcator, p.keyEncoding = c.Expression("Kafka Key"), c.Expression("Message Demarcator"), c.Text("Kafka Key Attribute Encoding")
	}
	if c.Text("partitioner.class") == byExpression {
		p.partition = cmp.Or(c.Expression("partition"), expression.Literal(""))
	}
	if k != oldPlain && c.Has("Record Reader") && c.Has("Record Writer") {
		p.records = newRecordPacker(c)
	}
	return p
}

func topicName(text string) (string, error) {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	name := strings.TrimSpace(text)
	if name == "" || name == "." || name == ".." || len(name) > 249 || strings.Trim(name, allowed) != "" {
		return "", errors.New("a topic's name has 1 to 249 letters, digits, dots, underscores and hyphens")
	}
	return name, nil
}

// pack gives each of f's messages to send, until that fails.
func (p *packer) pack(ctx context.Context, f *component.FlowFile, send func(*kgo.Record) error) error {
	model, err := p.model(f)
	if err != nil {
		return err
	}
	checked := func(m *kgo.Record) error {
		if payload(m) > p.maxSize {
			return p.tooLarge()
		}
		return send(m)
	}
	if p.records != nil {
		return p.records.pack(ctx, f, model, checked)
	}
	if demarcator, err := evaluate(p.demarcator, f); err != nil {
		return err
	} else if demarcator != "" {
		return p.cut(f, []byte(demarcator), model, checked)
	}
	if f.Content.Size() > int64(p.maxSize) {
		return p.tooLarge()
	}
	if model.Value, err = f.Content.Bytes(); err != nil {
		return err
	}
	if len(model.Value) == 0 {
		model.Value = []byte{}
		if tombstone, _ := f.Attribute("kafka.tombstone"); tombstone == "true" {
			model.Value = nil
		}
	}
	return checked(model)
}

func (p *packer) tooLarge() error {
	return fmt.Errorf("a message is larger than max.request.size, %s; split the content, or raise that and the topic's limit", component.FormatSize(int64(p.maxSize)))
}

func payload(m *kgo.Record) int {
	size := len(m.Key) + len(m.Value)
	for _, header := range m.Headers {
		size += len(header.Key) + len(header.Value)
	}
	return size
}

func evaluate(template *expression.Template, f *component.FlowFile) (string, error) {
	if template == nil {
		return "", nil
	}
	return template.Eval(f)
}

// model returns a message with all that f's attributes decide.
func (p *packer) model(f *component.FlowFile) (m *kgo.Record, err error) {
	m = &kgo.Record{Partition: anyPartition}
	if m.Topic, err = p.topic(f); err != nil {
		return nil, err
	}
	if m.Key, err = p.keyOf(f); err != nil {
		return nil, fmt.Errorf("the key: %w", err)
	}
	if p.partition != nil {
		text, err := p.partition.Eval(f)
		if err != nil {
			return nil, err
		}
		m.Partition = hashed(java.HashCode(text))
	}
	if p.headerNames == nil {
		return m, nil
	}
	encoder := encoding.ReplaceUnsupported(p.headerCharset.NewEncoder())
	for name, text := range f.All() {
		matches, err := p.headerNames.Matches(name)
		var value []byte
		if matches {
			value, err = encoder.Bytes([]byte(text))
			m.Headers = append(m.Headers, kgo.RecordHeader{Key: name, Value: append([]byte{}, value...)})
		}
		if err != nil {
			return nil, fmt.Errorf("header %q: %w", name, err)
		}
	}
	slices.SortFunc(m.Headers, func(a, b kgo.RecordHeader) int { return strings.Compare(a.Key, b.Key) })
	return m, nil
}

func (p *packer) keyOf(f *component.FlowFile) (key []byte, err error) {
	text, has := f.Attribute("kafka.key")
	if p.key != nil {
		text, err = p.key.Eval(f)
		has = true
	}
	switch {
	case err != nil || !has || p.keyEncoding == "do-not-add":
		return nil, err
	case p.keyEncoding == "hex":
		return hex.AppendDecode([]byte{}, []byte(text))
	}
	return []byte(text), nil
}

// cut sends the pieces of f between demarcators.
func (p *packer) cut(f *component.FlowFile, demarcator []byte, model *kgo.Record, send func(*kgo.Record) error) error {
	if p.form == current {
		model.Key = nil // as in NiFi 2, where pieces have no key
	}
	pieces := bufio.NewScanner(f.Content.Reader())
	pieces.Buffer(make([]byte, min(f.Content.Size()+1, 64<<10)), p.maxSize+len(demarcator))
	pieces.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.Index(data, demarcator); i >= 0 {
			return i + len(demarcator), data[:i], nil
		} else if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	for pieces.Scan() {
		if len(pieces.Bytes()) > 0 {
			m := *model
			m.Value = bytes.Clone(pieces.Bytes())
			if err := send(&m); err != nil {
				return err
			}
		}
	}
	if errors.Is(pieces.Err(), bufio.ErrTooLong) {
		return p.tooLarge()
	}
	return pieces.Err()
}
