package text

import (
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// ConvertCharacterSet changes the encoding of a text.
var ConvertCharacterSet = &component.Definition{
	Type: "org.apache.nifi.processors.standard.ConvertCharacterSet",
	Summary: "Changes the encoding of the content. A FlowFile with a character that the new encoding lacks " +
		"stays in its queue, and the character is logged.",
	Properties: []component.Property{
		{
			Name: "Input Character Set", Required: true, Expressions: component.FlowFileAttributes, Validate: component.CharacterSet,
			Description: "The encoding that the content has.",
		},
		{
			Name: "Output Character Set", Required: true, Expressions: component.FlowFileAttributes, Validate: component.CharacterSet,
			Description: "The encoding that it is to have.",
		},
	},
	Relationships: []component.Relationship{{Name: "success", Description: "The converted FlowFiles."}},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		input, output := component.PerFlowFile(c, "Input Character Set", parseCharset), component.PerFlowFile(c, "Output Character Set", parseCharset)
		return component.TransformFunc(func(_ context.Context, s component.Session, f *component.FlowFile) error {
			from, fromErr := input(f)
			to, err := output(f)
			if err = errors.Join(fromErr, err); err != nil {
				return err
			}
			steps := []transform.Transformer{from.encoding.NewDecoder(), to.encoder()}
			if _, err := to.encoding.NewEncoder().String("\ufeff"); err != nil {
				// A byte order mark is no text, and means nothing in this encoding.
				steps = slices.Insert(steps, 1, transform.Transformer(unicode.UTF8BOM.NewDecoder()))
			}
			f.Content, err = recode(s, f.Content, transform.Chain(steps...))
			s.Transfer(f, "success")
			return err
		}), nil
	},
}

func parseCharset(name string) (charset, error) {
	encoding, err := java.Charset(name)
	return charset{name, encoding}, err
}

func recode(s component.Session, content component.Content, t transform.Transformer) (component.Content, error) {
	if content.Size() == 0 {
		return content, nil // with no byte order mark either
	}
	return component.Write(s, func(w io.Writer) error {
		recoded := transform.NewWriter(w, t)
		if _, err := content.WriteTo(recoded); err != nil {
			return err
		}
		return recoded.Close()
	})
}
