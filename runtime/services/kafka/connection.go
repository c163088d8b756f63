// Package kafka says how to reach a Kafka cluster.
//
// NiFi 2 keeps those settings in a service, and NiFi 1 in each processor. Both
// have the same keys, and both become a [Cluster], from which the processors
// make clients of their own.
package kafka

import (
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/ssl"
)

// A Connection is the interface behind "Kafka Connection Service".
type Connection interface {
	Cluster() Cluster
}

// A Cluster is all that the settings say about a cluster's clients.
type Cluster struct {
	// Brokers are those that a client asks first.
	Brokers []string
	// Consumer and Producer are the options of such clients. They are shared.
	Consumer, Producer []kgo.Opt
	// MaxPollRecords bounds the messages that a consumer stores at once.
	MaxPollRecords int
	// MaxPollInterval is how long a consumer that is not run keeps its partitions.
	MaxPollInterval time.Duration
	// Timeout is how long a consumer waits for the cluster before calling it down,
	// and AckTimeout how long a producer waits for a confirmation.
	Timeout, AckTimeout time.Duration
	// Idempotent lets a producer number its messages, so that a resend adds none.
	Idempotent bool
	// ReadCommitted hides the messages of open and aborted transactions.
	ReadCommitted bool
}

// Cluster implements [Connection].
func (c Cluster) Cluster() Cluster { return c }

// ConnectionService is NiFi 2's service.
var ConnectionService = &component.Definition{
	Type:     "org.apache.nifi.kafka.service.Kafka3ConnectionService",
	Summary:  "Tells ConsumeKafka and PublishKafka where a Kafka cluster is and how to log in to it.",
	Provides: component.Interfaces[Connection](),
	Properties: slices.Concat(reach("", "SSL"), loginProperties(), limitProperties(), []component.Property{
		{Name: "isolation.level", Aliases: []string{"Transaction Isolation Level"}, Default: "read_committed",
			Description: "Which messages of transactions a consumer sees.",
			Choices: []component.Choice{
				component.Labelled("read_committed", "Read Committed", "Those that were committed."),
				component.Labelled("read_uncommitted", "Read Uncommitted", "All, even those that are later aborted."),
			}},
	}),
	Dynamic: ClientProperty,
	Ignored: Ignored,
	Check:   Check,
	NewService: func(c *component.Config) (any, error) {
		return NewCluster(c, c.Text("isolation.level") == "read_committed"), nil
	},
}

// InlineProperties returns what a processor of NiFi 1 has in place of the service.
// Its definition also takes [ClientProperty], [Ignored] and [Check].
func InlineProperties() []component.Property {
	return slices.Concat(reach("localhost:9092", "PLAINTEXT"), loginProperties(), limitProperties())
}

func reach(brokers, protocol string) []component.Property {
	return []component.Property{
		{Name: "bootstrap.servers", Aliases: []string{"Bootstrap Servers", "Kafka Brokers"}, Required: true, Default: brokers,
			Expressions: component.Environment, Description: "Some of the brokers, as host:port, separated by commas.",
			Validate: func(text string) error { return component.HostPortList(strings.Join(addresses(text), ",")) }},
		{Name: "security.protocol", Aliases: []string{"Security Protocol"}, Required: true, Default: protocol,
			Choices:     component.OneOf("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"),
			Description: "Whether connections use TLS, a SASL login, both or neither."},
		{Name: "SSL Context Service", Aliases: []string{"ssl.context.service"}, Service: component.Interface[ssl.Provider](),
			DependsOn:   component.When("security.protocol", "SSL", "SASL_SSL"),
			Description: "The authorities to trust, and any client certificate. Without it, the system's authorities are trusted."},
	}
}

// addresses drops the listener names that Java's client allows, as in SSL://host:9093.
func addresses(list string) []string {
	brokers := component.SplitList(list)
	for i, broker := range brokers {
		if _, address, named := strings.Cut(broker, "://"); named {
			brokers[i] = address
		}
	}
	return brokers
}

func limitProperties() []component.Property {
	return []component.Property{
		{Name: "max.poll.records", Aliases: []string{"Max Poll Records"}, Default: "10000", Validate: component.PositiveInteger,
			Description: "The most messages that a consumer stores at once."},
		{Name: "default.api.timeout.ms", Aliases: []string{"Client Timeout", "Communications Timeout"}, Default: "60 sec", Validate: validPeriod,
			Description: "How long a consumer waits for a cluster that does not answer before it reports a failure. It goes on trying."},
		{Name: "max.block.ms", Aliases: []string{"Max Metadata Wait Time"}, Default: "5 sec", Expressions: component.Environment, Validate: validPeriod,
			Description: "How long a producer may take to find a topic's brokers. It is added to ack.wait.time."},
		{Name: "ack.wait.time", Aliases: []string{"Acknowledgment Wait Time"}, Default: "5 sec", Validate: validPeriod,
			Description: "How long a producer waits for a confirmation before its FlowFiles go back to their queue."},
	}
}

// Check validates the login and the client properties.
func Check(c *component.Config) {
	checkLogin(c)
	translate(c, &Cluster{})
}

// NewCluster reads the service's properties, or the [InlineProperties].
func NewCluster(c *component.Config, readCommitted bool) Cluster {
	const metadataPause = 250 * time.Millisecond
	brokers, metadataWait := addresses(c.Text("bootstrap.servers")), component.Parsed(c, "max.block.ms", parsePeriod)
	shared := []kgo.Opt{
		kgo.SeedBrokers(brokers...), kgo.ClientID("millrace"), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(metadataPause),
	}
	if strings.HasSuffix(c.Text("security.protocol"), "SSL") {
		shared = append(shared, kgo.Dialer(ssl.Dialer(ssl.ClientSettings(c, "SSL Context Service"), 10*time.Second)))
	}
	if c.Active("sasl.mechanism") {
		shared = append(shared, kgo.SASL(mechanism(c)))
	}
	cluster := Cluster{
		Brokers: brokers, MaxPollRecords: c.Int("max.poll.records"), MaxPollInterval: 5 * time.Minute, Idempotent: true,
		Timeout:    component.Parsed(c, "default.api.timeout.ms", parsePeriod),
		AckTimeout: metadataWait + component.Parsed(c, "ack.wait.time", parsePeriod),
		Consumer: slices.Concat(shared, []kgo.Opt{
			// Java's choice, so that a worker can join a group that NiFi is still in.
			kgo.Balancers(kgo.RangeBalancer(), kgo.CooperativeStickyBalancer()),
			// A worker that crashed can read again only once its old session has run out.
			kgo.SessionTimeout(10 * time.Second),
			kgo.FetchMaxWait(500 * time.Millisecond), kgo.FetchMaxBytes(4 << 20),
		}),
		Producer: slices.Concat(shared, []kgo.Opt{
			kgo.AllowAutoTopicCreation(), kgo.TransactionTimeout(time.Minute),
			// A topic that is being created is unknown for a while.
			kgo.UnknownTopicRetries(int(metadataWait / metadataPause)),
		}),
	}
	if readCommitted {
		cluster.ReadCommitted = true
		cluster.Consumer = append(cluster.Consumer, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	translate(c, &cluster)
	return cluster
}
