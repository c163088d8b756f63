// Package amqp consumes and publishes AMQP 0.9.1 messages.
//
// A processor has one connection, which it makes when it is triggered and again
// after it is lost. A received message is acknowledged only once it is on disk,
// and a FlowFile moves on only once the broker has routed and confirmed it.
package amqp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"sync"
	"time"

	rabbit "github.com/rabbitmq/amqp091-go"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/ssl"
)

const (
	byCertificate = "Client Certificate Authentication Enabled"
	connectLimit  = 30 * time.Second
)

var ignored = []string{"ssl-client-auth", "Client Auth", "Max Inbound Message Body Size"}

// properties returns a processor's own, followed by those of its connection.
func properties(own ...component.Property) []component.Property {
	return slices.Concat(own, []component.Property{
		{Name: "Brokers", Expressions: component.Environment, Validate: component.HostPortList, Description: "Brokers to try in turn, as host:port with commas between them, in place of Host Name and Port."},
		{Name: "Host Name", Default: "localhost", Expressions: component.Environment, Description: "The broker's host."},
		{Name: "Port", Default: "5672", Expressions: component.Environment, Validate: component.Port, Description: "Its port."},
		{Name: "Virtual Host", Expressions: component.Environment, Description: "The virtual host. Without it, /."},
		{Name: "Username", Aliases: []string{"User Name"}, Expressions: component.Environment, Description: "The user. Without it, guest."},
		{Name: "Password", Sensitive: true, Description: "The user's password."},
		{Name: "AMQP Version", Default: "0.9.1", Choices: component.OneOf("0.9.1"), Description: "The protocol's version."},
		{Name: "SSL Context Service", Aliases: []string{"ssl-context-service"}, Service: component.Interface[ssl.Provider](), Description: "Connects over TLS with this service's trust and identity."},
		component.Flag(byCertificate, "false", "Whether to log in as the certificate's subject.", "cert-authentication", "Use Client Certificate Authentication"),
	})
}

func check(c *component.Config) {
	if c.Bool(byCertificate) && !c.Has("SSL Context Service") {
		c.Invalid(byCertificate, "needs an SSL Context Service")
	}
	if c.Has("Username") && !c.Has("Password") && !c.Bool(byCertificate) {
		c.Missing("Password", "is needed with a Username")
	}
}

// A broker holds a connection with one channel.
type broker struct {
	addresses []string
	vhost     string
	login     rabbit.Authentication
	tls       ssl.Provider

	mu      sync.Mutex
	conn    *rabbit.Connection
	channel *rabbit.Channel
	// closed gives the reason for the channel's end.
	closed chan *rabbit.Error
}

func newBroker(c *component.Config) *broker {
	b := &broker{
		addresses: component.SplitList(c.Text("Brokers")), vhost: cmp.Or(c.Text("Virtual Host"), "/"), tls: component.Service[ssl.Provider](c, "SSL Context Service"),
		login: &rabbit.PlainAuth{Username: cmp.Or(c.Text("Username"), "guest"), Password: cmp.Or(c.Text("Password"), "guest")},
	}
	if len(b.addresses) == 0 {
		b.addresses = []string{net.JoinHostPort(c.Text("Host Name"), c.Text("Port"))}
	}
	if c.Bool(byCertificate) {
		b.login = &rabbit.ExternalAuth{}
	}
	return b
}

// connect makes sure of an open channel, and calls prepare if it is new. The caller holds mu.
func (b *broker) connect(ctx context.Context, prepare func() error) error {
	if b.channel != nil && !b.channel.IsClosed() {
		return nil
	}
	var failures error
	for _, address := range b.addresses {
		b.hangUp()
		err := b.dial(ctx, address)
		if err == nil {
			err = prepare()
		}
		if err == nil {
			return nil
		}
		failures = errors.Join(failures, fmt.Errorf("broker %s: %w", address, err))
	}
	b.hangUp()
	return component.Retry(failures)
}

func (b *broker) dial(ctx context.Context, address string) error {
	login := b.login
	if plain, ok := login.(*rabbit.PlainAuth); ok {
		login = new(*plain) // The client may wipe what it is given.
	}
	location := url.URL{Scheme: "amqp", Host: address}
	config := rabbit.Config{SASL: []rabbit.Authentication{login}, Vhost: b.vhost, Heartbeat: 20 * time.Second, Locale: "en_US",
		Dial: func(network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: connectLimit}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			// The client clears it after the handshake.
			return conn, conn.SetDeadline(time.Now().Add(connectLimit))
		}}
	if b.tls != nil {
		location.Scheme, config.TLSClientConfig = "amqps", b.tls.ClientConfig().Clone()
	}
	conn, err := rabbit.DialConfig(location.String(), config)
	if err != nil {
		return err
	}
	b.conn = conn
	if b.channel, err = conn.Channel(); err == nil {
		b.closed = b.channel.NotifyClose(make(chan *rabbit.Error, 1))
	}
	return err
}

// hangUp ends the connection, which gives the broker back all that is unacknowledged. The caller holds mu.
func (b *broker) hangUp() {
	if b.conn != nil {
		_ = b.conn.CloseDeadline(time.Now().Add(2 * time.Second)) // It may be lost already.
		b.conn, b.channel = nil, nil
	}
}

// reason returns why the channel closed, or nil if it has not or the client does not say.
func (b *broker) reason() *rabbit.Error {
	if b.channel.IsClosed() {
		select {
		case reason := <-b.closed:
			return reason
		case <-time.After(time.Second):
		}
	}
	return nil
}

func (b *broker) Stop(context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hangUp()
	return nil
}
