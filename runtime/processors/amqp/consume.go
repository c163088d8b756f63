package amqp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	rabbit "github.com/rabbitmq/amqp091-go"

	"millrace.dev/millrace/runtime/component"
)

const (
	headerFormat = "Header Output Format"
	asList       = "Comma-Separated String"
	asAttributes = "FlowFile Attributes"
	// pollLimit is how long a trigger waits for its first message.
	pollLimit = 500 * time.Millisecond
	// idleLimit is how long a consumer that is not triggered keeps messages from the others.
	idleLimit = time.Minute
)

// Consume takes messages from a queue.
var Consume = &component.Definition{
	Type:    "org.apache.nifi.amqp.processors.ConsumeAMQP",
	Summary: "Turns the messages of an AMQP queue into FlowFiles, and acknowledges them once they are on disk.",
	Input:   component.InputForbidden,
	Serial:  true,
	Properties: properties([]component.Property{
		{Name: "Queue", Required: true, Validate: component.NonEmpty, Description: "The queue, which must exist."},
		{Name: "Batch Size", Aliases: []string{"batch.size"}, Default: "10", Validate: component.PositiveInteger, Description: "The most messages to store and acknowledge at once."},
		{Name: "Prefetch Count", Aliases: []string{"prefetch.count"}, Default: "0", Validate: component.Between(0, 65535),
			Description: "The most unacknowledged messages to hold. 0 is four batches, and at least 200."},
		{Name: headerFormat, Aliases: []string{"header.format"}, Default: asList, Choices: component.OneOf(asList, "JSON String", asAttributes),
			Description: "Whether headers go to amqp$headers, as a list or as JSON, or each to an attribute."},
		{Name: "Header Key Prefix", Aliases: []string{"header.key.prefix"}, Default: "consume.amqp", Description: "What those attributes' names start with, before a dot."},
		{Name: "Header Separator", Aliases: []string{"header.separator"}, Default: ",", Validate: component.SingleCharacter, Description: "What stands between the list's items."},
		{Name: "Remove Curly Braces", Aliases: []string{"remove.curly.braces"}, Default: "False", Choices: component.OneOf("True", "False"), Description: "Whether the list has no braces around it."},
	}...),
	Ignored:       append([]string{"Auto-Acknowledge Messages", "auto.acknowledge"}, ignored...),
	Check:         check,
	Relationships: []component.Relationship{{Name: "success", Description: "What was received."}},
	Attributes: map[string]string{
		"amqp$exchange": "The exchange that it was published to.", "amqp$routingKey": "Its routing key.", "amqp$headers": "Its headers.",
		"amqp$*": "Its properties: appId, contentEncoding, contentType, correlationId, deliveryMode, expiration, messageId, priority, replyTo, timestamp, type and userId.",
	},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		return &consume{
			broker: newBroker(c), queue: c.Text("Queue"), batch: c.Int("Batch Size"),
			prefetch: cmp.Or(c.Int("Prefetch Count"), min(max(4*c.Int("Batch Size"), 200), 65535)),
			format:   c.Text(headerFormat), prefix: c.Text("Header Key Prefix") + ".", separator: c.Text("Header Separator"), bare: c.Bool("Remove Curly Braces"),
		}, nil
	},
}

type consume struct {
	*broker
	queue                     string
	batch, prefetch           int
	format, prefix, separator string
	bare                      bool

	deliveries <-chan rabbit.Delivery
	idle       *time.Timer
}

func (p *consume) Trigger(ctx context.Context, s component.Session) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle == nil {
		p.idle = time.AfterFunc(idleLimit, func() { _ = p.Stop(context.Background()) })
	}
	defer p.idle.Reset(idleLimit)
	err := p.connect(ctx, func() (err error) {
		if err = p.channel.Qos(p.prefetch, 0, false); err == nil {
			p.deliveries, err = p.channel.Consume(p.queue, "", false, false, false, false, nil)
		}
		return err
	})
	if err != nil {
		return err
	}
	var last rabbit.Delivery
	// The client hands messages over one at a time, so even one that has arrived needs a moment.
	patience := time.NewTimer(pollLimit)
	defer patience.Stop()
	for count, more := 0, true; more && count < p.batch; count++ {
		select {
		case d, open := <-p.deliveries:
			if !open {
				defer p.hangUp()
				if reason := p.reason(); reason != nil {
					return fmt.Errorf("the connection is lost: %w", reason)
				}
				return errors.New("the broker has ended the subscription; the queue may have been deleted")
			}
			s.Transfer(p.flowFile(&d), "success")
			if last = d; count == 0 {
				patience.Reset(5 * time.Millisecond)
			}
		case <-patience.C:
			more = false
		}
	}
	if last.Acknowledger != nil {
		s.AfterSync(func(context.Context) error { return last.Ack(true) })
		// Otherwise the next acknowledgement would cover these too.
		s.AfterRollback(func() { _ = p.Stop(ctx) })
	}
	return nil
}

func (p *consume) flowFile(d *rabbit.Delivery) *component.FlowFile {
	f := component.NewFlowFile()
	f.Content = component.ContentOf(d.Body)
	f.Set("amqp$exchange", d.Exchange)
	f.Set("amqp$routingKey", d.RoutingKey)
	for _, property := range [...][2]string{
		{"amqp$appId", d.AppId}, {"amqp$contentEncoding", d.ContentEncoding}, {"amqp$contentType", d.ContentType}, {"amqp$correlationId", d.CorrelationId},
		{"amqp$expiration", d.Expiration}, {"amqp$messageId", d.MessageId}, {"amqp$replyTo", d.ReplyTo}, {"amqp$type", d.Type}, {"amqp$userId", d.UserId},
	} {
		if property[1] != "" {
			f.Set(property[0], property[1])
		}
	}
	if d.DeliveryMode != 0 {
		f.Set("amqp$deliveryMode", strconv.Itoa(int(d.DeliveryMode)))
	}
	if d.Priority != 0 {
		f.Set("amqp$priority", strconv.Itoa(int(d.Priority)))
	}
	if !d.Timestamp.IsZero() {
		f.Set("amqp$timestamp", strconv.FormatInt(d.Timestamp.UnixMilli(), 10))
	}
	switch {
	case d.Headers == nil:
	case p.format == asAttributes:
		for key, value := range d.Headers {
			if value != nil {
				f.Set(p.prefix+key, headerText(value))
			}
		}
	case p.format == asList && p.bare:
		f.Set("amqp$headers", list(d.Headers, p.separator))
	case p.format == asList:
		f.Set("amqp$headers", "{"+list(d.Headers, p.separator)+"}")
	default:
		text, err := json.Marshal(d.Headers)
		if err != nil { // JSON has no NaN.
			text = []byte(strconv.Quote(headerText(d.Headers)))
		}
		f.Set("amqp$headers", string(text))
	}
	return f
}

func list(headers rabbit.Table, separator string) string {
	items := slices.Sorted(maps.Keys(headers))
	for i, key := range items {
		if headers[key] != nil {
			items[i] += "=" + headerText(headers[key])
		}
	}
	return strings.Join(items, separator)
}

func headerText(value any) string {
	switch v := value.(type) {
	case []byte:
		return string(v)
	case rabbit.Table:
		return "{" + list(v, ", ") + "}"
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = headerText(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return fmt.Sprint(value)
}
