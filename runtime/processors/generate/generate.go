// Package generate holds GenerateFlowFile, the source that makes its own data.
package generate

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
)

// GenerateFlowFile makes FlowFiles of given text or of random data.
var GenerateFlowFile = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.GenerateFlowFile",
	Summary: "Makes FlowFiles of given text or random data, to start a flow on a schedule or to put it under load.",
	Input:   component.InputForbidden,
	Period:  time.Minute,
	Repeats: component.Always,
	Properties: []component.Property{
		{
			Name: "File Size", Default: "0B", Required: true, Expressions: component.Environment, Validate: component.DataSize,
			Description: "How much random data each FlowFile has.",
		},
		{
			Name: "Batch Size", Default: "1", Required: true, Validate: component.PositiveInteger,
			Description: "How many FlowFiles each run makes.",
		},
		{
			Name: "Data Format", Default: "Text", Required: true, Choices: component.OneOf("Binary", "Text"),
			Description: "Whether the random data is any bytes, or ASCII text.",
		},
		component.RequiredFlag("Unique FlowFiles", "false", "Whether each FlowFile has random data of its own."),
		{
			Name: "Custom Text", Aliases: []string{"generate-ff-custom-text"}, Expressions: component.Environment,
			Description: "The content, in place of random data. Its expressions are evaluated once a run.",
		},
		{
			Name: "Character Set", Aliases: []string{"character-set"}, Default: "UTF-8", Required: true, Validate: component.CharacterSet,
			Description: "The encoding in which Custom Text is written.",
		},
		{
			Name: "Mime Type", Aliases: []string{"mime-type"}, Validate: component.NonEmpty,
			Description: "The value of the mime.type attribute.",
		},
	},
	Dynamic: &component.Property{
		Name: "An attribute's name", Expressions: component.Environment,
		Description: "That attribute's value. Its expressions are evaluated once a run.",
	},
	Relationships: []component.Relationship{{Name: "success", Description: "The new FlowFiles."}},
	Attributes:    map[string]string{"mime.type": "The Mime Type, if it is set."},
	Check: func(c *component.Config) {
		if c.Has("Custom Text") && (c.Bool("Unique FlowFiles") || c.Text("Data Format") == "Binary") {
			c.Invalid("Custom Text", "needs Data Format to be Text and Unique FlowFiles to be false; change those, or leave it out")
		}
	},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		p := &generator{
			size: c.Size("File Size"), batch: c.Int("Batch Size"), binary: c.Text("Data Format") == "Binary",
			unique: c.Bool("Unique FlowFiles"), seed: rand.Uint64(),
			text: c.Expression("Custom Text"), charset: component.Parsed(c, "Character Set", java.Charset),
		}
		for _, name := range c.Dynamic() {
			p.attributes = append(p.attributes, attribute{name, c.Expression(name)})
		}
		if c.Has("Mime Type") {
			p.attributes = append(p.attributes, attribute{"mime.type", c.Expression("Mime Type")})
		}
		return p, nil
	},
}

type attribute struct {
	name  string
	value *expression.Template
}

type generator struct {
	size           int64
	batch          int
	binary, unique bool
	// seed gives every run the same data without keeping it in memory.
	seed       uint64
	text       *expression.Template
	charset    encoding.Encoding
	attributes []attribute
}

func (p *generator) Trigger(ctx context.Context, s component.Session) error {
	template := component.NewFlowFile()
	named := false
	for _, a := range p.attributes {
		value, err := a.value.Eval(nil)
		if err != nil {
			return fmt.Errorf("property %q: %w", a.name, err)
		}
		template.Set(a.name, value)
		named = named || a.name == "filename"
	}
	content, err := p.content(ctx, s)
	for i := 0; err == nil && i < p.batch; i++ {
		f := template.Child()
		if !named {
			f.Set("filename", f.ID.String())
		}
		if i > 0 && p.unique {
			content, err = p.content(ctx, s)
		}
		f.Content = content
		s.Transfer(f, "success")
		if err == nil && p.unique {
			err = s.Publish()
		}
	}
	return err
}

func (p *generator) content(ctx context.Context, s component.Session) (component.Content, error) {
	return component.Write(s, func(w io.Writer) error {
		if p.text == nil {
			return p.writeRandom(ctx, w)
		}
		text, err := p.text.Eval(nil)
		if err == nil {
			text, err = p.charset.NewEncoder().String(text)
		}
		if err != nil {
			return fmt.Errorf(`property "Custom Text": %w`, err)
		}
		_, err = io.WriteString(w, text)
		return err
	})
}

func (p *generator) writeRandom(ctx context.Context, w io.Writer) error {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789 \t\n!\"#$%&'()*+,-./:;<=>?@^_"
	random := rand.NewPCG(p.seed, 0)
	if p.unique {
		random.Seed(rand.Uint64(), rand.Uint64())
	}
	buffer := make([]byte, min(p.size, 64<<10)+8)
	for left := p.size; left > 0 && ctx.Err() == nil; {
		chunk := buffer[:min(left, int64(len(buffer)-8))]
		for i := 0; i < len(chunk); i += 8 {
			binary.LittleEndian.PutUint64(buffer[i:], random.Uint64())
		}
		if !p.binary {
			for i, b := range chunk {
				chunk[i] = alphabet[int(b)*len(alphabet)>>8]
			}
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
		left -= int64(len(chunk))
	}
	return ctx.Err()
}
