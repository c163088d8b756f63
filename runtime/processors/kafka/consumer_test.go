package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
)

var (
	fromStart = settings{"Topics": "one", "Group ID": "g", "auto.offset.reset": "earliest"}
	asRecords = settings{"Processing Strategy": "RECORD", "Record Reader": "json", "Record Writer": "json out"}
)

func TestConsumeFlowFiles(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	b.send("one",
		&kgo.Record{Key: []byte("k"), Value: []byte("a"), Timestamp: time.UnixMilli(7), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("t1")}, {Key: "other"}}},
		&kgo.Record{Key: []byte("gone")}, &kgo.Record{Value: []byte{}})
	h := b.harness(Consume, with(fromStart, settings{"Header Name Pattern": "tr.*", "Header Name Prefix": "h.", "Key Attribute Encoding": "hex"}))
	got := h.Run()["success"]
	if len(got) != 3 {
		t.Fatalf("got %v\n%s", got, h.Log())
	}
	for name, want := range (settings{
		"kafka.topic": "one", "kafka.partition": "0", "kafka.offset": "0", "kafka.timestamp": "7", "kafka.key": "6b", "h.trace": "t1", "kafka.header.count": "2",
	}) {
		equal(t, got[0].Attributes[name], want)
	}
	equal(t, []string{got[1].Attributes["kafka.tombstone"], got[2].Attributes["kafka.tombstone"]}, []string{"true", ""})

	h.Restart()
	b.send("one", texts("b")...)
	equal(t, h.Run().Contents("success"), []string{"b"})
}

func TestLatestIsFixedAtTheFirstJoin(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	b.send("one", texts("before")...)
	h := b.harness(Consume26, settings{"topic": "o.e", "topic_type": "pattern", "group.id": "g"})
	equal(t, len(h.Run()), 0)
	h.Restart()
	b.send("one", texts("while it was down")...)
	equal(t, h.Run().Contents("success"), []string{"while it was down"})
}

func TestConsumeDemarcated(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	b.send("one", kgo.KeyStringRecord("x", "1"), kgo.KeyStringRecord("y", "2"), kgo.KeyStringRecord("x", "3"))
	got := b.harness(Consume26, with(fromStart, settings{"message-demarcator": "|", "separate-by-key": "true"})).Run()
	equal(t, got.Contents("success"), []string{"1|3", "2"})
	first := got["success"][0].Attributes
	equal(t, []string{first["kafka.key"], first["kafka.count"], first["kafka.max.offset"]}, []string{"x", "2", "2"})
}

func TestConsumeRecords(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	b.send("one", texts(`{"n":1}`, `{"n":"x"}`, `{"n":2} {"n":`, `[{"n":3},{"n":4}]`)...)
	got := b.harness(Consume, with(fromStart, asRecords)).Run()
	equal(t, got.Contents("success"), []string{`[{"n":1},{"n":3},{"n":4}]`, `[{"n":"x"}]`})
	equal(t, got.Contents("parse failure"), []string{`{"n":2} {"n":`})
	equal(t, got["success"][0].Attributes["record.count"], "3")

	got = b.harness(ConsumeRecord26, with(fromStart, settings{"Group ID": "strict", "record-reader": "json", "record-writer": "strict"})).Run()
	equal(t, got.Contents("success"), []string{`[{"n":1}]`, `[{"n":3},{"n":4}]`})
	equal(t, got.Contents("parse.failure"), []string{`{"n":2} {"n":`, `{"n":"x"}`})
}

func TestOutputStrategies(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	at := time.UnixMilli(7)
	b.send("one", &kgo.Record{Key: []byte(`{"id":1}`), Value: []byte(`{"n":1}`), Timestamp: at, Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}},
		&kgo.Record{Key: []byte(`{"id":2}`), Timestamp: at})
	const place = `"topic":"one","partition":0,"offset":0,"timestamp":7`
	for _, test := range []struct {
		given settings
		want  []string
	}{
		{settings{"Output Strategy": "INJECT_OFFSET"}, []string{`[{"n":1,"kafkaOffset":0}]`}},
		{settings{"Output Strategy": "INJECT_METADATA", "Key Format": "string"},
			[]string{`[{"n":1,"kafkaMetadata":{` + place + `,"key":"{\"id\":1}","headers":{"h":"v"}}}]`}},
		{settings{"Output Strategy": "USE_WRAPPER", "Key Format": "record", "Key Record Reader": "json"}, []string{
			`[{"key":{"id":1},"value":{"n":1},"headers":{"h":"v"},"metadata":{` + place + `}}]`,
			`[{"key":{"id":2},"value":null,"headers":{},"metadata":{"topic":"one","partition":0,"offset":1,"timestamp":7}}]`,
		}},
	} {
		group := settings{"Group ID": test.given["Output Strategy"]}
		equal(t, b.harness(Consume, with(fromStart, asRecords, test.given, group)).Run().Contents("success"), test.want)
	}
}

// failing returns Consume, with sessions that roll back after reading for as long as fail is set.
func failing(fail *atomic.Bool) *component.Definition {
	d := *Consume
	d.NewProcessor = func(c *component.Config) (component.Processor, error) {
		p, err := Consume.NewProcessor(c)
		inner := p.(*consumer)
		join := inner.bundle
		inner.bundle = func(ctx context.Context, s component.Session, messages []*kgo.Record) (bool, error) {
			if fail.Load() {
				return false, errors.New("the disk is full")
			}
			return join(ctx, s, messages)
		}
		return p, err
	}
	return &d
}

func TestWhatIsNotStoredIsReadAgain(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	var fail atomic.Bool
	h := b.harness(failing(&fail), with(fromStart, settings{"Processing Strategy": "DEMARCATOR", "Message Demarcator": ","}))
	for _, restart := range []bool{false, true} {
		b.send("one", texts("a", "b")...)
		fail.Store(true)
		for h.Run(); h.Err() == nil; {
			h.Run()
		}
		if fail.Store(false); restart {
			h.Restart()
		}
		equal(t, await(t, h, 1), []string{"a,b"})
	}
}

// await runs a source until it has brought n FlowFiles.
func await(t *testing.T, h *componenttest.Harness, n int) (got []string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); len(got) < n; got = append(got, h.Run().Contents("success")...) {
		if time.Now().After(deadline) {
			t.Fatalf("got %d of %d FlowFiles\n%s", len(got), n, h.Log())
		}
	}
	return got
}

func TestRebalanceNeitherLosesNorRepeats(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	testRebalance(b)
}

func testRebalance(b broker) {
	var want, got []string
	member := func() *componenttest.Harness {
		return b.harness(Consume, with(fromStart, settings{"Topics": "four"}), settings{"heartbeat.interval.ms": "100", "max.poll.records": "7"})
	}
	first, second := member(), member()
	round := func(members ...*componenttest.Harness) {
		var messages []*kgo.Record
		for i := range 40 {
			want = append(want, fmt.Sprintf("%03d", len(want)))
			messages = append(messages, &kgo.Record{Partition: int32(i % 4), Value: []byte(want[len(want)-1])})
		}
		b.send("four", messages...)
		for deadline := time.Now().Add(time.Minute); len(got) < len(want) && time.Now().Before(deadline); {
			for _, h := range members {
				got = append(got, h.Run().Contents("success")...)
			}
		}
	}
	round(first)
	round(second, first)
	first.Restart() // it leaves, and is not run again
	round(second)
	slices.Sort(got)
	equal(b.t, got, want)
}

func TestFormatsSurviveARoundTrip(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	b.harness(Publish, with(toOne, settings{"Record Reader": "csv", "Record Writer": "avro out"})).Run(file{Content: "id,name\n1,ann\n2,bob\n"})
	b.send("one", texts("not Avro")...)
	got := b.harness(Consume, with(fromStart, asRecords, settings{"Record Reader": "avro", "Output Strategy": "INJECT_OFFSET"})).Run()
	equal(t, got.Contents("success"), []string{`[{"id":1,"name":"ann","kafkaOffset":0},{"id":2,"name":"bob","kafkaOffset":1}]`})
	equal(t, got.Contents("parse failure"), []string{"not Avro"})
}

func TestConsumerTellsEmptyFromUnreachable(t *testing.T) {
	t.Parallel()
	b, _ := fake(t)
	h := b.harness(Consume, with(fromStart, settings{"Topics": "absent"}))
	if h.Run(); h.Err() != nil {
		t.Error(h.Err())
	}
	expectLog(t, h, "None of the topics exists yet")

	b = unreachable(t)
	h = b.harness(Consume, fromStart, settings{"Client Timeout": "100 millis"})
	if h.Run(); h.Err() == nil || !strings.Contains(h.Err().Error(), b.address) {
		t.Errorf("got %v", h.Err())
	}
}
