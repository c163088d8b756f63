// Package content holds the processors that treat content as bytes: they cut,
// encode, hash, compress, unpack or identify it. All of them stream.
package content

import (
	"bytes"
	"context"
	"encoding/hex"
	"strconv"

	"millrace.dev/millrace/runtime/component"
)

// SplitContent cuts content at a sequence of bytes.
var SplitContent = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.SplitContent",
	Summary: "Cuts the content at each occurrence of a sequence of bytes. Empty pieces are left out.",
	Properties: []component.Property{
		{
			Name: "Byte Sequence Format", Required: true, Default: "Hexadecimal", Choices: component.OneOf("Hexadecimal", "Text"),
			Description: "Whether the sequence is written as pairs of hexadecimal digits, or as UTF-8 text.",
		},
		{Name: "Byte Sequence", Required: true, Validate: component.NonEmpty, Description: "Where to cut."},
		{Name: "Keep Byte Sequence", Required: true, Default: "false", Validate: component.Boolean, Description: "Whether the pieces keep the sequence."},
		{
			Name: "Byte Sequence Location", Required: true, Default: "Trailing", Choices: component.OneOf("Trailing", "Leading"),
			Description: "Whether a kept sequence ends the piece before it, or starts the one after.",
		},
	},
	Check: func(c *component.Config) { sequenceOf(c) },
	Relationships: []component.Relationship{
		{Name: "splits", Description: "The pieces."},
		{Name: "original", Description: "The input."},
	},
	Attributes: component.FragmentAttributes,
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := &splitter{host: c.Host, sequence: sequenceOf(c)}
		p.next = int64(len(p.sequence))
		if keep := c.Bool("Keep Byte Sequence"); keep && c.Text("Byte Sequence Location") == "Leading" {
			p.next = 0
		} else if keep {
			p.end = p.next
		}
		return p, nil
	},
}

func sequenceOf(c *component.Config) []byte {
	if c.Text("Byte Sequence Format") == "Text" {
		return []byte(c.Text("Byte Sequence"))
	}
	return component.Parsed(c, "Byte Sequence", hex.DecodeString)
}

type splitter struct {
	host     *component.Host
	sequence []byte
	// end and next are where a piece ends and the next begins, from the start of the sequence.
	end, next int64
}

func (p *splitter) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	count := 0
	if err := p.cut(f.Content, func(component.Content) error { count++; return nil }); err != nil {
		return err
	}
	shared, index := p.host.Fragment(f, count), 0
	s.Transfer(f, "original")
	return p.cut(f.Content, func(content component.Content) error {
		piece := shared.Child()
		index++
		piece.Content = content
		piece.Set("fragment.index", strconv.Itoa(index))
		s.Transfer(piece, "splits")
		return s.Publish()
	})
}

func (p *splitter) cut(content component.Content, visit func(component.Content) error) error {
	size, length := content.Size(), int64(len(p.sequence))
	buffer := make([]byte, min(size, 256<<10+length))
	var start, searched int64
	for searched+length <= size {
		window := buffer[:min(int64(len(buffer)), size-searched)]
		if n, err := content.Reader().ReadAt(window, searched); n < len(window) {
			return err
		}
		end := searched + int64(len(window))
		for i := bytes.Index(window, p.sequence); i >= 0; i = bytes.Index(window, p.sequence) {
			at := searched + int64(i)
			if at+p.end > start {
				if err := visit(content.Slice(start, at+p.end-start)); err != nil {
					return err
				}
			}
			start, searched, window = at+p.next, at+length, window[int64(i)+length:]
		}
		// A sequence may straddle two windows.
		searched = max(searched, end-length+1)
	}
	if start < size || size == 0 {
		return visit(content.Slice(start, size-start))
	}
	return nil
}
