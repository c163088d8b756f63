package listing

import (
	"context"
	"io"
	"log/slog"
	"sync"

	"millrace.dev/millrace/runtime/component"
)

// The completion strategies of a Fetch processor.
const (
	Leave  = "None"
	Move   = "Move File"
	Delete = "Delete File"
)

// CompletionProperty says what a Fetch processor does with the file that it has read.
func CompletionProperty() component.Property {
	return component.Property{
		Name: "Completion Strategy", Required: true, Default: Leave, Choices: component.OneOf(Leave, Move, Delete),
		Description: "What to do with the file once its content is safely stored. One that has changed since it was read is left.",
	}
}

// LevelProperty says how loudly a Fetch processor reports what, such as "a missing file".
func LevelProperty(name, what string, aliases ...string) component.Property {
	return component.Property{
		Name: name, Aliases: aliases, Required: true, Default: "ERROR", Description: "The level at which " + what + " is logged.",
		Choices: component.OneOf("TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "NONE"),
	}
}

// Divert logs why a file was not fetched, and sends its FlowFile on, penalized. It returns nil.
type Divert func(ctx context.Context, s component.Session, f *component.FlowFile, reason error) error

// Diversion returns the way to a relationship, logged at the level of a [LevelProperty].
func Diversion(c *component.Config, property, relationship string) Divert {
	log := c.Log
	level, logged := map[string]slog.Level{
		"TRACE": slog.LevelDebug - 4, "DEBUG": slog.LevelDebug, "INFO": slog.LevelInfo,
		"WARN": slog.LevelWarn, "ERROR": slog.LevelError, "FATAL": slog.LevelError,
	}[c.Text(property)]
	return func(ctx context.Context, s component.Session, f *component.FlowFile, reason error) error {
		if logged {
			log.Log(ctx, level, "cannot fetch a file", "relationship", relationship, "uuid", f.ID, "error", reason)
		}
		f.Penalized = true
		s.Transfer(f, relationship)
		return nil
	}
}

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// Copy streams r into new content.
func Copy(s component.Session, r io.Reader) (component.Content, error) {
	buffer := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buffer)
	return component.Write(s, func(w io.Writer) error {
		// Hiding r's WriteTo keeps it from allocating a buffer of its own.
		_, err := io.CopyBuffer(w, struct{ io.Reader }{r}, buffer[:])
		return err
	})
}
