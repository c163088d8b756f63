//go:build integration

package amqp_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	rabbit "github.com/rabbitmq/amqp091-go"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/amqp"
	"millrace.dev/millrace/test/servers"
)

type texts = map[string]string

func TestIntegrationRabbitMQ(t *testing.T) {
	port, server := servers.RabbitMQ(t)
	// declare makes sure of a queue, and returns the number of messages in it.
	declare := func(name string, arguments rabbit.Table) int {
		conn, err := rabbit.Dial("amqp://guest:guest@127.0.0.1:" + port)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		channel, err := conn.Channel()
		if err != nil {
			t.Fatal(err)
		}
		queue, err := channel.QueueDeclare(name, true, false, false, false, arguments)
		if err != nil {
			t.Fatal(err)
		}
		return queue.Messages
	}
	declare("orders", nil)
	declare("full", rabbit.Table{"x-max-length": 0, "x-overflow": "reject-publish"})
	brokers := "127.0.0.1:" + servers.FreePort(t) + ",127.0.0.1:" + port
	publisher := componenttest.New(t, amqp.Publish, texts{"Brokers": brokers, "Exchange Name": "${x}", "Routing Key": "${k}", "User Name": "guest", "Password": "guest"})
	consumer := componenttest.New(t, amqp.Consume, texts{"Brokers": brokers, "Queue": "orders"})
	if out := consumer.Run(); len(out) != 0 || consumer.Err() != nil {
		t.Fatalf("got %v, %v", out, consumer.Err())
	}
	var sent []string
	orders := func() (files []componenttest.File) {
		for range 300 {
			sent = append(sent, strconv.Itoa(len(sent)))
			files = append(files, componenttest.File{Attributes: texts{"k": "orders", "amqp$headers": "{a=1,b=x=y}", "amqp$type": "order"}, Content: sent[len(sent)-1]})
		}
		return files
	}
	out := publisher.Run(slices.Insert(orders(), 290,
		componenttest.File{Attributes: texts{"k": "nowhere"}, Content: "unroutable"},
		componenttest.File{Attributes: texts{"k": "orders", "x": "missing"}, Content: "no exchange"},
		componenttest.File{Attributes: texts{"k": "orders", "amqp$userId": "other"}, Content: "refused"})...)
	if len(out["success"]) != 300 || !slices.Equal(out.Contents("failure"), []string{"unroutable", "no exchange", "refused"}) {
		t.Fatalf("%d succeeded and %q failed\n%s", len(out["success"]), out.Contents("failure"), publisher.Log())
	}
	full := componenttest.New(t, amqp.Publish, texts{"Brokers": brokers, "Routing Key": "full"})
	if full.Run(componenttest.File{Content: "x"}); full.Pending() != 1 {
		t.Error("a message for a full queue did not wait")
	}

	// The consumer holds messages that it has not stored when the broker crashes.
	server.Kill()
	if out := publisher.Run(orders()...); len(out) != 0 || publisher.Pending() != 300 {
		t.Errorf("with the broker down, %d wait", publisher.Pending())
	}
	server.Restart()
	received := map[string]texts{}
	for deadline := time.Now().Add(time.Minute); len(received) < len(sent); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("got %d of %d, and %d wait\n%v\n%v", len(received), len(sent), publisher.Pending(), publisher.Err(), consumer.Err())
		}
		publisher.Run()
		for _, f := range consumer.Run()["success"] {
			received[f.Content] = f.Attributes
		}
	}
	if a := received["0"]; a["amqp$headers"] != "{a=1,b=x=y}" || a["amqp$type"] != "order" || a["amqp$deliveryMode"] != "2" || a["amqp$routingKey"] != "orders" {
		t.Errorf("the attributes are %v", a)
	}
	if consumer.Restart(); declare("orders", nil) != 0 {
		t.Error("stored messages were not acknowledged")
	}
}
