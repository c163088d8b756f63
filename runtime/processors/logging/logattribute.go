package logging

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// LogAttribute logs each FlowFile's attributes.
var LogAttribute = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.LogAttribute",
	Summary: "Writes each FlowFile's attributes, and optionally its content, to the worker's log.",
	Properties: []component.Property{
		{
			Name: "Log Level", Required: true, Default: "info", Choices: component.OneOf("trace", "debug", "info", "warn", "error"),
			Description: "The level of the log entry.",
		},
		component.RequiredFlag("Log Payload", "false", "Whether to log the content too, if it is under 1 MB."),
		{Name: "Attributes to Log", Description: "The only attributes to log, separated by commas."},
		{
			Name:    "Attributes to Log Regular Expression",
			Aliases: []string{"attributes-to-log-regex", "Attributes to Log by Regular Expression"},
			Default: ".*", Validate: component.RegularExpression,
			Description: "An attribute is logged only if its whole name matches, even when it is listed.",
		},
		{Name: "Attributes to Ignore", Description: "Attributes never to log, separated by commas."},
		{
			Name:     "Attributes to Ignore Regular Expression",
			Aliases:  []string{"attributes-to-ignore-regex", "Attributes to Ignore by Regular Expression"},
			Validate: component.RegularExpression, Description: "An attribute whose whole name matches is never logged.",
		},
		component.RequiredFlag("Log FlowFile Properties", "true", "Whether to log entryDate, lineageStartDate and fileSize."),
		{
			Name: "Output Format", Required: true, Default: "Line per Attribute", Choices: component.OneOf("Line per Attribute", "Single Line"),
			Description: "The layout of the attributes within the entry's message.",
		},
		{
			Name: "Log Prefix", Aliases: []string{"Log prefix"}, Expressions: component.FlowFileAttributes,
			Description: "A label that tells this processor's entries from others.",
		},
		{
			Name: "Character Set", Aliases: []string{"character-set"}, Required: true, Default: "UTF-8",
			Expressions: component.FlowFileAttributes, Validate: component.CharacterSet, Description: "The encoding of logged content.",
		},
	},
	Relationships: passedOn,
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &attributeLogger{
			log: c.Log, level: component.Parsed(c, "Log Level", parseLevel),
			only: component.SplitList(c.Text("Attributes to Log")), ignored: component.SplitList(c.Text("Attributes to Ignore")),
			onlyPattern:    component.Parsed(c, "Attributes to Log Regular Expression", component.ParseRegex),
			ignoredPattern: component.Parsed(c, "Attributes to Ignore Regular Expression", component.ParseRegex),
			prefix:         component.PerFlowFile(c, "Log Prefix", component.AsText),
			charset:        component.PerFlowFile(c, "Character Set", java.Charset),
			withPayload:    c.Bool("Log Payload"), withProperties: c.Bool("Log FlowFile Properties"),
			singleLine: c.Text("Output Format") == "Single Line",
		}, nil
	},
}

const maxPayload = 1 << 20

type attributeLogger struct {
	log                                     *slog.Logger
	level                                   slog.Level
	only, ignored                           []string
	onlyPattern, ignoredPattern             *java.Regex
	prefix                                  func(*component.FlowFile) (string, error)
	charset                                 func(*component.FlowFile) (encoding.Encoding, error)
	withPayload, withProperties, singleLine bool
}

func (l *attributeLogger) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	if l.log.Enabled(ctx, l.level) {
		prefix, prefixErr := l.prefix(f)
		attributes, attributesErr := l.attributes(f)
		payload, payloadErr := l.payload(f)
		if err := errors.Join(prefixErr, attributesErr, payloadErr); err != nil {
			return component.Retry(err)
		}
		l.log.Log(ctx, l.level, l.layOut(prefix, l.properties(f), attributes)+payload, "uuid", f.ID.String())
	}
	s.Transfer(f, "success")
	return nil
}

type entry struct{ key, value string }

func (l *attributeLogger) attributes(f *component.FlowFile) (chosen []entry, _ error) {
	for key, value := range f.All() {
		if len(l.only) > 0 && !slices.Contains(l.only, key) || slices.Contains(l.ignored, key) {
			continue
		}
		wanted, err := l.onlyPattern.Matches(key)
		if wanted && l.ignoredPattern != nil {
			wanted, err = l.ignoredPattern.Matches(key)
			wanted = !wanted
		}
		if err != nil {
			return nil, err
		}
		if wanted {
			chosen = append(chosen, entry{key, value})
		}
	}
	return sorted(chosen), nil
}

func sorted(entries []entry) []entry {
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	return entries
}

func (l *attributeLogger) properties(f *component.FlowFile) []entry {
	if !l.withProperties {
		return nil
	}
	return []entry{
		{"entryDate", java.FormatDate(time.UnixMilli(f.Created))},
		{"lineageStartDate", java.FormatDate(time.UnixMilli(f.LineageStart))},
		{"fileSize", strconv.FormatInt(f.Content.Size(), 10)},
	}
}

// payload returns the lines that the content adds to the message.
func (l *attributeLogger) payload(f *component.FlowFile) (string, error) {
	if !l.withPayload {
		return "", nil
	}
	if f.Content.Size() >= maxPayload {
		return "\nThe content is left out, because it is 1 MB or more.", nil
	}
	charset, charsetErr := l.charset(f)
	data, err := f.Content.Bytes()
	if err := errors.Join(charsetErr, err); err != nil {
		return "", err
	}
	text, err := charset.NewDecoder().Bytes(data)
	return "\n" + string(text), err
}

// layOut keeps NiFi's headings and punctuation, which searches of the log rely on.
func (l *attributeLogger) layOut(prefix string, properties, attributes []entry) string {
	if prefix = strings.TrimSpace(prefix); l.singleLine {
		var pairs []string
		for _, e := range sorted(append(properties, attributes...)) {
			pairs = append(pairs, e.key+"="+e.value)
		}
		return strings.TrimSpace(prefix + " FlowFile Properties: {" + strings.Join(pairs, ", ") + "}")
	}
	const width, margin = 50, 5
	dashes := max(width-java.Length(prefix), 2*margin)
	rule := strings.Repeat("-", dashes/2) + prefix + strings.Repeat("-", dashes-dashes/2)
	var message strings.Builder
	section := func(heading string, entries []entry) {
		message.WriteString(heading)
		for _, e := range entries {
			fmt.Fprintf(&message, "\nKey: '%s'\n\tValue: '%s'", e.key, e.value)
		}
	}
	if len(properties) > 0 {
		section("\nFlowFile Properties", properties)
	}
	section("\nFlowFile Attribute Map Content", attributes)
	return rule + message.String() + "\n" + rule
}
