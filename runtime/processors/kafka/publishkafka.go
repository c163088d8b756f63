package kafka

import (
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

// The values of partitioner.class.
const (
	byKey        = "org.apache.kafka.clients.producer.internals.DefaultPartitioner"
	inTurn       = "org.apache.kafka.clients.producer.RoundRobinPartitioner"
	partitioners = "org.apache.nifi.processors.kafka.pubsub.Partitioners"
	byExpression = partitioners + ".ExpressionLanguagePartitioner"
	byRecordPath = partitioners + "$RecordPathPartitioner"
)

func (k form) publish() *component.Definition {
	return k.define("Publish", component.Definition{
		Summary:    "Sends FlowFiles, their pieces or their records to Kafka. While the cluster is down they stay queued.",
		Properties: k.publishProperties(),
		Relationships: []component.Relationship{
			{Name: "success", Description: "FlowFiles all of whose messages the broker has confirmed."},
			{Name: "failure", Description: "FlowFiles that cannot be made into messages, or whose messages the broker refuses."},
		},
		Attributes: map[string]string{"msg.count": "The number of messages sent."},
		Migrate: func(writtenAs string, p component.Properties) {
			// That client had no transactions.
			if _, set := p["Transactions Enabled"]; !set && strings.HasSuffix(writtenAs, "_0_10") {
				p.Set("Transactions Enabled", "false")
			}
		},
		Check:        k.checkPublish,
		NewProcessor: k.newPublisher,
	})
}

func (k form) publishProperties() []component.Property {
	const perFile = component.FlowFileAttributes
	reader, writer := record.ReaderProperty(), record.WriterProperty()
	reader.Required, writer.Required = k == oldRecord, k == oldRecord
	partitioning := []component.Choice{
		component.Labelled(byKey, "DefaultPartitioner", "By the key's hash, as Java's client does. Messages with no key are spread in batches."),
		{Value: inTurn, Aliases: []string{"RoundRobinPartitioner", partitioners + "$RoundRobinPartitioner"}, Description: "To each partition in turn."},
		{Value: byExpression, Aliases: []string{"Expression Language Partitioner", partitioners + "$ExpressionLanguagePartitioner"},
			Description: "By the hash of what partition evaluates to."},
	}
	if k == oldRecord {
		partitioning = append(partitioning, component.Labelled(byRecordPath, "RecordPath Partitioner", "By the hash of what the RecordPath in partition selects."))
	}
	return slices.Concat([]component.Property{
		{Name: "Topic Name", Aliases: []string{"topic"}, Required: true, Expressions: perFile, Validate: component.NonBlank,
			Description: "The topic to send to."},
		{Name: "Failure Strategy", Default: "Route to Failure", Description: "What becomes of a FlowFile that cannot be sent.",
			Choices: []component.Choice{
				{Value: "Route to Failure", Description: "It goes to failure, if the fault is its own."},
				{Value: "Rollback", Description: "It keeps its place in the queue."},
			}},
		{Name: "acks", Aliases: []string{"Delivery Guarantee"}, Default: "all", Description: "Which brokers must have a message before it counts as sent.",
			Choices: []component.Choice{
				component.Labelled("all", "Guarantee Replicated Delivery", "All that are in step."),
				component.Labelled("1", "Guarantee Single Node Delivery", "The partition's leader."),
				component.Labelled("0", "Best Effort", "The same as 1: no FlowFile is let go unconfirmed."),
			}},
		{Name: "compression.type", Aliases: []string{"Compression Type"}, Default: "none", Choices: component.OneOf("none", "gzip", "snappy", "lz4", "zstd"),
			Description: "How batches of messages are compressed."},
		{Name: "max.request.size", Aliases: []string{"Max Request Size"}, Default: "1 MB", Validate: component.DataSize,
			Description: "The largest message to send."},
		component.Flag("Transactions Enabled", "true", "Whether consumers see all of a FlowFile's messages or none.", "use-transactions", "Use Transactions"),
		{Name: "Transactional ID Prefix", Aliases: []string{"transactional-id-prefix", "Transactional Id Prefix"}, Expressions: component.Environment,
			DependsOn:   component.When("Transactions Enabled", "true"),
			Description: "What the transactional IDs begin with, for the cluster's access rules."},
		{Name: "partitioner.class", Aliases: []string{"Partitioner Class", "Partitioner class"}, Default: byKey, Choices: partitioning,
			Description: "How messages are shared among the partitions."},
		{Name: "partition", Aliases: []string{"Partition"}, Expressions: perFile,
			Description: "What the Expression Language or RecordPath partitioner hashes."},
		{Name: "FlowFile Attribute Header Pattern", Aliases: []string{"attribute-name-regex", "Attributes to Send as Headers (Regex)"},
			Validate: component.RegularExpression, Description: "The attributes that become headers."},
		{Name: "Header Encoding", Aliases: []string{"message-header-encoding", "Message Header Encoding"}, Default: "UTF-8",
			Expressions: component.Environment, Validate: component.CharacterSet, Description: "The character set of headers' values."},
	}, k.only([]form{current, oldPlain},
		component.Property{Name: "Message Demarcator", Aliases: []string{"message-demarcator"}, Expressions: perFile,
			Description: "The text at which content is cut into messages. Empty ones are left out."},
		component.Property{Name: "Kafka Key", Aliases: []string{"kafka-key"}, Expressions: perFile,
			Description: "The messages' key. Without it, the attribute kafka.key."},
		component.Property{Name: "Kafka Key Attribute Encoding", Aliases: []string{"key-attribute-encoding", "Key Attribute Encoding"}, Default: "utf-8",
			Choices: keyEncodings, Description: "How that key is given."},
	), k.only([]form{current, oldRecord}, reader, writer,
		component.Property{Name: "Publish Strategy", Aliases: []string{"publish-strategy"}, Default: "USE_VALUE", DependsOn: component.When(reader.Name),
			Description: "What each record is.",
			Choices: []component.Choice{
				component.Labelled("USE_VALUE", "Use Content as Record Value", "A message's value."),
				component.Labelled("USE_WRAPPER", "Use Wrapper", "A whole message, in the fields key, value, headers and metadata."),
			}},
		component.Property{Name: "Message Key Field", Aliases: []string{"message-key-field"}, Expressions: perFile,
			DependsOn: component.When("Publish Strategy", "USE_VALUE"), Description: "The field that holds each message's key."},
		component.Property{Name: "Record Key Writer", Aliases: []string{"record-key-writer"}, Service: writer.Service,
			Description: "The service that writes a key that is a record."},
		component.Property{Name: "Record Metadata Strategy", Default: "FROM_PROPERTIES", DependsOn: component.When("Publish Strategy", "USE_WRAPPER"),
			Description: "Where a message's topic and partition come from.",
			Choices: []component.Choice{
				component.Labelled("FROM_PROPERTIES", "Use Configured Values", "The properties."),
				component.Labelled("FROM_RECORD", "Metadata From Record", "The wrapper's metadata, as far as it has them."),
			}},
	))
}

func (k form) checkPublish(c *component.Config) {
	class := c.Text("partitioner.class")
	if k != current && (class == byExpression || class == byRecordPath) && !c.Has("partition") {
		c.Invalid("partition", "is required by this partitioner; set it")
	}
	if class == byRecordPath {
		component.Parsed(c, "partition", recordpath.Compile)
	}
	if c.Bool("Transactions Enabled") && c.Known("acks") && c.Text("acks") != "all" {
		c.Warn("acks", "counts as all, which transactions need")
	}
	if k == current && c.Has("Record Reader") != c.Has("Record Writer") {
		c.Warn("Record Reader", "and Record Writer count only together, so content is sent as it is")
	}
}
