package text

import (
	"context"
	"fmt"
	"io"
	"math"
	"strconv"

	"millrace.dev/millrace/runtime/component"
)

// SplitText cuts content into pieces of whole lines.
var SplitText = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.SplitText",
	Summary: "Cuts text into pieces of whole lines, by count or by size, and can repeat a header in each.",
	Properties: []component.Property{
		{
			Name: "Line Split Count", Required: true, Validate: component.NonNegativeInteger,
			Description: "How many lines a piece has, not counting the header. With 0, only the size ends a piece.",
		},
		{
			Name: "Maximum Fragment Size", Validate: component.DataSize,
			Description: "The size, header included, at which a piece ends early. A longer line becomes a piece by itself.",
		},
		{
			Name: "Header Line Count", Default: "0", Required: true, Validate: component.NonNegativeInteger,
			Description: "How many of the first lines are repeated at the top of every piece.",
		},
		{
			Name: "Header Line Marker Characters", Validate: component.NonEmpty,
			Description: "Makes a header of the first lines that start with this text, when Header Line Count is 0.",
		},
		{
			Name: "Remove Trailing Newlines", Default: "true", Required: true, Choices: component.OneOf("true", "false"),
			Description: "Whether a piece loses the line endings at its end. One with nothing else in it is then left out.",
		},
	},
	Relationships: []component.Relationship{
		{Name: "splits", Description: "The pieces, in order."},
		{Name: "original", Description: "The input, once it is split."},
		{Name: "failure", Description: "An input whose header is incomplete, or larger than a piece may be."},
	},
	Attributes: map[string]string{
		"text.line.count":           "The number of lines in the piece, without the header and blank lines.",
		"fragment.size":             "The size of the piece in bytes.",
		"fragment.identifier":       "What the pieces of one input, and that input, have in common.",
		"fragment.index":            "The piece's place, from 1.",
		"fragment.count":            "The number of pieces. The input has it too.",
		"segment.original.filename": "The input's filename.",
	},
	Check: func(c *component.Config) {
		if c.Known("Line Split Count") && c.Int("Line Split Count") == 0 && !c.Has("Maximum Fragment Size") {
			c.Invalid("Maximum Fragment Size", "is required when Line Split Count is 0; set one of the two")
		}
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := &splitText{host: c.Host, rules: splitRules{
			lines:       c.Int("Line Split Count"),
			maxSize:     math.MaxInt64,
			headerLines: c.Int("Header Line Count"),
			trim:        c.Bool("Remove Trailing Newlines"),
		}}
		if c.Has("Maximum Fragment Size") {
			p.rules.maxSize = c.Size("Maximum Fragment Size")
		}
		if p.rules.headerLines == 0 {
			p.rules.marker = c.Text("Header Line Marker Characters")
		}
		return p, nil
	},
}

type splitText struct {
	host  *component.Host
	rules splitRules
}

// Transform reads the content twice, because the first piece carries the count.
func (p *splitText) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	count := 0
	if err := p.rules.cut(f.Content, func(piece) error { count++; return nil }); err != nil {
		return err
	}
	template := p.host.Fragment(f, count)

	var child component.FlowFile
	var counted component.Attributes // the template's, with the last piece's line count
	index, lines := 0, -1
	err := p.rules.cut(f.Content, func(next piece) (err error) {
		child = *template
		if next.lines != lines {
			child.Set("text.line.count", strconv.Itoa(next.lines))
			counted, lines = child.Attributes, next.lines
		}
		child.ID, child.Attributes = component.NewID(), counted
		if child.Content, err = next.of(s, f.Content); err != nil {
			return component.Retry(fmt.Errorf("writing a piece: %w", err))
		}
		index++
		child.Set("fragment.size", strconv.FormatInt(child.Content.Size(), 10))
		child.Set("fragment.index", strconv.Itoa(index))
		s.Transfer(&child, "splits")
		return component.Retry(s.Publish())
	})
	if err != nil {
		return err
	}
	s.Transfer(f, "original")
	return nil
}

// of returns the piece's content, which is a copy only if it is in two parts.
func (p piece) of(s component.Session, whole component.Content) (component.Content, error) {
	switch {
	case p.header == 0:
		return whole.Slice(p.offset, p.size), nil
	case p.size == 0 || p.offset == p.header:
		return whole.Slice(0, p.header+p.size), nil
	}
	return component.Write(s, func(w io.Writer) error {
		if _, err := whole.Slice(0, p.header).WriteTo(w); err != nil {
			return err
		}
		_, err := whole.Slice(p.offset, p.size).WriteTo(w)
		return err
	})
}
