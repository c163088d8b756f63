//go:build integration

package mqtt_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/mqtt"
	"millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/test/servers"
)

type texts = map[string]string

// until runs a consumer until done holds for all that it has received.
func until(t *testing.T, h *componenttest.Harness, done func(componenttest.Outputs) bool) componenttest.Outputs {
	t.Helper()
	all := componenttest.Outputs{}
	for deadline := time.Now().Add(time.Minute); !done(all); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("got only %q\n%v\n%s", all.Contents("Message"), h.Err(), h.Log())
		}
		for relationship, files := range h.Run() {
			all[relationship] = append(all[relationship], files...)
		}
	}
	return all
}

func TestIntegrationMosquitto(t *testing.T) {
	for version, qos := range map[string]string{"0": "1", "5": "2"} {
		t.Run("version "+version, func(t *testing.T) {
			t.Parallel()
			uri, server := servers.Mosquitto(t)
			start := func(d *component.Definition, more texts) *componenttest.Harness {
				properties := texts{"Broker URI": "tcp://127.0.0.1:" + servers.FreePort(t) + "," + uri, "MQTT Specification Version": version, "Quality of Service": qos}
				if maps.Copy(properties, more); d == mqtt.Publish {
					properties["Retain Message"] = "false"
				}
				h := componenttest.New(t, d, properties, componenttest.Service("in", json.TreeReader, nil), componenttest.Service("out", json.Writer, nil))
				if d == mqtt.Consume {
					until(t, h, func(componenttest.Outputs) bool { return strings.Contains(h.Log(), "subscribed") })
				}
				return h
			}
			consumer := start(mqtt.Consume, texts{"Topic Filter": "n/#", "Client ID": "flow", "Session State": "false", "Max Queue Size": "5"})
			publisher := start(mqtt.Publish, texts{"Topic": "n/${k}", "Message Demarcator": ","})
			crash := func() {
				// Mosquitto saves a message after acknowledging it, but before it serves a new client.
				start(mqtt.Publish, texts{"Topic": "other"}).Run(componenttest.File{})
				server.Kill()
			}
			var sent []string
			send := func(h *componenttest.Harness) componenttest.Outputs {
				for range 25 {
					sent = append(sent, strconv.Itoa(len(sent)))
				}
				return h.Run(componenttest.File{Attributes: texts{"k": "x"}, Content: strings.Join(sent[len(sent)-25:], ",")})
			}
			if out := send(publisher); len(out["success"]) != 1 {
				t.Fatalf("got %v\n%s", out, publisher.Log())
			}
			if out := publisher.Run(componenttest.File{Attributes: texts{"k": "#"}}); len(out["failure"]) != 1 {
				t.Errorf("a wildcard gave %v", out)
			}

			// The consumer holds messages that it has not stored when it restarts. Then the broker crashes.
			consumer.Restart()
			crash()
			waiting := start(mqtt.Publish, texts{"Topic": "other"})
			if waiting.Run(componenttest.File{}); waiting.Pending() != 1 {
				t.Error("the FlowFile did not wait for the broker")
			}
			server.Restart()
			if out := send(publisher); len(out["success"]) != 1 {
				t.Fatalf("after the restart, got %v\n%s", out, publisher.Log())
			}
			out := until(t, consumer, func(out componenttest.Outputs) bool {
				return !slices.ContainsFunc(sent, func(n string) bool { return !slices.Contains(out.Contents("Message"), n) })
			})
			if a := out["Message"][0].Attributes; a["mqtt.topic"] != "n/x" || a["mqtt.topic.segment.1"] != "x" || a["mqtt.qos"] != qos {
				t.Errorf("the attributes are %v", a)
			}
			crash()
			server.Restart()
			send(start(mqtt.Publish, texts{"Topic": "n/y", "Message Demarcator": ","}))
			until(t, consumer, func(out componenttest.Outputs) bool { return slices.Contains(out.Contents("Message"), "74") })

			consumer = start(mqtt.Consume, texts{"Topic Filter": "r", "Group ID": "g", "Record Reader": "in", "Record Writer": "out"})
			start(mqtt.Publish, texts{"Topic": "r", "Record Reader": "in", "Record Writer": "out"}).Run(componenttest.File{Content: `[{"a":1},{"a":2}]`})
			start(mqtt.Publish, texts{"Topic": "r"}).Run(componenttest.File{Content: `{"b":"new"}`}, componenttest.File{Content: "{broken"})
			out = until(t, consumer, func(out componenttest.Outputs) bool { return len(out["parse.failure"]) == 1 })
			if got := strings.Join(out.Contents("Message"), ""); strings.Count(got, `"_topic":"r"`) != 3 || !strings.Contains(got, `"a":2`) || !strings.Contains(got, `"b":"new"`) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestIntegrationAStopKeepsWhatTheBrokerWillNotSendAgain(t *testing.T) {
	uri, _ := servers.Mosquitto(t)
	for _, version := range []string{"0", "5"} {
		// The queue holds few of them, so the rest are still in the socket.
		consumer := componenttest.New(t, mqtt.Consume, texts{"Broker URI": uri, "MQTT Specification Version": version, "Topic Filter": version, "Max Queue Size": "3"})
		until(t, consumer, func(componenttest.Outputs) bool { return strings.Contains(consumer.Log(), "subscribed") })
		sent := strings.Split("a b c d e f g h i j k l m n o p \xff", " ")
		publisher := componenttest.New(t, mqtt.Publish, texts{"Broker URI": uri, "Topic": version, "Quality of Service": "1", "Retain Message": "false", "Message Demarcator": " "})
		if out := publisher.Run(componenttest.File{Content: strings.Join(sent, " ")}); len(out["success"]) != 1 {
			t.Fatalf("got %v\n%s", out, publisher.Log())
		}
		consumer.Restart()
		consumer.Restart()
		out := consumer.Run()
		if got := out.Contents("Message"); !slices.Equal(got, sent) || out["Message"][0].Attributes["mqtt.topic"] != version {
			t.Errorf("version %s gave %q", version, got)
		}
		consumer.Restart()
		if got := consumer.Run(); len(got) > 0 {
			t.Errorf("version %s then gave %q", version, got)
		}
	}
}
