package logging

import (
	"context"
	"errors"
	"log/slog"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// LogMessage logs a message for each FlowFile.
var LogMessage = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.LogMessage",
	Summary: "Writes a message to the worker's log for each FlowFile.",
	Properties: []component.Property{
		{
			Name: "Log Level", Aliases: []string{"log-level"}, Required: true, Default: "info",
			Expressions: component.FlowFileAttributes, Validate: component.Parses("a log level", parseLevel),
			Description: "trace, debug, info, warn or error, in any letter case.",
		},
		{
			Name: "Log Prefix", Aliases: []string{"log-prefix", "Log prefix"}, Expressions: component.FlowFileAttributes,
			Description: "Text to put directly in front of the message.",
		},
		{
			Name: "Log Message", Aliases: []string{"log-message", "Log message"}, Expressions: component.FlowFileAttributes,
			Description: "The message.",
		},
	},
	Relationships: passedOn,
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &messageLogger{
			log:     c.Log,
			level:   component.PerFlowFile(c, "Log Level", parseLevel),
			prefix:  component.PerFlowFile(c, "Log Prefix", component.AsText),
			message: component.PerFlowFile(c, "Log Message", component.AsText),
		}, nil
	},
}

type messageLogger struct {
	log             *slog.Logger
	level           func(*component.FlowFile) (slog.Level, error)
	prefix, message func(*component.FlowFile) (string, error)
}

func (l *messageLogger) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	level, err := l.level(f)
	if err != nil {
		return component.Retry(err)
	}
	if l.log.Enabled(ctx, level) {
		prefix, prefixErr := l.prefix(f)
		message, messageErr := l.message(f)
		if err := errors.Join(prefixErr, messageErr); err != nil {
			return component.Retry(err)
		}
		if !java.IsBlank(prefix) {
			message = prefix + message
		}
		l.log.Log(ctx, level, message, "uuid", f.ID.String())
	}
	s.Transfer(f, "success")
	return nil
}
