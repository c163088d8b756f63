package logs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/grok"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
)

const (
	grokFields = "string-fields-from-grok-expression"
	appendLine = "append-to-previous-message"
	rawLine    = "raw-line"
	traceField = "stackTrace"
)

// GrokReader reads lines by Grok expressions.
var GrokReader = &component.Definition{
	Type: "org.apache.nifi.grok.GrokReader",
	Summary: "Makes a record of each line that a Grok expression matches. " +
		"A Java stack trace that follows goes in the field stackTrace, and the whole message in _raw.",
	Provides: component.Interfaces[record.ReaderFactory](),
	Properties: append(
		access.Reading(grokFields, component.Choice{
			Value: grokFields, Aliases: []string{"Use String Fields From Grok Expression"}, Description: "Takes a text field for each name in the expressions.",
		}),
		component.Property{
			Name: "Grok Patterns", Aliases: []string{"Grok Pattern File"}, Expressions: component.Environment,
			Resource:    component.File | component.URL | component.Text,
			Description: "Further patterns, each a name and an expression on one line: the text itself, a file or a URL.",
		},
		component.Property{
			Name: "Grok Expressions", Aliases: []string{"Grok Expression"}, Required: true, Validate: component.NonBlank,
			Resource:    component.File | component.URL | component.Text,
			Description: "One expression on each line, tried in turn: the text itself, a file or a URL.",
		},
		component.Property{
			Name: "No Match Behavior", Aliases: []string{"no-match-behavior"}, Required: true, Default: appendLine,
			Description: "What becomes of a line that matches no expression.",
			Choices: []component.Choice{
				{Value: appendLine, Aliases: []string{"Append to Previous Message"}, Description: "It is added to the last field of the record before."},
				{Value: "skip-line", Aliases: []string{"Skip Line"}, Description: "It is dropped."},
				{Value: rawLine, Aliases: []string{"Raw Line"}, Description: "It is a record with only _raw."},
			},
		},
	),
	Ignored: access.Ignored,
	Check: func(c *component.Config) {
		access.Check(c)
		// Files are read only in a worker, and a reference to a pattern is not a path.
		if text := c.Text("Grok Expressions"); c.Known("Grok Expressions") && !c.Has("Grok Patterns") && strings.Contains(text, "%{") {
			if err := new(grokReaders).compile("", text); err != nil {
				c.Invalid("Grok Expressions", "is not valid: %v", err)
			}
		}
	},
	NewService: func(c *component.Config) (any, error) {
		return &grokReaders{
			source: access.NewSource(c), noMatch: c.Text("No Match Behavior"),
			resources: [2][]component.Resource{c.Resources("Grok Patterns"), c.Resources("Grok Expressions")},
		}, nil
	},
}

type grokReaders struct {
	source    *access.Source
	noMatch   string
	resources [2][]component.Resource

	expressions []*grok.Expression
	// all has every capture, and outer those that are not within another. Both
	// end with stackTrace and _raw.
	all, outer *record.Schema
	// positions are those in all of each expression's captures.
	positions [][]int
}

func (s *grokReaders) Start(ctx context.Context) error {
	var texts [2]string
	for i, resources := range s.resources {
		for _, resource := range resources {
			data, err := resource.Read(ctx)
			if err != nil {
				return err
			}
			texts[i] = string(data)
		}
	}
	return s.compile(texts[0], texts[1])
}

func (s *grokReaders) compile(custom, expressions string) error {
	patterns := grok.NewPatterns(custom)
	var all, outer []string
	for line := range strings.Lines(strings.TrimPrefix(expressions, "\uFEFF")) {
		if java.IsBlank(line) {
			continue
		}
		expression, err := patterns.Compile(strings.TrimRight(line, "\r\n"))
		if err != nil {
			return fmt.Errorf("expression %d: %w", len(s.expressions)+1, err)
		}
		var positions []int
		for _, capture := range expression.Captures {
			if all = including(all, capture.Field); !capture.Inner {
				outer = including(outer, capture.Field)
			}
			positions = append(positions, slices.Index(all, capture.Field))
		}
		s.expressions, s.positions = append(s.expressions, expression), append(s.positions, positions)
	}
	if len(outer) == 0 {
		return errors.New("no Grok expression names a field, as %{WORD:name} does; if this is a path, there is no such file")
	}
	s.all = record.StringSchema(append(all, traceField, rawField)...)
	s.outer = record.StringSchema(including(including(outer, traceField), rawField)...)
	return nil
}

func including(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

func (s *grokReaders) NewReader(ctx context.Context, f *component.FlowFile, options record.ReadOptions) (record.Reader, error) {
	schema, content, err := s.source.Schema(ctx, f)
	if err != nil {
		return nil, err
	}
	if schema == nil {
		schema, options.KeepUnknown = s.outer, false
	}
	reader := &grokReader{lines: newLines(s.all, content, unicode.UTF8), service: s, captured: make([]record.Value, len(s.all.Fields))}
	reader.advance()
	return record.Conform(reader, schema, options), nil
}
