// Package kafka holds the processors that read from and write to Kafka.
//
// There is one consumer and one publisher. NiFi 2's types reach the cluster
// through a service. NiFi 1's, and Cloudera's copies of them, carry the
// connection's properties themselves and come in a plain and a record form.
//
// The consumer commits an offset only once its message is on disk, and keeps the
// group from rebalancing until then. The publisher lets a FlowFile go only once
// the broker has confirmed all its messages. So a crash may repeat a message,
// and never loses one.
package kafka

import (
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/kafka"
)

// A form is one of the three shapes in which NiFi has each processor.
type form int

const (
	current form = iota
	oldPlain
	oldRecord
)

// The processors.
var (
	Consume         = current.consume()
	Consume26       = oldPlain.consume()
	ConsumeRecord26 = oldRecord.consume()
	Publish         = current.publish()
	Publish26       = oldPlain.publish()
	PublishRecord26 = oldRecord.publish()
)

const connectionService = "Kafka Connection Service"

// define completes a definition with its names and its way to the cluster.
func (k form) define(verb string, d component.Definition) *component.Definition {
	if k == current {
		d.Type = "org.apache.nifi.kafka.processors." + verb + "Kafka"
		d.Properties = slices.Insert(d.Properties, 0, component.Property{
			Name: connectionService, Required: true, Service: component.Interface[kafka.Connection](),
			Description: "The service that says where the cluster is and how to log in.",
		})
		return &d
	}
	stem, records := "org.apache.nifi.processors.kafka.pubsub."+verb+"Kafka", ""
	if k == oldRecord {
		records = "Record"
	}
	d.Type, d.FormerTypes = stem+records+"_2_6", []string{stem + "2" + records + "CDP"}
	for _, version := range []string{"_2_0", "_1_0", "_0_11", "_0_10"} {
		d.FormerTypes = append(d.FormerTypes, stem+records+version)
	}
	d.Summary += " It is NiFi 1's form of " + verb + "Kafka, with the connection's properties in place of a service."
	d.Properties = append(d.Properties, kafka.InlineProperties()...)
	d.Dynamic, d.Ignored = kafka.ClientProperty, kafka.Ignored
	check := d.Check
	d.Check = func(c *component.Config) { kafka.Check(c); check(c) }
	return &d
}

func (k form) cluster(c *component.Config, readCommitted bool) kafka.Cluster {
	if k != current {
		return kafka.NewCluster(c, readCommitted)
	}
	if service := component.Service[kafka.Connection](c, connectionService); service != nil {
		return service.Cluster()
	}
	return kafka.Cluster{}
}

// only returns properties if this is one of forms.
func (k form) only(forms []form, properties ...component.Property) []component.Property {
	if !slices.Contains(forms, k) {
		return nil
	}
	return properties
}

// when returns a dependency that only NiFi 2's form has.
func (k form) when(property string, values ...string) []component.Dependency {
	if k != current {
		return nil
	}
	return component.When(property, values...)
}

var keyEncodings = []component.Choice{
	component.Labelled("utf-8", "UTF-8 Encoded", "As text."),
	component.Labelled("hex", "Hex Encoded", "As hexadecimal digits."),
	component.Labelled("do-not-add", "Do Not Add Key as Attribute", "Not at all."),
}

func brokers(cluster kafka.Cluster) string { return strings.Join(cluster.Brokers, ",") }
