// Package socket receives messages over plain TCP and UDP.
//
// Readers put messages in a bounded queue, and one committer stores all that is
// waiting with one sync. When the flow is full the queue fills and the readers
// stop, which slows a TCP sender down. Neither protocol acknowledges a message,
// but a TCP connection is closed in good order only once all of it is on disk.
package socket

import (
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/services/ssl"
)

const delimiter = "Batching Message Delimiter"

var (
	success = component.Relationship{Name: "success", Description: "What was received."}
	ignored = []string{
		"Worker Threads", "Max Number of TCP Connections", "Max Number of Worker Threads", "max-receiving-threads",
		"Pool Receive Buffers", "pool-receive-buffers", "Socket Keep Alive", "socket-keep-alive",
	}
	secured = []component.Property{
		{Name: "SSL Context Service", Service: component.Interface[ssl.Provider](), Description: "Serves TLS with this service's identity."},
		{Name: "Client Auth", Default: "REQUIRED", Choices: component.OneOf("WANT", "REQUIRED", "NONE"), DependsOn: component.When("SSL Context Service"),
			Description: "Whether clients must show a certificate that the service trusts."},
	}
)

func port(name string, protocol component.Protocol, when []component.Dependency) component.Property {
	return component.Property{Name: name, Required: true, Expressions: component.Environment, Validate: component.Port,
		Listens: protocol, DependsOn: when, Description: "The port to listen on."}
}

// properties returns a listener's own, followed by those that all share.
func properties(own ...component.Property) []component.Property {
	return slices.Concat(own, []component.Property{
		{Name: "Local Network Interface", Expressions: component.Environment, Description: "The name of the one interface to listen on."},
		{Name: "Receive Buffer Size", Required: true, Default: "65507 B", Validate: component.DataSize,
			Description: "A TCP message longer than both this and 1 MB is cut into pieces. A datagram is always read whole."},
		{Name: "Max Size of Message Queue", Required: true, Default: "10000", Validate: component.PositiveInteger,
			Description: "The most messages that wait in memory to be stored. They take 16 MB at most."},
		{Name: "Max Size of Socket Buffer", Required: true, Default: "1 MB", Validate: component.DataSizeBetween(1, 1<<31-1),
			Description: "The buffer for datagrams to ask of the system, which sizes TCP's by itself."},
		{Name: "Character Set", Required: true, Default: "UTF-8", Expressions: component.Environment, Validate: component.CharacterSet,
			Description: "The encoding of the delimiter, and of messages that are parsed."},
		{Name: "Max Batch Size", Required: true, Default: "1", Validate: component.PositiveInteger,
			Description: "The most messages of one sender to put in a FlowFile. None waits for others."},
		{Name: delimiter, Aliases: []string{"Message Delimiter"}, Required: true, Default: `\n`, Validate: component.NonEmpty,
			Description: `What ends a message on TCP, and stands between those of a batch. \n, \r and \t are understood.`},
	})
}

// ListenTCP receives delimited messages.
var ListenTCP = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.ListenTCP",
	Summary: "Turns the delimited messages of TCP connections into FlowFiles, and slows senders down while the flow is full.",
	Input:   component.InputForbidden,
	Properties: append(properties(port("Port", component.TCP, nil), component.Property{
		Name: "Idle Connection Timeout", Aliases: []string{"idle-timeout"}, Required: true, Default: "0 seconds", Validate: component.TimePeriod,
		Description: "How long a connection may be silent before it is closed. 0 is for ever.",
	}), secured...),
	Ignored:       ignored,
	Relationships: []component.Relationship{success},
	Attributes: map[string]string{
		"tcp.sender": "The sender's address.", "tcp.port": "The port that received it.",
		"client.certificate.subject.dn": "The subject of the client's certificate.", "client.certificate.issuer.dn": "Its issuer.",
	},
	NewListener: func(c *component.Config) (component.Listener, error) {
		local := strconv.Itoa(c.Int("Port"))
		return newTCP(c, local, c.Duration("Idle Connection Timeout"), newIntake(c, func(f *component.FlowFile, m message) string {
			f.Set("tcp.sender", m.from.host)
			f.Set("tcp.port", local)
			if m.from.subject != "" {
				f.Set("client.certificate.subject.dn", m.from.subject)
				f.Set("client.certificate.issuer.dn", m.from.issuer)
			}
			return "success"
		}))
	},
}

// ListenUDP receives datagrams.
var ListenUDP = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.ListenUDP",
	Summary: "Turns datagrams into FlowFiles. UDP cannot slow a sender down, so the system drops what arrives once the buffers are full.",
	Input:   component.InputForbidden,
	Properties: properties(port("Port", component.UDP, nil),
		component.Property{Name: "Sending Host", Expressions: component.Environment, Description: "The only host to take datagrams from."},
		component.Property{Name: "Sending Host Port", Expressions: component.Environment, Validate: component.Port, Description: "The port that it sends from."}),
	Check: func(c *component.Config) {
		if (c.Text("Sending Host") != "") != c.Has("Sending Host Port") {
			c.Invalid("Sending Host", "and Sending Host Port go together; set both or neither")
		}
	},
	Relationships: []component.Relationship{success},
	Attributes: map[string]string{
		"udp.sender": "The sender's address, after a slash.", "udp.sender.port": "The sender's port.", "udp.port": "The port that received it.",
	},
	NewListener: func(c *component.Config) (component.Listener, error) {
		local := strconv.Itoa(c.Int("Port"))
		l := newUDP(c, local, newIntake(c, func(f *component.FlowFile, m message) string {
			f.Set("udp.sender", "/"+m.from.host)
			f.Set("udp.sender.port", strconv.Itoa(m.from.port))
			f.Set("udp.port", local)
			return "success"
		}))
		l.onlyHost, l.onlyPort = c.Text("Sending Host"), c.Int("Sending Host Port")
		return l, nil
	},
}

func delimiterOf(c *component.Config) []byte {
	charset := component.Parsed(c, "Character Set", java.Charset)
	return component.Parsed(c, delimiter, func(text string) ([]byte, error) {
		return charset.NewEncoder().Bytes([]byte(strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t").Replace(text)))
	})
}
