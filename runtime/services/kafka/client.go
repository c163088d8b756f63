package kafka

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"millrace.dev/millrace/runtime/component"
)

// ClientProperty describes the properties of Java's client that a flow adds by name.
var ClientProperty = &component.Property{
	Name: "A property of Kafka's Java client", Expressions: component.Environment,
	Description: "Its value. One that has no counterpart here is refused by name.",
}

// Ignored lists the keys that change nothing here.
var Ignored = []string{
	// This belongs to a mechanism that is refused.
	"aws.profile.name",
	// NiFi overrides these.
	"enable.auto.commit", "auto.commit.interval.ms", "key.serializer", "value.serializer", "key.deserializer", "value.deserializer",
	// These tune buffers, retries and metrics that only Java's client has. Here a batch
	// is what waits in the queue, and it is sent in order until it is confirmed.
	"batch.size", "linger.ms", "buffer.memory", "send.buffer.bytes", "receive.buffer.bytes", "check.crcs",
	"retries", "retry.backoff.ms", "retry.backoff.max.ms", "reconnect.backoff.ms", "reconnect.backoff.max.ms",
	"max.in.flight.requests.per.connection", "metadata.max.idle.ms", "client.dns.lookup",
	"socket.connection.setup.timeout.ms", "socket.connection.setup.timeout.max.ms",
	"metrics.num.samples", "metrics.sample.window.ms", "metrics.recording.level", "enable.metrics.push",
}

// parsePeriod reads milliseconds, as Java's client does, or a time period, as NiFi does.
func parsePeriod(text string) (time.Duration, error) {
	if millis, err := strconv.ParseUint(strings.TrimSpace(text), 10, 40); err == nil {
		return time.Duration(millis) * time.Millisecond, nil
	}
	return component.ParseDuration(text)
}

func validPeriod(text string) error { return component.Parses("a time period", parsePeriod)(text) }

func parseBytes(text string) (int32, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0, errors.New("give a number of bytes")
	}
	return int32(n), nil
}

// translate applies the client properties to cluster, and reports those that it cannot.
func translate(c *component.Config, cluster *Cluster) {
	consumer := func(options ...kgo.Opt) { cluster.Consumer = append(cluster.Consumer, options...) }
	producer := func(option kgo.Opt) { cluster.Producer = append(cluster.Producer, option) }
	both := func(option kgo.Opt) { consumer(option); producer(option) }
	for _, name := range c.Dynamic() {
		text := strings.TrimSpace(c.Text(name))
		period := func() time.Duration { return component.Parsed(c, name, parsePeriod) }
		size := func() int32 { return component.Parsed(c, name, parseBytes) }
		switch name {
		case "client.id":
			both(kgo.ClientID(text))
		case "request.timeout.ms":
			both(kgo.RequestTimeoutOverhead(period()))
		case "metadata.max.age.ms":
			both(kgo.MetadataMaxAge(min(max(period(), time.Second), time.Hour)))
		case "connections.max.idle.ms":
			both(kgo.ConnIdleTimeout(min(max(period(), time.Second), 15*time.Minute)))
		case "client.rack":
			consumer(kgo.Rack(text))
		case "group.instance.id":
			consumer(kgo.InstanceID(text))
		case "session.timeout.ms":
			consumer(kgo.SessionTimeout(period()))
		case "heartbeat.interval.ms":
			consumer(kgo.HeartbeatInterval(period()))
		case "max.poll.interval.ms":
			cluster.MaxPollInterval = period()
		case "fetch.min.bytes":
			consumer(kgo.FetchMinBytes(size()))
		case "fetch.max.wait.ms":
			consumer(kgo.FetchMaxWait(max(period(), 10*time.Millisecond)))
		case "fetch.max.bytes":
			consumer(kgo.FetchMaxBytes(min(size(), maxFetch)))
		case "max.partition.fetch.bytes":
			consumer(kgo.FetchMaxPartitionBytes(min(size(), maxFetch)))
		case "allow.auto.create.topics":
			if c.Bool(name) {
				consumer(kgo.AllowAutoTopicCreation())
			}
		case "partition.assignment.strategy":
			consumer(kgo.Balancers(balancers(c, name)...))
		case "enable.idempotence":
			cluster.Idempotent = c.Bool(name)
		case "transaction.timeout.ms":
			producer(kgo.TransactionTimeout(period()))
		case "delivery.timeout.ms":
			cluster.AckTimeout = period()
		case "acks", "compression.type", "max.request.size", "partitioner.class", "group.id", "auto.offset.reset":
			c.Warn(name, "goes unused, as in NiFi; set it on the processor that it concerns")
		case "ssl.endpoint.identification.algorithm":
			if !strings.EqualFold(text, "https") {
				c.Warn(name, "goes unused: a broker's certificate must always name its host")
			}
		case "interceptor.classes":
			if slices.ContainsFunc(component.SplitList(text), changesMessages) {
				c.Unsupported(name, "names a Java class, which cannot run here; remove it")
			} else if text != "" {
				c.Warn(name, "goes unused, so Streams Messaging Manager will not show this client's latency")
			}
		default:
			if !strings.HasPrefix(name, extensionPrefix) {
				c.Unsupported(name, "is not a client property that Millrace has; %s", advice(name))
			}
		}
	}
}

// maxFetch stays under the client's limit on a response. A larger message comes all the same.
const maxFetch = 64 << 20

func changesMessages(interceptor string) bool {
	return !strings.HasPrefix(interceptor, "com.hortonworks.smm.")
}

func advice(name string) string {
	switch {
	case strings.HasPrefix(name, "ssl."):
		return "use an SSL Context Service"
	case strings.HasPrefix(name, "partitions."):
		return "remove it, and the consumer group shares the partitions among the workers"
	}
	return "remove it"
}

func balancers(c *component.Config, name string) (chosen []kgo.GroupBalancer) {
	if !c.Known(name) {
		return nil
	}
	for _, class := range component.SplitList(c.Text(name)) {
		switch component.ShortType(class) {
		case "RangeAssignor":
			chosen = append(chosen, kgo.RangeBalancer())
		case "RoundRobinAssignor":
			chosen = append(chosen, kgo.RoundRobinBalancer())
		case "StickyAssignor":
			chosen = append(chosen, kgo.StickyBalancer())
		case "CooperativeStickyAssignor":
			chosen = append(chosen, kgo.CooperativeStickyBalancer())
		default:
			c.Unsupported(name, "names a Java class, which cannot run here; use one of Kafka's own assignors")
		}
	}
	return chosen
}
