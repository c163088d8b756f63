package socket

import (
	"maps"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/syslog"
)

// ListenSyslog receives syslog messages.
var ListenSyslog = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.ListenSyslog",
	Summary: "Receives syslog messages over TCP or UDP, and puts the parts of their RFC 3164 or RFC 5424 headers in attributes.",
	Input:   component.InputForbidden,
	Properties: append(properties(
		component.Property{Name: "Protocol", Required: true, Default: "UDP", Choices: component.OneOf("TCP", "UDP"), Description: "The transport."},
		port("TCP Port", component.TCP, component.When("Protocol", "TCP")),
		port("UDP Port", component.UDP, component.When("Protocol", "UDP")),
		component.RequiredFlag("Parse Messages", "true", "Whether to read each message's header."),
	), secured...),
	Ignored: ignored,
	Migrate: func(_ string, p component.Properties) {
		// The port may have been overridden by its old name, and the protocol may be a parameter.
		if value, ok := p.Take("Port"); ok {
			maps.Copy(p, component.Properties{"TCP Port": value, "UDP Port": value})
		}
	},
	Check: func(c *component.Config) {
		if c.Bool("Parse Messages") && c.Int("Max Batch Size") > 1 {
			c.Invalid("Parse Messages", "needs a Max Batch Size of 1")
		}
		if c.Text("Protocol") == "UDP" && c.Has("SSL Context Service") {
			c.Warn("SSL Context Service", "does not protect UDP; use TCP")
		}
	},
	Relationships: []component.Relationship{success, {Name: "invalid", Description: "Messages that could not be parsed."}},
	Attributes: map[string]string{
		"syslog.priority": "The priority.", "syslog.severity": "Its severity.", "syslog.facility": "Its facility.", "syslog.version": "The version, if any.",
		"syslog.timestamp": "The time, as written.", "syslog.hostname": "The host that the message names.", "syslog.body": "The rest of the message.",
		"syslog.valid": "true, if it was parsed.", "syslog.sender": "The sender's address.", "syslog.protocol": "TCP or UDP.",
		"syslog.port": "The port that received it.", "mime.type": "text/plain.",
	},
	NewListener: newSyslog,
}

func newSyslog(c *component.Config) (component.Listener, error) {
	protocol, parse, charset := c.Text("Protocol"), c.Bool("Parse Messages"), component.Parsed(c, "Character Set", java.Charset)
	local := strconv.Itoa(c.Int(protocol + " Port"))
	queue := newIntake(c, func(f *component.FlowFile, m message) string {
		f.Set("syslog.protocol", protocol)
		f.Set("syslog.port", local)
		f.Set("syslog.sender", m.from.host)
		f.Set("mime.type", "text/plain")
		if !parse {
			return "success"
		}
		text, err := charset.NewDecoder().Bytes(m.data)
		if err != nil {
			return "invalid"
		}
		parsed, err := syslog.Parse(string(text))
		if err != nil {
			return "invalid"
		}
		f.Set("syslog.priority", parsed.Priority)
		f.Set("syslog.severity", strconv.Itoa(parsed.Severity))
		f.Set("syslog.facility", strconv.Itoa(parsed.Facility))
		if parsed.Version != "" {
			f.Set("syslog.version", parsed.Version)
		}
		f.Set("syslog.timestamp", parsed.Timestamp)
		f.Set("syslog.hostname", parsed.Hostname)
		f.Set("syslog.body", parsed.Body)
		f.Set("syslog.valid", "true")
		return "success"
	})
	if protocol == "UDP" {
		return newUDP(c, local, queue), nil
	}
	return newTCP(c, local, 0, queue)
}
