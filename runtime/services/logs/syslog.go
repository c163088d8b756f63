package logs

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
	"millrace.dev/millrace/runtime/syslog"
)

// SyslogReader reads the header that both formats of syslog share.
var SyslogReader = syslogDefinition("SyslogReader", "default-syslog-schema", "Use Generic Syslog Schema", false,
	"Reads each line as a syslog message of RFC 3164 or RFC 5424, with the fields priority, severity, facility, version, timestamp, hostname and body.")

// Syslog5424Reader reads all of RFC 5424.
var Syslog5424Reader = syslogDefinition("Syslog5424Reader", "default-5424-schema", "Use RFC 5424 Schema", true,
	"Reads each line as a syslog message of RFC 5424, with the fields of SyslogReader and appName, procid, messageid and structuredData.")

func syslogDefinition(name, strategy, display string, rfc5424 bool, summary string) *component.Definition {
	return &component.Definition{
		Type: "org.apache.nifi.syslog." + name, Summary: summary,
		Provides: component.Interfaces[record.ReaderFactory](),
		Properties: append(
			access.Reading(strategy, component.Choice{Value: strategy, Aliases: []string{display}, Description: "Takes the format's own fields."}),
			component.Property{Name: "Character Set", Required: true, Default: "UTF-8", Validate: component.CharacterSet, Description: "The encoding of the content."},
			component.Property{
				Name: "Raw Message", Aliases: []string{"syslog-5424-reader-raw-message", "Raw message"}, Required: true, Default: "false",
				Choices: component.OneOf("true", "false"), Description: "Whether the field _raw holds the whole line.",
			},
		),
		Ignored: access.Ignored,
		Check:   access.Check,
		NewService: func(c *component.Config) (any, error) {
			s := &syslogReaders{source: access.NewSource(c), charset: component.Parsed(c, "Character Set", java.Charset), rfc5424: rfc5424}
			s.schema = syslogSchema(rfc5424, c.Bool("Raw Message")).Identified(record.Identity{Name: strategy})
			return s, nil
		},
	}
}

const timestampField = 4

func syslogSchema(rfc5424, raw bool) *record.Schema {
	fields := record.StringSchema("priority", "severity", "facility", "version", "timestamp", "hostname", "body").Fields
	if rfc5424 {
		fields[timestampField].Type = &record.Type{Kind: record.Timestamp, Unit: time.Microsecond}
		fields = append(fields, record.StringSchema("appName", "procid", "messageid").Fields...)
		fields = append(fields, record.Field{Name: "structuredData", Type: record.MapOf(record.MapOf(record.Of(record.String)))})
	}
	if raw {
		fields = append(fields, record.StringSchema(rawField).Fields...)
	}
	return record.NewSchema(fields...)
}

type syslogReaders struct {
	source  *access.Source
	schema  *record.Schema
	charset encoding.Encoding
	rfc5424 bool
}

func (s *syslogReaders) NewReader(ctx context.Context, f *component.FlowFile, options record.ReadOptions) (record.Reader, error) {
	schema, content, err := s.source.Schema(ctx, f)
	if err != nil {
		return nil, err
	}
	return record.Conform(&syslogReader{newLines(s.schema, content, s.charset), s.rfc5424}, schema, options), nil
}

type syslogReader struct {
	lines
	rfc5424 bool
}

func (r *syslogReader) Read() (*record.Record, error) {
	line, err := r.next()
	for err == nil && java.IsBlank(line) {
		line, err = r.next()
	}
	if err != nil {
		return nil, err
	}
	if err := r.fill(line); err != nil {
		return nil, fmt.Errorf("line %d is not a syslog message: %w", r.number, err)
	}
	return &r.record, nil
}

func (r *syslogReader) fill(line string) error {
	parse := syslog.Parse
	if r.rfc5424 {
		parse = syslog.Parse5424
	}
	m, err := parse(line)
	if err != nil {
		return err
	}
	values := r.record.Reset(r.schema)
	// Without Raw Message, the last field is one of the others, and is set again.
	values[len(values)-1] = record.StringValue(line)
	for i, text := range [...]string{m.Priority, strconv.Itoa(m.Severity), strconv.Itoa(m.Facility), m.Version, m.Timestamp, m.Hostname, m.Body} {
		values[i] = textOrNull(text)
	}
	if !r.rfc5424 {
		return nil
	}
	copy(values[7:], []record.Value{textOrNull(m.AppName), textOrNull(m.ProcID), textOrNull(m.MessageID), r.structured(m.Structured)})
	values[timestampField], err = record.Coerce(values[timestampField], record.Of(record.Timestamp), nil)
	return err
}

// structured joins the values of a parameter that is repeated with commas.
func (r *syslogReader) structured(elements []syslog.Element) record.Value {
	if len(elements) == 0 {
		return record.NullValue()
	}
	r.arena.Reset()
	outer := r.arena.Entries(len(elements))
	for i, element := range elements {
		inner := r.arena.Entries(len(element.Parameters))[:0]
		for _, p := range element.Parameters {
			if at := slices.IndexFunc(inner, func(e record.Entry) bool { return e.Key == p.Name }); at >= 0 {
				inner[at].Value = record.StringValue(inner[at].Value.Text() + "," + p.Value)
			} else {
				inner = append(inner, record.Entry{Key: p.Name, Value: record.StringValue(p.Value)})
			}
		}
		outer[i] = record.Entry{Key: element.ID, Value: record.MapValue(inner)}
	}
	return record.MapValue(outer)
}
