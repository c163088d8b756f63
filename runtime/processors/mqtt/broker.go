// Package mqtt consumes and publishes MQTT messages.
//
// A processor has one connection, which it makes when it is first triggered and
// again after it is lost. At QoS 1 and 2 a received message is acknowledged
// only once it is on disk, and a FlowFile moves on only once the broker has
// acknowledged it. A consumer that stops keeps what the broker will not send again.
package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/ssl"
)

const (
	version    = "MQTT Specification Version"
	will       = "Last Will Message"
	demarcator = "Message Demarcator"
)

var (
	levels = []component.Choice{
		{Value: "0", Aliases: []string{"0 - At most once"}}, {Value: "1", Aliases: []string{"1 - At least once"}}, {Value: "2", Aliases: []string{"2 - Exactly once"}},
	}
	qosAliases = []string{"Quality of Service(QoS)", "Quality of Service (QoS)"}
)

// properties returns a processor's own, followed by those of its connection.
func properties(own ...component.Property) []component.Property {
	reader, writer := record.ReaderProperty(), record.WriterProperty()
	reader.Required, writer.DependsOn = false, component.When("Record Reader")
	return slices.Concat(own, []component.Property{
		{Name: "Broker URI", Required: true, Expressions: component.Environment, Validate: component.Parses("a list of brokers", parseBrokers),
			Description: "The broker, as tcp://, ssl://, ws:// or wss://host:port. Several, with commas between them, are tried in turn."},
		{Name: version, Default: "0", Description: "The protocol's version.", Choices: []component.Choice{
			component.Labelled("0", "v3 AUTO", "3.1.1, or else 3.1."), component.Labelled("3", "v3.1.0", "3.1."),
			component.Labelled("4", "v3.1.1", "3.1.1."), component.Labelled("5", "v5.0", "5.0."),
		}},
		{Name: "Client ID", Expressions: component.Environment, Validate: component.NonBlank,
			Description: "The name of the session, which must differ between workers, as with ${hostname()}. Without it, a random one."},
		{Name: "Username", Expressions: component.Environment, Description: "The user, if any."},
		{Name: "Password", Sensitive: true, Description: "The user's password."},
		{Name: "SSL Context Service", Service: component.Interface[ssl.Provider](), Description: "The trust and identity for ssl:// and wss://."},
		{Name: will, Description: "What the broker publishes if the connection is lost."},
		{Name: "Last Will Topic", Required: true, DependsOn: component.When(will), Description: "Its topic."},
		{Name: "Last Will Retain", Default: "false", Choices: component.OneOf("true", "false"), DependsOn: component.When(will), Description: "Whether it is retained."},
		{Name: "Last Will QoS Level", Default: "0", Choices: levels, DependsOn: component.When(will), Description: "Its quality of service."},
		{Name: "Session State", Aliases: []string{"Session state"}, Default: "true", Description: "Whether each connection starts a new session.", Choices: []component.Choice{
			{Value: "true", Aliases: []string{"Clean Session"}},
			component.Labelled("false", "Resume Session", "The broker keeps messages for this Client ID while it is away."),
		}},
		{Name: "Session Expiry Interval", Default: "24 hrs", Validate: component.TimePeriod, Description: "How long a version 5 broker keeps a resumable session."},
		{Name: "Connection Timeout", Aliases: []string{"Connection Timeout (seconds)"}, Default: "30", Validate: component.PositiveInteger, Description: "The seconds to wait for a connection."},
		{Name: "Keep Alive", Aliases: []string{"Keep Alive Interval (seconds)"}, Default: "60", Validate: component.PositiveInteger, Description: "The seconds between signs of life."},
		reader, writer,
		{Name: demarcator, Aliases: []string{"message-demarcator"}, Expressions: component.Environment, Description: "What stands between the messages of one FlowFile."},
	})
}

func parseBrokers(text string) (brokers []*url.URL, err error) {
	for _, item := range component.SplitList(text) {
		u, err := url.Parse(item)
		if err != nil || u.Host == "" || !slices.Contains([]string{"tcp", "ssl", "ws", "wss"}, u.Scheme) {
			return nil, errors.New("write each as tcp://, ssl://, ws:// or wss://host:port")
		}
		if port := map[string]string{"tcp": ":1883", "ssl": ":8883"}[u.Scheme]; u.Port() == "" {
			u.Host += port
		}
		brokers = append(brokers, u)
	}
	return brokers, component.NonBlank(text)
}

func check(c *component.Config) {
	if c.Has("Record Reader") && c.Has(demarcator) {
		c.Invalid(demarcator, "cannot be used with a Record Reader")
	}
	for _, u := range component.Parsed(c, "Broker URI", parseBrokers) {
		if c.Text(version) == "5" && u.Scheme[0] == 'w' {
			c.Unsupported("Broker URI", "uses WebSocket, which Millrace has only for MQTT 3; use tcp:// or ssl://")
		}
	}
}

type message struct {
	topic               string
	payload             []byte
	qos                 byte
	retained, duplicate bool
	broker              string
	acknowledge         func()
}

// A link is one connection, in either version of the protocol.
type link struct {
	// alive ends when the connection does, with the cause.
	alive context.Context
	lose  context.CancelCauseFunc

	// publish returns a [component.Retry] unless the broker refused the message.
	publish     func(context.Context, *message) error
	subscribe   func(ctx context.Context, filter string, qos byte) error
	unsubscribe func(ctx context.Context, filter string) error
	disconnect  func()
}

// A broker makes links, and holds the current one.
type broker struct {
	addresses                []*url.URL
	version                  int
	clientID, user, password string
	tls                      ssl.Provider
	will                     *message
	clean                    bool
	expiry, timeout          time.Duration
	keepAlive                uint16
	// A consumer sets these four. window is how many messages it can hold.
	window    uint16
	receive   func(*message)
	connected func(*link)
	leaving   func(context.Context, *link)

	mu   sync.Mutex
	link *link
}

func newBroker(c *component.Config) *broker {
	b := &broker{
		addresses: component.Parsed(c, "Broker URI", parseBrokers), version: c.Int(version), tls: component.Service[ssl.Provider](c, "SSL Context Service"),
		clientID: cmp.Or(c.Text("Client ID"), "millrace"+rand.Text()[:15]), user: c.Text("Username"), password: c.Text("Password"),
		clean: c.Bool("Session State"), expiry: c.Duration("Session Expiry Interval"),
		timeout: time.Duration(c.Int("Connection Timeout")) * time.Second, keepAlive: uint16(min(c.Int("Keep Alive"), 65535)),
		window: 1, receive: func(*message) {}, connected: func(*link) {}, leaving: func(context.Context, *link) {},
	}
	if c.Has(will) {
		b.will = &message{topic: c.Text("Last Will Topic"), payload: []byte(c.Text(will)), qos: byte(c.Int("Last Will QoS Level")), retained: c.Bool("Last Will Retain")}
	}
	return b
}

// connect returns the current link, or a new one if that is lost.
func (b *broker) connect(ctx context.Context) (*link, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.link != nil && b.link.alive.Err() == nil {
		return b.link, nil
	}
	var failures error
	for _, address := range b.addresses {
		settings := &tls.Config{MinVersion: tls.VersionTLS12}
		if b.tls != nil {
			settings = b.tls.ClientConfig().Clone()
		}
		l, dial := &link{}, b.dial3
		if l.alive, l.lose = context.WithCancelCause(context.Background()); b.version == 5 {
			dial = b.dial5
		}
		limit, cancel := context.WithTimeout(ctx, b.timeout)
		err := dial(limit, l, address, settings)
		if cancel(); err == nil {
			b.link = l
			b.connected(l)
			return l, nil
		}
		l.lose(err)
		failures = errors.Join(failures, fmt.Errorf("connecting to %s: %w", address.Host, err))
	}
	return nil, component.Retry(failures)
}

func (b *broker) Stop(ctx context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.link != nil && b.link.alive.Err() == nil {
		b.leaving(ctx, b.link)
		b.link.disconnect()
		b.link.lose(nil)
	}
	return nil
}
