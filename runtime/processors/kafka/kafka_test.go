package kafka

import (
	"context"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/avro"
	"millrace.dev/millrace/runtime/services/csv"
	"millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/runtime/services/kafka"
	"millrace.dev/millrace/test/servers"
)

type (
	settings = map[string]string
	file     = componenttest.File
)

func equal(t testing.TB, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func with(base settings, more ...settings) settings {
	all := maps.Clone(base)
	for _, m := range more {
		maps.Copy(all, m)
	}
	return all
}

// A broker is a cluster under test, fake or real.
type broker struct {
	t       testing.TB
	address string
	// services are added to each harness.
	services []componenttest.Option
}

// fake starts a cluster whose topic "one" has one partition, and "four" four.
func fake(t testing.TB, options ...kfake.Opt) (broker, *kfake.Cluster) {
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(3), kfake.SeedTopics(1, "one"), kfake.SeedTopics(4, "four"))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return broker{t: t, address: cluster.ListenAddrs()[0]}, cluster
}

// unreachable returns a cluster that is down. The port of one that was closed could go to another test's.
func unreachable(t testing.TB) broker {
	return broker{t: t, address: "127.0.0.1:" + servers.FreePort(t)}
}

// harness runs a processor against b. NiFi 2's types get a service with these client properties.
func (b broker) harness(d *component.Definition, properties settings, client ...settings) *componenttest.Harness {
	b.t.Helper()
	connection := with(settings{"bootstrap.servers": b.address, "security.protocol": "PLAINTEXT", "ack.wait.time": "1 min", "max.block.ms": "1 min"}, client...)
	options := []componenttest.Option{
		componenttest.Service("json", json.TreeReader, nil), componenttest.Service("json out", json.Writer, nil),
		componenttest.Service("csv", csv.Reader, nil), componenttest.Service("csv out", csv.Writer, nil),
		componenttest.Service("avro", avro.Reader, nil), componenttest.Service("avro out", avro.Writer, nil),
		componenttest.Service("strict", json.Writer, settings{
			"Schema Access Strategy": "schema-text-property",
			"Schema Text":            `{"type":"record","name":"r","fields":[{"name":"n","type":"int"}]}`,
		}),
	}
	options = append(options, b.services...)
	if d.Property(connectionService) == nil {
		return componenttest.New(b.t, d, with(connection, properties), options...)
	}
	return componenttest.New(b.t, d, with(properties, settings{connectionService: "kafka"}),
		append(options, componenttest.Service("kafka", kafka.ConnectionService, connection))...)
}

func (b broker) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.address), kgo.AllowAutoTopicCreation(), kgo.MetadataMinAge(50*time.Millisecond))...)
	if err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(client.Close)
	return client
}

func (b broker) send(topic string, messages ...*kgo.Record) {
	b.t.Helper()
	client := b.client(kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1))
	if err := client.ProduceSync(b.t.Context(), messages...).FirstErr(); err != nil {
		b.t.Fatal(err)
	}
}

// read returns the first n committed messages of a topic.
func (b broker) read(topic string, n int) (messages []*kgo.Record) {
	b.t.Helper()
	client := b.client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(50*time.Millisecond))
	ctx, cancel := context.WithTimeout(b.t.Context(), time.Minute)
	defer cancel()
	for len(messages) < n {
		if messages = append(messages, client.PollFetches(ctx).Records()...); ctx.Err() != nil {
			b.t.Fatalf("got %d of %d messages", len(messages), n)
		}
	}
	return messages
}

func texts(values ...string) (messages []*kgo.Record) {
	for _, value := range values {
		messages = append(messages, kgo.StringRecord(value))
	}
	return messages
}

func values(messages []*kgo.Record) (values []string) {
	for _, m := range messages {
		values = append(values, string(m.Value))
	}
	return values
}

func TestProblems(t *testing.T) {
	consume := settings{"topic": "t", "group.id": "g"}
	for _, test := range []struct {
		given    settings
		property string
		code     component.Code
	}{
		{settings{"client.id": "etl", "linger.ms": "5", "session.timeout.ms": "30 secs", "bootstrap.servers": "SSL://a:1, b:2"}, "", ""},
		{settings{"ssl.truststore.location": "/x"}, "ssl.truststore.location", component.UnsupportedSetting},
		{settings{"interceptor.classes": "com.example.Masker"}, "interceptor.classes", component.UnsupportedSetting},
		{settings{"fetch.min.bytes": "many"}, "fetch.min.bytes", component.Invalid},
		{settings{"security.protocol": "SASL_SSL"}, "kerberos-user-service", component.MissingValue},
		{settings{"security.protocol": "SASL_SSL", "sasl.mechanism": "PLAIN", "sasl.username": "u"}, "sasl.password", component.MissingValue},
		{settings{"topic_type": "pattern", "topic": "(?!x).*"}, "Topics", component.UnsupportedSetting},
		{settings{"topic_type": "pattern", "topic": "("}, "Topics", component.Invalid},
	} {
		problems := componenttest.Problems(Consume26, with(consume, test.given))
		if len(problems) != min(len(test.property), 1) || len(problems) > 0 && (problems[0].Property != test.property || problems[0].Code != test.code) {
			t.Errorf("%v: got %v", test.given, problems)
		}
	}
}

func TestLogins(t *testing.T) {
	t.Parallel()
	b, _ := fake(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "ann", `p"w`), kfake.Superuser("SCRAM-SHA-512", "bob", "secret"))
	login := settings{"topic": "one", "security.protocol": "SASL_PLAINTEXT"}
	for _, given := range []settings{
		{"sasl.mechanism": "SCRAM-SHA-512", "sasl.username": "bob", "sasl.password": "secret"},
		{"sasl.mechanism": "PLAIN", "sasl.jaas.config": `org.apache.kafka.common.security.plain.PlainLoginModule required username='ann' password="p\"w";`},
	} {
		equal(t, b.harness(Publish26, with(login, given)).Run(file{Content: "x"}).Contents("success"), []string{"x"})
	}
}

// BenchmarkMessages publishes records in each format, and consumes them again.
func BenchmarkMessages(b *testing.B) {
	for _, format := range []string{"json", "csv", "avro"} {
		publish := func(b *testing.B) broker {
			cluster, _ := fake(b)
			h := cluster.harness(Publish, with(toOne, csvToJSON, settings{"Record Writer": format + " out"}))
			input := file{Content: "id,name,city,total,paid\n" + strings.Repeat("1,customer 1,Lisbon,12.5,true\n", b.N)}
			b.ReportAllocs()
			b.ResetTimer()
			equal(b, len(h.Run(input)["success"]), 1)
			return cluster
		}
		b.Run("publish/"+format, func(b *testing.B) { publish(b) })
		b.Run("consume/"+format, func(b *testing.B) {
			h := publish(b).harness(Consume, with(fromStart, asRecords, settings{"Record Reader": format}))
			b.ResetTimer()
			equal(b, len(h.Run()["parse failure"]), 0)
		})
	}
}

func expectLog(t testing.TB, h *componenttest.Harness, want string) {
	t.Helper()
	if !strings.Contains(h.Log(), want) {
		t.Errorf("the log lacks %q:\n%s", want, h.Log())
	}
}
