package mqtt

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"time"

	"github.com/eclipse/paho.golang/packets"
	v5 "github.com/eclipse/paho.golang/paho"
	v3 "github.com/eclipse/paho.mqtt.golang"

	"millrace.dev/millrace/runtime/component"
)

const (
	// Reason codes from firstRefusal up are errors.
	firstRefusal  = 0x80
	quotaExceeded = 0x97
	// ackInterval is how often the version 5 client sends the acknowledgements that are due.
	ackInterval = 20 * time.Millisecond
	// replyLimit is how long a broker may take to acknowledge.
	replyLimit = 2 * time.Minute
)

func (b *broker) dial3(ctx context.Context, l *link, address *url.URL, settings *tls.Config) error {
	name := address.Redacted()
	o := v3.NewClientOptions().AddBroker(address.String()).SetClientID(b.clientID).SetUsername(b.user).SetPassword(b.password).
		SetProtocolVersion(uint(b.version)).SetTLSConfig(settings).SetCleanSession(b.clean).SetAutoReconnect(false).SetAutoAckDisabled(true).
		SetConnectTimeout(b.timeout).SetWriteTimeout(replyLimit).SetKeepAlive(time.Duration(b.keepAlive) * time.Second).
		SetConnectionLostHandler(func(_ v3.Client, err error) { l.lose(err) }).
		SetDefaultPublishHandler(func(_ v3.Client, m v3.Message) {
			b.receive(&message{m.Topic(), m.Payload(), m.Qos(), m.Retained(), m.Duplicate(), name, m.Ack})
		})
	if b.will != nil {
		o.SetBinaryWill(b.will.topic, b.will.payload, b.will.qos, b.will.retained)
	}
	client := v3.NewClient(o)
	wait := func(ctx context.Context, token v3.Token) error {
		select {
		case <-token.Done():
			return token.Error()
		case <-l.alive.Done():
			return context.Cause(l.alive)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	l.disconnect = func() { client.Disconnect(250) }
	context.AfterFunc(l.alive, l.disconnect)
	l.publish = func(ctx context.Context, m *message) error {
		return component.Retry(wait(ctx, client.Publish(m.topic, m.qos, m.retained, m.payload)))
	}
	l.subscribe = func(ctx context.Context, filter string, qos byte) error {
		token := client.Subscribe(filter, qos, nil)
		if err := wait(ctx, token); err != nil {
			return err
		}
		for _, code := range token.(*v3.SubscribeToken).Result() {
			if code >= firstRefusal {
				return errors.New("the broker refused")
			}
		}
		return nil
	}
	l.unsubscribe = func(ctx context.Context, filter string) error { return wait(ctx, client.Unsubscribe(filter)) }
	return wait(ctx, client.Connect())
}

func (b *broker) dial5(ctx context.Context, l *link, address *url.URL, settings *tls.Config) error {
	dial := new(net.Dialer).DialContext
	if address.Scheme == "ssl" {
		dial = (&tls.Dialer{Config: settings}).DialContext
	} else if address.Scheme != "tcp" {
		return errors.New("MQTT 5 needs tcp:// or ssl://")
	}
	conn, err := dial(ctx, "tcp", address.Host)
	if err != nil {
		return err
	}
	context.AfterFunc(l.alive, func() { conn.Close() })
	name := address.Redacted()
	client := v5.NewClient(v5.ClientConfig{
		Conn: packets.NewThreadSafeConn(conn), EnableManualAcknowledgment: true, SendAcksInterval: ackInterval, PacketTimeout: replyLimit,
		OnClientError:      l.lose,
		OnServerDisconnect: func(d *v5.Disconnect) { l.lose(fmt.Errorf("the broker disconnected with reason %#x", d.ReasonCode)) },
		OnPublishReceived: []func(v5.PublishReceived) (bool, error){func(r v5.PublishReceived) (bool, error) {
			m := r.Packet
			// An acknowledgement that fails only brings the message again.
			b.receive(&message{m.Topic, m.Payload, m.QoS, m.Retain, m.Duplicate(), name, func() { _ = r.Client.Ack(m) }})
			return true, nil
		}},
	})
	l.disconnect = func() {
		time.Sleep(2 * ackInterval)
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		_ = client.Disconnect(&v5.Disconnect{})
	}
	l.publish = func(ctx context.Context, m *message) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(l.alive, cancel)()
		reply, err := client.Publish(ctx, &v5.Publish{Topic: m.topic, Payload: m.payload, QoS: m.qos, Retain: m.retained})
		if reply != nil && reply.ReasonCode >= firstRefusal {
			if err = fmt.Errorf("the broker refused the message with reason %#x", reply.ReasonCode); reply.ReasonCode != quotaExceeded {
				return err
			}
		} else if errors.Is(err, v5.ErrInvalidArguments) {
			return err
		}
		return component.Retry(err)
	}
	l.subscribe = func(ctx context.Context, filter string, qos byte) error {
		_, err := client.Subscribe(ctx, &v5.Subscribe{Subscriptions: []v5.SubscribeOptions{{Topic: filter, QoS: qos}}})
		return err
	}
	l.unsubscribe = func(ctx context.Context, filter string) error {
		_, err := client.Unsubscribe(ctx, &v5.Unsubscribe{Topics: []string{filter}})
		return err
	}
	request := &v5.Connect{
		ClientID: b.clientID, KeepAlive: b.keepAlive, CleanStart: b.clean, Properties: &v5.ConnectProperties{ReceiveMaximum: &b.window, RequestProblemInfo: true},
		Username: b.user, UsernameFlag: b.user != "", Password: []byte(b.password), PasswordFlag: b.password != "",
	}
	if !b.clean {
		request.Properties.SessionExpiryInterval = new(uint32(min(b.expiry.Seconds(), math.MaxUint32)))
	}
	if b.will != nil {
		request.WillMessage = &v5.WillMessage{Topic: b.will.topic, Payload: b.will.payload, QoS: b.will.qos, Retain: b.will.retained}
	}
	_, err = client.Connect(ctx, request)
	return err
}
