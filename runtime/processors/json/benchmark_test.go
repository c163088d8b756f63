package json_test

import (
	"log/slog"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/attributes"
	"millrace.dev/millrace/runtime/processors/json"
)

const event = `{"id":"5f0c9a52-7d1e-4b6f-9a43-0d2e8c71b3aa","time":"2026-03-14T09:26:53.589Z","type":"purchase",` +
	`"user":{"id":481516,"name":"Zoë Müller","country":"DE","tags":["new","mobile"]},` +
	`"order":{"amount":219.95,"currency":"EUR","lines":[{"sku":"A-1001","qty":2},{"sku":"B-2002","qty":1}]},` +
	`"client":{"ip":"192.0.2.17","agent":"Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/128.0"}}`

// discard is a session that leaves the engine's work out of a measurement.
type discard struct{ component.Session }

func (discard) Transfer(*component.FlowFile, string) {}

// BenchmarkEvent takes one event through the processors of a typical routing flow.
func BenchmarkEvent(b *testing.B) {
	var chain []component.Transformer
	add := func(d *component.Definition, values props) {
		properties := component.Properties{}
		for key, text := range values {
			properties.Set(key, text)
		}
		c := d.Configure(component.Settings{Properties: properties}, &component.Host{Log: slog.Default()})
		t, err := d.NewTransformer(c)
		if err != nil || c.Problems().HasErrors() {
			b.Fatal(err, c.Problems())
		}
		chain = append(chain, t)
	}
	add(json.EvaluateJSONPath, props{"Destination": "flowfile-attribute", "type": "$.type", "user": "$.user.id", "amount": "$.order.amount"})
	add(attributes.UpdateAttribute, props{"key": "${type:toUpper()}-${user}"})
	add(attributes.RouteOnAttribute, props{"purchase": "${type:equals('purchase')}", "refund": "${type:equals('refund')}"})
	add(json.AttributesToJSON, props{"Destination": "flowfile-content", "Attributes List": "type,user,amount,key"})
	in, f := component.NewFlowFile(), new(component.FlowFile)
	in.Content = component.ContentOf([]byte(event))
	var s component.Session = discard{}
	b.ReportAllocs()
	for b.Loop() {
		*f = *in
		for _, t := range chain {
			if err := t.Transform(b.Context(), s, f); err != nil {
				b.Fatal(err)
			}
		}
	}
}
