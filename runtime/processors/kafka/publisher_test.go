package kafka

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"millrace.dev/millrace/runtime/component"
)

var (
	toOne     = settings{"Topic Name": "one"}
	csvToJSON = settings{"Record Reader": "csv", "Record Writer": "json out"}
)

func TestPublishFlowFiles(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	h := b.harness(Publish, settings{
		"Topic Name": "${to}", "FlowFile Attribute Header Pattern": "trace", "Kafka Key Attribute Encoding": "hex", "max.request.size": "1 KB",
	}, settings{"max.block.ms": "500 millis"})
	got := h.Run(
		file{Content: "a", Attributes: settings{"to": "one", "kafka.key": "6b", "trace": "t1"}},
		file{Content: "no topic"},
		file{Content: "no such topic", Attributes: settings{"to": "absent"}},
		file{Content: "bad key", Attributes: settings{"to": "one", "kafka.key": "k"}},
		file{Content: strings.Repeat("x", 2000), Attributes: settings{"to": "one"}},
		file{Attributes: settings{"to": "one", "kafka.tombstone": "true"}},
		file{Attributes: settings{"to": "one"}})
	equal(t, got.Contents("success"), []string{"a", "", ""})
	equal(t, len(got["failure"]), 4)
	sent := b.read("one", 3)
	equal(t, []any{string(sent[0].Key), sent[0].Headers}, []any{"k", []kgo.RecordHeader{{Key: "trace", Value: []byte("t1")}}})
	equal(t, []bool{sent[1].Value == nil, sent[2].Value == nil}, []bool{true, false})
}

func TestAFailingFlowFileLeavesNothingInATransaction(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	h := b.harness(Publish26, with(toOne, settings{"message-demarcator": "||", "max.request.size": "100 B"}))
	got := h.Run(file{Content: "a||||b||"}, file{Content: "half||" + strings.Repeat("x", 200)}, file{Content: "c"})
	equal(t, got.Contents("success"), []string{"a||||b||", "c"})
	equal(t, []any{got["success"][0].Attributes["msg.count"], len(got["failure"])}, []any{"2", 1})
	equal(t, values(b.read("one", 3)), []string{"a", "b", "c"})
}

func TestPublishRecords(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	b.harness(PublishRecord26, with(toOne, csvToJSON, settings{"message-key-field": "id", "acks": "0", "use-transactions": "false"})).
		Run(file{Content: "id,name\n1,ann\n2,bob\n"})
	sent := b.read("one", 2)
	equal(t, values(sent), []string{`{"id":1,"name":"ann"}`, `{"id":2,"name":"bob"}`})
	equal(t, string(sent[1].Key), "2")

	got := b.harness(Publish, with(toOne, settings{
		"Record Reader": "json", "Record Writer": "json out", "Record Key Writer": "json out",
		"Publish Strategy": "USE_WRAPPER", "Record Metadata Strategy": "FROM_RECORD",
	})).Run(
		file{Content: `{"key":{"id":1},"value":{"n":1},"headers":{"h":"v"},"metadata":{"topic":"four","partition":3}}`},
		file{Content: `{"key":[104,105],"value":null,"metadata":{"topic":"four","partition":3}}`},
		file{Content: `{"key":"no wrapper"}`})
	equal(t, len(got["failure"]), 1)
	sent = b.read("four", 2)
	equal(t, []any{string(sent[0].Key), string(sent[0].Value), sent[0].Partition, sent[0].Headers},
		[]any{`{"id":1}`, `{"n":1}`, int32(3), []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}})
	equal(t, []any{string(sent[1].Key), sent[1].Value == nil}, []any{"hi", true})
}

func TestPartitioners(t *testing.T) {
	t.Parallel()
	for class, test := range map[string]struct {
		given settings
		want  map[string]int32
	}{
		// Kafka's Utils.murmur2 gives -973932308 for "21", -790332482 for "foobar" and 479470107 for "abc".
		byKey: {settings{"message-key-field": "k"}, map[string]int32{"21": 0, "foobar": 2, "abc": 3}},
		// Their String.hashCode is 1599, -1268878963 and 96354.
		byRecordPath: {settings{"partition": "/k"}, map[string]int32{"21": 3, "foobar": 3, "abc": 2}},
		byExpression: {settings{"partition": "${literal('abc')}"}, map[string]int32{"21": 2, "foobar": 2, "abc": 2}},
		inTurn:       {settings{}, map[string]int32{"21": 0, "foobar": 1, "abc": 2}},
	} {
		b, _ := fake(t)
		b.harness(PublishRecord26, with(test.given, settings{"topic": "four", "partitioner.class": class, "Record Reader": "json", "Record Writer": "json out"})).
			Run(file{Content: `{"k":"21"} {"k":"foobar"} {"k":"abc"}`})
		got := map[string]int32{}
		for _, m := range b.read("four", 3) {
			got[strings.Split(string(m.Value), `"`)[3]] = m.Partition
		}
		equal(t, got, test.want)
	}
}

func TestFaultsOfTheClusterKeepFlowFilesQueued(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	h := b.harness(Publish, settings{"Topic Name": "absent"}, settings{"max.block.ms": "500 millis"})
	equal(t, []int{len(h.Run(file{Content: "a"})), h.Pending()}, []int{0, 1})
	expectLog(t, h, "UNKNOWN_TOPIC_OR_PARTITION")

	h = b.harness(Publish, with(toOne, settings{"Failure Strategy": "Rollback", "max.request.size": "1 B"}))
	equal(t, []int{len(h.Run(file{Content: "too long"})), h.Pending()}, []int{0, 1})

	b = unreachable(t)
	h = b.harness(Publish, toOne, settings{"ack.wait.time": "100 millis", "max.block.ms": "100 millis"})
	equal(t, []int{len(h.Run(file{Content: "a"}, file{Content: "b"})), h.Pending()}, []int{0, 2})
	expectLog(t, h, "sending to Kafka at "+b.address)
}

func TestAnUnansweredBatchIsSentAgainInOrder(t *testing.T) {
	t.Parallel()
	for _, transactions := range []string{"true", "false"} {
		b, cluster := fake(t)
		var silent atomic.Bool
		silent.Store(true)
		cluster.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
			cluster.KeepControl()
			return nil, nil, silent.Load()
		})
		var p component.Processor
		d := *Publish
		d.NewProcessor = func(c *component.Config) (_ component.Processor, err error) {
			p, err = Publish.NewProcessor(c)
			return p, err
		}
		h := b.harness(&d, with(toOne, settings{"Transactions Enabled": transactions}), settings{"delivery.timeout.ms": "500"})
		equal(t, []int{len(h.Run(file{Content: "a"}, file{Content: "b"})), h.Pending()}, []int{0, 2})
		silent.Store(false)
		// To give up on an answer that is only slow would send a part again.
		p.(*publisher).resting[0].patience = time.Minute
		got := h.Run(file{Content: "c"}).Contents("success")
		for deadline := time.Now().Add(time.Minute); h.Pending() > 0 && time.Now().Before(deadline); {
			got = append(got, h.Run().Contents("success")...)
		}
		equal(t, got, []string{"a", "b", "c"})
		equal(t, values(b.read("one", 3))[:3], got)
	}
}
