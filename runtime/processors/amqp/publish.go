package amqp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	rabbit "github.com/rabbitmq/amqp091-go"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

const (
	maxBatch, maxBatchBytes = 500, 8 << 20
	// confirmLimit is how long a broker may take over a batch.
	confirmLimit = 2 * time.Minute
	// maxName is the most that the protocol's short strings hold.
	maxName = 255
)

// Publish sends FlowFiles to an exchange.
var Publish = &component.Definition{
	Type: "org.apache.nifi.amqp.processors.PublishAMQP",
	Summary: "Publishes each FlowFile as an AMQP message, with the properties in its amqp$ attributes. It is persistent unless amqp$deliveryMode is 1. " +
		"While the broker is out of reach, FlowFiles wait in their queue.",
	Serial: true,
	Properties: properties([]component.Property{
		{Name: "Exchange Name", Expressions: component.FlowFileAttributes, Description: "The exchange. Without it, the routing key names a queue."},
		{Name: "Routing Key", Required: true, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty, Description: "The routing key."},
		{Name: "Headers Source", Default: "AMQP_HEADERS_ATTRIBUTE", Description: "Where the headers come from.", Choices: []component.Choice{
			component.Labelled("AMQP_HEADERS_ATTRIBUTE", "AMQP Headers Attribute", "The key=value items of amqp$headers."),
			component.Labelled("FLOWFILE_ATTRIBUTES", asAttributes, "The attributes that Headers Pattern matches."),
		}},
		{Name: "Headers Pattern", Required: true, Expressions: component.Environment, Validate: component.RegularExpression, DependsOn: component.When("Headers Source", "FLOWFILE_ATTRIBUTES"),
			Description: "A regular expression for the attributes' names."},
		{Name: "Header Separator", Aliases: []string{"header.separator"}, Default: ",", Validate: component.SingleCharacter, Description: "What stands between the items of amqp$headers."},
	}...),
	Ignored: append([]string{"Delivery Guarantee"}, ignored...),
	Check:   check,
	Relationships: []component.Relationship{
		{Name: "success", Description: "What the broker has confirmed."},
		{Name: "failure", Description: "What it refused, or could route to no queue."},
	},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		name := func(text string) (string, error) { return text, short(text) }
		return &publish{
			broker: newBroker(c), log: c.Log, exchange: component.PerFlowFile(c, "Exchange Name", name), key: component.PerFlowFile(c, "Routing Key", name),
			pattern: component.Parsed(c, "Headers Pattern", component.ParseRegex), separator: c.Text("Header Separator"),
		}, nil
	},
}

func short(text string) error {
	if len(text) > maxName {
		return fmt.Errorf("it is longer than the %d bytes that AMQP allows", maxName)
	}
	return nil
}

type publish struct {
	*broker
	log           *slog.Logger
	exchange, key func(*component.FlowFile) (string, error)
	pattern       *java.Regex
	separator     string

	returns chan rabbit.Return
}

// A parcel is a FlowFile as a message.
type parcel struct {
	rabbit.Publishing
	file          *component.FlowFile
	exchange, key string
}

func (p *publish) Trigger(ctx context.Context, s component.Session) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.open(ctx); err != nil {
		return err
	}
	var batch []*parcel
	for size := 0; len(batch) < maxBatch && size < maxBatchBytes; {
		files := s.Get(1)
		if len(files) == 0 {
			break
		}
		m, err := p.parcel(files[0])
		if err != nil {
			s.Fail(files[0], err)
			continue
		}
		batch, size = append(batch, m), size+len(m.Body)
	}
	for len(batch) > 0 {
		// A missing exchange ends the channel. Sending by exchange keeps that from duplicating other messages.
		n := slices.IndexFunc(batch, func(m *parcel) bool { return m.exchange != batch[0].exchange })
		if n < 0 {
			n = len(batch)
		}
		p.send(ctx, s, batch[:n])
		batch = batch[n:]
	}
	return nil
}

func (p *publish) open(ctx context.Context) error {
	return p.connect(ctx, func() error {
		p.returns = p.channel.NotifyReturn(make(chan rabbit.Return, maxBatch))
		return p.channel.Confirm(false)
	})
}

// send settles each message. An outage is no fault of theirs, so it brings no penalty.
func (p *publish) send(ctx context.Context, s component.Session, batch []*parcel) {
	if p.open(ctx) != nil { // The next trigger reports it.
		for _, m := range batch {
			s.Requeue(m.file)
		}
		return
	}
	confirmed := p.confirm(ctx, batch)
	// The broker returns a message before it confirms it.
	var returned []rabbit.Return
	for len(p.returns) > 0 {
		returned = append(returned, <-p.returns)
	}
	closed := p.channel.IsClosed()
	reason := p.reason()
	lost := closed && (reason == nil || !reason.Server || reason.Code == rabbit.ConnectionForced)
	if lost {
		p.log.Warn("the connection is lost; unconfirmed messages will be sent again")
		s.Yield()
	}
	for i, m := range batch {
		switch {
		case slices.ContainsFunc(returned, func(r rabbit.Return) bool { return r.RoutingKey == m.key && bytes.Equal(r.Body, m.Body) }):
			s.Fail(m.file, fmt.Errorf("exchange %q routes the key %.80q to no queue", m.exchange, m.key))
		case confirmed[i]:
			s.Transfer(m.file, "success")
		case lost:
			s.Requeue(m.file)
		case reason == nil:
			s.Fail(m.file, component.Retry(errors.New("the broker did not take the message; a queue may be full")))
		case !reason.Recover:
			s.Fail(m.file, component.Retry(reason))
		case len(batch) == 1 || reason.Code == rabbit.NotFound:
			s.Fail(m.file, reason)
		default: // One of the batch was refused, and the broker does not say which.
			p.send(ctx, s, batch[i:i+1])
		}
	}
}

// confirm publishes the messages, and reports which the broker has taken.
func (p *publish) confirm(ctx context.Context, batch []*parcel) []bool {
	ctx, cancel := context.WithTimeout(ctx, confirmLimit)
	defer cancel()
	conn := p.conn
	defer context.AfterFunc(ctx, func() { _ = conn.CloseDeadline(time.Now()) })()
	var receipts []*rabbit.DeferredConfirmation
	for _, m := range batch {
		receipt, err := p.channel.PublishWithDeferredConfirm(m.exchange, m.key, true, false, m.Publishing)
		if err != nil {
			break
		}
		receipts = append(receipts, receipt)
	}
	confirmed := make([]bool, len(batch))
	for i, receipt := range receipts {
		confirmed[i], _ = receipt.WaitContext(ctx)
	}
	return confirmed
}

func (p *publish) parcel(f *component.FlowFile) (m *parcel, failed error) {
	text := func(name string) string {
		value, _ := f.Attribute(name)
		if err := short(value); err != nil {
			failed = fmt.Errorf("attribute %s: %w", name, err)
		}
		return value
	}
	number := func(name string, bits int, otherwise uint64) uint64 {
		if text(name) == "" {
			return otherwise
		}
		n, err := strconv.ParseUint(text(name), 10, bits)
		if err != nil {
			failed = fmt.Errorf("attribute %s: %w", name, err)
		}
		return n
	}
	m = &parcel{file: f, Publishing: rabbit.Publishing{
		AppId: text("amqp$appId"), ContentEncoding: text("amqp$contentEncoding"), ContentType: text("amqp$contentType"), CorrelationId: text("amqp$correlationId"),
		Expiration: text("amqp$expiration"), MessageId: text("amqp$messageId"), ReplyTo: text("amqp$replyTo"), Type: text("amqp$type"), UserId: text("amqp$userId"),
		DeliveryMode: uint8(number("amqp$deliveryMode", 8, uint64(rabbit.Persistent))), Priority: uint8(number("amqp$priority", 8, 0)),
	}}
	if milliseconds := number("amqp$timestamp", 63, 0); milliseconds != 0 {
		m.Timestamp = time.UnixMilli(int64(milliseconds))
	}
	var errs [4]error
	m.exchange, errs[0] = p.exchange(f)
	m.key, errs[1] = p.key(f)
	m.Body, errs[2] = f.Content.Bytes()
	m.Headers, errs[3] = p.headers(f)
	return m, errors.Join(append(errs[:], failed)...)
}

func (p *publish) headers(f *component.FlowFile) (rabbit.Table, error) {
	headers := rabbit.Table{}
	if p.pattern != nil {
		for name, value := range f.All() {
			if matches, err := p.pattern.Matches(name); err != nil {
				return nil, err
			} else if matches {
				headers[name] = value
			}
		}
	} else if items, _ := f.Attribute("amqp$headers"); items != "" {
		if strings.HasPrefix(items, "{") && strings.HasSuffix(items, "}") {
			items = items[1 : len(items)-1]
		}
		for item := range strings.SplitSeq(items, p.separator) {
			if key, value, ok := strings.Cut(item, "="); ok {
				headers[strings.TrimSpace(key)] = strings.TrimSpace(value)
			} else if key = strings.TrimSpace(key); key != "" {
				headers[key] = nil
			}
		}
	}
	for key := range headers {
		if err := short(key); err != nil {
			return nil, fmt.Errorf("the header name %.80q: %w", key, err)
		}
	}
	return headers, nil
}
