package kafka

import (
	"regexp"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

func (k form) consume() *component.Definition {
	return k.define("Consume", component.Definition{
		Summary:       "Reads Kafka topics as a member of a consumer group, and commits each offset once its message is on disk.",
		Input:         component.InputForbidden,
		Serial:        true,
		Properties:    k.consumeProperties(),
		Relationships: []component.Relationship{{Name: "success", Description: "The messages."}},
		Routes: func(c *component.Config) []component.Relationship {
			if k == oldPlain {
				return nil
			}
			return []component.Relationship{{
				Name: k.parseFailure(), Optional: k.strategy(c) != "RECORD",
				Description: "Each message that could not be read or written as records, unchanged.",
			}}
		},
		Attributes: map[string]string{
			"kafka.topic":                      "The topic.",
			"kafka.partition":                  "The partition.",
			"kafka.offset":                     "The offset of the first message.",
			"kafka.timestamp":                  "The time of the first message, in milliseconds since 1970.",
			"kafka.key":                        "The key, if there is one for the whole FlowFile.",
			"kafka.header.count":               "The number of headers of a single message.",
			"kafka.tombstone":                  "true, for a single message that has no value.",
			"kafka.max.offset":                 "The offset of the last of several messages.",
			"kafka.count":                      "The number of messages or records, where there may be several.",
			"kafka.consumer.offsets.committed": "The value of Commit Offsets.",
			"record.count":                     "The number of records, if a writer wrote them.",
			"mime.type":                        "The media type of the writer's format.",
		},
		Check:        k.checkConsume,
		NewProcessor: k.newConsumer,
	})
}

func (k form) parseFailure() string {
	if k == current {
		return "parse failure"
	}
	return "parse.failure"
}

// strategy returns the Processing Strategy that the settings amount to.
func (k form) strategy(c *component.Config) string {
	switch {
	case k == current:
		return c.Text("Processing Strategy")
	case k == oldRecord:
		return "RECORD"
	case c.Has("Message Demarcator"):
		return "DEMARCATOR"
	}
	return "FLOW_FILE"
}

func (k form) consumeProperties() []component.Property {
	reader, writer := record.ReaderProperty("Value Record Reader"), record.WriterProperty("Record Value Writer")
	reader.DependsOn = k.when("Processing Strategy", "RECORD")
	writer.DependsOn = reader.DependsOn
	gathering, commit := "100 millis", component.OneOf("true", "false")
	if k != current {
		gathering = "1 secs"
		commit[1].Unsupported = "PublishKafka does not commit a consumer's offsets; set it to true, which loses nothing"
	}
	return slices.Concat([]component.Property{
		{Name: "Group ID", Aliases: []string{"group.id"}, Required: true, Expressions: component.Environment, Validate: component.NonBlank,
			Description: "The consumer group. Its members, such as the flow's workers, share out the partitions."},
		{Name: "Topics", Aliases: []string{"topic", "Topic Name(s)"}, Required: true, Expressions: component.Environment, Validate: component.NonBlank,
			Description: "The topics, separated by commas, or a regular expression that matches their whole names."},
		{Name: "Topic Format", Aliases: []string{"topic_type", "Topic Name Format"}, Default: "names", Choices: component.OneOf("names", "pattern"),
			Description: "Which of the two Topics holds."},
		{Name: "auto.offset.reset", Aliases: []string{"Auto Offset Reset", "Offset Reset"}, Default: "latest", Choices: component.OneOf("earliest", "latest", "none"),
			Description: "Where to begin in a partition for which the group has no offset. With none, that is an error."},
		{Name: "Commit Offsets", Default: "true", Choices: commit,
			Description: "Whether the group remembers what has been read."},
		{Name: "Max Uncommitted Time", Aliases: []string{"max-uncommit-offset-wait"}, Default: gathering, Validate: component.TimePeriod,
			Description: "How long to go on gathering messages that keep coming, up to 2 seconds, before storing them."},
		{Name: "Header Name Pattern", Aliases: []string{"header-name-regex", "Headers to Add as Attributes (Regex)"}, Validate: component.RegularExpression,
			Description: "The headers that become attributes. Messages share a FlowFile only if they agree in these."},
		{Name: "Header Encoding", Aliases: []string{"message-header-encoding", "Message Header Encoding"}, Default: "UTF-8", Validate: component.CharacterSet,
			Description: "The character set of headers' values."},
		{Name: "Key Attribute Encoding", Aliases: []string{"key-attribute-encoding"}, Default: "utf-8", Choices: keyEncodings,
			Description: "How a key is shown in kafka.key."},
		{Name: "Separate By Key", Aliases: []string{"separate-by-key"}, Default: "false", Validate: component.Boolean, DependsOn: k.when("Message Demarcator"),
			Description: "Whether messages share a FlowFile only if they have the same key."},
	}, k.only([]form{oldPlain, oldRecord},
		component.Property{Name: "honor-transactions", Aliases: []string{"Honor Transactions"}, Default: "true", Validate: component.Boolean,
			Description: "Whether the messages of a transaction are read only once it has committed."},
	), k.only([]form{current},
		component.Property{Name: "Processing Strategy", Default: "FLOW_FILE", Description: "What a FlowFile holds.",
			Choices: []component.Choice{
				{Value: "FLOW_FILE", Description: "One message."},
				{Value: "DEMARCATOR", Description: "Messages of one partition, with a demarcator between them."},
				{Value: "RECORD", Description: "The records in messages of one partition and one schema."},
			}},
		component.Property{Name: "Max Uncommitted Size", Validate: component.DataSize,
			Description: "How much to gather before storing it. Without it, 16 MB."},
		component.Property{Name: "Header Format", Default: "string", Description: "How headers' values are shown.",
			Choices: []component.Choice{{Value: "string", Description: "As text."}, component.Labelled("hex", "Hex Encoded", "As hexadecimal digits.")}},
		component.Property{Name: "Header Name Prefix", DependsOn: component.When("Processing Strategy", "FLOW_FILE"),
			Description: "What goes before a header's name to make its attribute's."},
	), k.only([]form{current, oldPlain},
		component.Property{Name: "Message Demarcator", Aliases: []string{"message-demarcator"}, Required: k == current,
			Expressions: component.Environment, DependsOn: k.when("Processing Strategy", "DEMARCATOR"),
			Description: "The text between messages that share a FlowFile."},
	), k.only([]form{current, oldRecord}, reader, writer,
		component.Property{Name: "Output Strategy", Aliases: []string{"output-strategy"}, Default: "USE_VALUE", DependsOn: reader.DependsOn,
			Description: "What each written record is.",
			Choices: []component.Choice{
				component.Labelled("USE_VALUE", "Use Content as Value", "A record of the message's value."),
				component.Labelled("USE_WRAPPER", "Use Wrapper", "A record with the fields key, value, headers and metadata."),
				component.Labelled("INJECT_METADATA", "Inject Metadata", "The value's record, with the rest in a further field kafkaMetadata."),
				component.Labelled("INJECT_OFFSET", "Inject Offset", "The value's record, with a further field kafkaOffset."),
			}},
		component.Property{Name: "Key Format", Aliases: []string{"key-format"}, Default: "byte-array",
			DependsOn: component.When("Output Strategy", "USE_WRAPPER", "INJECT_METADATA"), Description: "The type of the field key.",
			Choices: []component.Choice{{Value: "string"}, {Value: "byte-array", Aliases: []string{"Byte Array"}}, {Value: "record"}}},
		component.Property{Name: "Key Record Reader", Aliases: []string{"key-record-reader"}, Required: true, Service: reader.Service,
			DependsOn: component.When("Key Format", "record"), Description: "The service that reads a key as a record."},
	))
}

func (k form) checkConsume(c *component.Config) {
	if c.Text("Topic Format") == "pattern" && c.Known("Topics") {
		if _, err := component.ParseRegex(c.Text("Topics")); err != nil {
			c.Invalid("Topics", "is not a regular expression: %v", err)
		} else if _, err := topicPattern(c.Text("Topics")); err != nil {
			c.Unsupported("Topics", "cannot be matched against topics (%v); list them, or simplify the pattern", err)
		}
	}
	if c.Known("Commit Offsets") && !c.Bool("Commit Offsets") {
		c.Warn("Commit Offsets", "is false, so after each restart or rebalance reading begins anew, and may repeat or skip messages")
	}
}

func topicPattern(text string) (*regexp.Regexp, error) {
	return regexp.Compile("^(?:" + strings.TrimSpace(text) + ")$")
}
