package text

import (
	"context"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

const (
	strategyProperty = "Replacement Strategy"

	prependStrategy    = "Prepend"
	appendStrategy     = "Append"
	surroundStrategy   = "Surround"
	regexStrategy      = "Regex Replace"
	literalStrategy    = "Literal Replace"
	alwaysStrategy     = "Always Replace"
	substituteStrategy = "Substitute Variables"

	// everything is the default Search Value.
	everything = "(?s)(^.*$)"
	// shortLine is the length that NiFi takes whatever the Maximum Buffer Size.
	shortLine = 8192
)

// ReplaceText rewrites content.
var ReplaceText = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.ReplaceText",
	Summary: "Rewrites the content, whole or line by line: replaces what a search finds, adds text around it, or fills in attributes.",
	Properties: []component.Property{
		{
			Name: strategyProperty, Default: regexStrategy, Required: true,
			Description: "What is done to each line, or to the whole text.",
			Choices: []component.Choice{
				{Value: prependStrategy, Description: "Puts the Replacement Value in front."},
				{Value: appendStrategy, Description: "Puts the Replacement Value at the end; in a line, before its ending."},
				{Value: surroundStrategy, Description: "Adds Text to Prepend and Text to Append."},
				{Value: regexStrategy, Description: "Replaces each match of a regular expression."},
				{Value: literalStrategy, Description: "Replaces each occurrence of plain text."},
				{Value: alwaysStrategy, Description: "Replaces everything but a line's ending."},
				{Value: substituteStrategy, Description: "Replaces each ${name} or ${name:-default} in the content with that attribute."},
			},
		},
		{
			Name: "Search Value", Aliases: []string{"Regular Expression"}, Default: everything, Required: true,
			Expressions: component.FlowFileAttributes, DependsOn: component.When(strategyProperty, regexStrategy, literalStrategy),
			Description: "What to look for. The value of an expression in it is always matched as plain text.",
		},
		{
			Name: "Replacement Value", Default: "$1", Required: true, Expressions: component.FlowFileAttributes,
			DependsOn:   component.When(strategyProperty, regexStrategy, literalStrategy, alwaysStrategy, prependStrategy, appendStrategy),
			Description: "The new text. With Regex Replace, $1 stands for the first group, which an expression reads as ${'$1'}.",
		},
		{
			Name: "Text to Prepend", Required: true, Expressions: component.FlowFileAttributes,
			DependsOn: component.When(strategyProperty, surroundStrategy), Description: "What goes in front.",
		},
		{
			Name: "Text to Append", Required: true, Expressions: component.FlowFileAttributes,
			DependsOn: component.When(strategyProperty, surroundStrategy), Description: "What goes at the end.",
		},
		characterSetProperty,
		{
			Name: "Maximum Buffer Size", Default: "1 MB", Required: true, Validate: component.DataSize,
			Description: "The longest line, or the largest whole text that can be searched. A FlowFile with more fails.",
		},
		{
			Name: "Evaluation Mode", Default: "Line-by-Line", Required: true, Choices: component.OneOf("Line-by-Line", "Entire text"),
			Description: "Whether the strategy applies to each line, or once to the whole text.",
		},
		{
			Name: "Line-by-Line Evaluation Mode", Default: "All", Description: "Which lines are rewritten.",
			Choices: component.OneOf("All", "First-Line", "Last-Line", "Except-First-Line", "Except-Last-Line"),
		},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles that were rewritten, or in which nothing was found."},
		{Name: "failure", Description: "FlowFiles that are too large, or on which an expression or the search fails."},
	},
	Check: func(c *component.Config) {
		switch strategy := c.Text(strategyProperty); {
		case !c.Known("Search Value"):
		case strategy == literalStrategy && c.Text("Search Value") == "":
			c.Invalid("Search Value", "is empty; give the text to look for")
		case strategy == regexStrategy:
			newRegexReplacer(c).check(c)
		}
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := &replaceText{
			charset: charsetOf(c), bufferSize: min(c.Size("Maximum Buffer Size"), component.MaxInMemory),
			entire: c.Text("Evaluation Mode") == "Entire text", lines: c.Text("Line-by-Line Evaluation Mode"),
		}
		p.wrapper, p.editorFor = strategyOf(c)
		return p, nil
	},
}

type replaceText struct {
	charset    charset
	bufferSize int64
	entire     bool
	lines      string
	// wrapper is set for the strategies that need not read the whole text.
	wrapper   *wrapper
	editorFor func(*component.FlowFile) (editor, error)
}

func (p *replaceText) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	rewrite := p.editLines
	if p.entire && p.wrapper != nil {
		rewrite = p.wrapWhole
	} else if p.entire {
		rewrite = p.editWhole
	}
	content, err := rewrite(s, f)
	if err != nil {
		return err
	}
	f.Content = content
	s.Transfer(f, "success")
	return nil
}

func (p *replaceText) wrapWhole(s component.Session, f *component.FlowFile) (component.Content, error) {
	before, after, err := p.wrapper.texts(f)
	if err != nil {
		return component.Content{}, err
	}
	middle := f.Content
	if p.wrapper.replaces {
		middle = component.Content{}
	}
	return p.assemble(s, []byte(before), middle, []byte(after))
}

func (p *replaceText) editWhole(s component.Session, f *component.FlowFile) (component.Content, error) {
	if f.Content.Size() > p.bufferSize {
		return component.Content{}, fmt.Errorf("the content is %d bytes and the Maximum Buffer Size is %d; raise it, or work line by line",
			f.Content.Size(), p.bufferSize)
	}
	edit, err := p.editorFor(f)
	if err != nil {
		return component.Content{}, err
	}
	text, err := p.charset.read(f.Content)
	if err != nil {
		return component.Content{}, err
	}
	edited, err := edit(make([]byte, 0, len(text)), text)
	if err != nil || string(edited) == text {
		return f.Content, err
	}
	return p.assemble(s, edited, component.Content{}, nil)
}

// assemble returns content between two texts.
func (p *replaceText) assemble(s component.Session, before []byte, middle component.Content, after []byte) (component.Content, error) {
	before, err := p.charset.encode(before)
	if err == nil {
		after, err = p.charset.encode(after)
	}
	if err != nil {
		return component.Content{}, err
	}
	content, err := component.Write(s, func(w io.Writer) error {
		for _, part := range []component.Content{component.ContentOf(before), middle, component.ContentOf(after)} {
			if _, err := part.WriteTo(w); err != nil {
				return err
			}
		}
		return nil
	})
	return content, component.Retry(err)
}

func (p *replaceText) editLines(s component.Session, f *component.FlowFile) (component.Content, error) {
	edit, err := p.editorFor(f)
	if err != nil || f.Content.Size() == 0 {
		return f.Content, err
	}
	return component.Write(s, func(w io.Writer) error {
		w = retryWriter{w}
		// A character that counts as one takes up to three bytes.
		keep := 3 * int(max(p.bufferSize, shortLine))
		if p.charset.isUTF8() {
			return p.copyLines(w, scanContent(f.Content, keep), edit)
		}
		decoded := p.charset.encoding.NewDecoder().Reader(f.Content.Reader())
		encoded := transform.NewWriter(w, p.charset.encoder())
		if err := p.copyLines(encoded, scanReader(decoded, shortLine, keep), edit); err != nil {
			return err
		}
		return encoded.Close()
	})
}

func (p *replaceText) copyLines(w io.Writer, scanner *lineScanner, edit editor) (err error) {
	var edited []byte
	limit := max(p.bufferSize, shortLine)
	for number := 1; ; number++ {
		l, ok := scanner.next()
		if !ok {
			return component.Retry(scanner.err)
		}
		out := scanner.text
		if l.size > limit && (l.size > int64(len(out)) || int64(java.Length(string(out))) > limit) {
			return fmt.Errorf("line %d is %d bytes and the Maximum Buffer Size is %d; raise it", number, l.size, p.bufferSize)
		}
		if p.selects(number == 1, !scanner.more()) {
			if edited, err = edit(edited[:0], string(out)); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
			out = edited
		}
		if _, err := w.Write(out); err != nil {
			return err
		}
	}
}

func (p *replaceText) selects(first, last bool) bool {
	mode, except := strings.CutPrefix(p.lines, "Except-")
	return except != (mode == "All" || mode == "First-Line" && first || mode == "Last-Line" && last)
}

// retryWriter tells the store's errors from those of the text.
type retryWriter struct{ io.Writer }

func (w retryWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	return n, component.Retry(err)
}
