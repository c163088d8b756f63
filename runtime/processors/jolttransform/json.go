package jolttransform

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/inorder"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/jolt"
	"millrace.dev/millrace/runtime/jsonpath"
)

const (
	sourceKey     = "JSON Source"
	fromContent   = "FLOW_FILE"
	fromAttribute = "ATTRIBUTE"
	fromLines     = "JSON_LINES"
	maxStringKey  = "Max String Length"
)

// JSON applies a Jolt specification to JSON text.
var JSON = &component.Definition{
	Type:        "org.apache.nifi.processors.jolt.JoltTransformJSON",
	FormerTypes: []string{"org.apache.nifi.processors.standard.JoltTransformJSON"},
	Summary:     "Reshapes JSON by a Jolt specification. A document is held in memory; JSON Lines of any size stream.",
	Properties: slices.Concat(specProperties, []component.Property{
		{
			Name: sourceKey, Required: true, Default: fromContent, Description: "Where the JSON is. The result takes its place.",
			Choices: []component.Choice{
				{Value: fromContent, Description: "The content is one document."},
				{Value: fromAttribute, Description: "An attribute holds one document."},
				{Value: fromLines, Description: "Each line of the content that is not blank is a document."},
			},
		},
		{
			Name: "JSON Source Attribute", Required: true, Validate: component.NonBlank, DependsOn: component.When(sourceKey, fromAttribute),
			Description: "The attribute that holds the JSON.",
		},
		{
			Name: "Pretty Print", Aliases: []string{"pretty_print"}, Required: true, Default: "false", Choices: component.OneOf("true", "false"),
			DependsOn: component.When(sourceKey, fromContent, fromAttribute), Description: "Whether to write each key on an indented line of its own.",
		},
		{
			Name: maxStringKey, Required: true, Default: "20 MB", Validate: component.DataSize,
			Description: "A document that holds a longer string goes to failure.",
		},
		{
			Name: "Retain Unicode Escape Sequences", Required: true, Default: "false", Choices: component.OneOf("true", "false"),
			Description: `Whether to write every character outside ASCII as an escape such as \u00E9.`,
		},
	}),
	Ignored: customKeys,
	Check:   checkSpec,
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles that were transformed."},
		{Name: "failure", Description: "FlowFiles that are not JSON, or that the specification cannot be applied to, unchanged."},
	},
	Attributes: map[string]string{"mime.type": "application/json, or application/jsonl for JSON Lines. It is left alone if the source is an attribute."},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		specs, err := newSpecs(c)
		return &jsonTransformer{
			specs: specs, source: c.Text(sourceKey), attribute: c.Text("JSON Source Attribute"), maxString: c.Size(maxStringKey),
			pretty: c.Bool("Pretty Print"), ascii: c.Bool("Retain Unicode Escape Sequences"),
		}, err
	},
}

type jsonTransformer struct {
	*specs
	source, attribute string
	pretty, ascii     bool
	maxString         int64
}

func (p *jsonTransformer) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	transform, err := p.transformFor(ctx, f)
	if err != nil {
		return err
	}
	switch p.source {
	case fromAttribute:
		document, _ := f.Attribute(p.attribute)
		result, err := p.apply(nil, transform, document)
		if err != nil {
			return fmt.Errorf("the attribute %q: %w", p.attribute, err)
		}
		f.Set(p.attribute, string(result))
	case fromLines:
		f.Content, err = component.Write(s, func(w io.Writer) error { return p.applyToLines(ctx, w, transform, f.Content) })
		f.Set("mime.type", "application/jsonl")
	default:
		f.Content, err = component.Write(s, func(w io.Writer) error { return p.applyToContent(w, transform, f.Content) })
		f.Set("mime.type", "application/json")
	}
	if err != nil {
		return err
	}
	s.Transfer(f, "success")
	return nil
}

func (p *jsonTransformer) applyToContent(w io.Writer, transform *jolt.Transform, content component.Content) error {
	data, err := content.Bytes()
	if err != nil {
		return err
	}
	result, err := p.apply(make([]byte, 0, len(data)), transform, string(data))
	if err != nil {
		return err
	}
	_, err = w.Write(result)
	return err
}

// A run is some lines, and the number of the first.
type run struct {
	lines []string
	first int
}

// runSize is how much text is worth a turn on another core.
const runSize = 32 << 10

func (p *jsonTransformer) applyToLines(ctx context.Context, w io.Writer, transform *jolt.Transform, content component.Content) error {
	scanner, read := bufio.NewScanner(content.Reader()), 0
	scanner.Buffer(nil, component.MaxInMemory)
	next := func() (run, error) {
		r := run{first: read + 1}
		for size := 0; size < runSize && scanner.Scan(); read++ {
			r.lines, size = append(r.lines, scanner.Text()), size+len(scanner.Bytes())+1
		}
		if r.lines == nil {
			return r, cmp.Or(scanner.Err(), io.EOF)
		}
		return r, scanner.Err()
	}
	work := func(r run) (join func() error) {
		results, err := p.applyToRun(transform, r)
		return func() error {
			if err == nil {
				_, err = w.Write(results)
			}
			return err
		}
	}
	if content.Size() > runSize {
		return inorder.Run(ctx, next, work)
	}
	only, err := next()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return work(only)()
}

func (p *jsonTransformer) applyToRun(transform *jolt.Transform, r run) (results []byte, err error) {
	var result []byte
	for i, text := range r.lines {
		// A carriage return by itself ends a line too.
		for line := range strings.SplitSeq(text, "\r") {
			if java.IsBlank(line) {
				continue
			}
			if result, err = p.apply(result[:0], transform, line); err != nil {
				return nil, fmt.Errorf("line %d: %w", r.first+i, err)
			}
			results = append(append(results, result...), '\n')
		}
	}
	return results, nil
}

// apply returns the transformed document, in buffer if it fits.
func (p *jsonTransformer) apply(buffer []byte, transform *jolt.Transform, text string) ([]byte, error) {
	document, rest, err := jolt.Parse(text)
	if err != nil {
		return nil, err
	}
	if rest = strings.TrimLeft(rest, ", \t\r\n"); strings.HasPrefix(rest, "{") || strings.HasPrefix(rest, "[") {
		return nil, fmt.Errorf("there is more than one JSON document; if each is on a line, set %q to %s", sourceKey, fromLines)
	}
	if int64(len(text)) > p.maxString {
		if root, _ := jsonpath.Parse(text); int64(root.LongestString()) > p.maxString {
			return nil, fmt.Errorf("the JSON holds a string of %d bytes; raise %q to read it", root.LongestString(), maxStringKey)
		}
	}
	if document, err = transform.Apply(document); err != nil {
		return nil, err
	}
	result, err := jolt.AppendJSON(buffer, document)
	if err == nil && p.pretty {
		var compact jsonpath.Value
		compact, err = jsonpath.ParseBytes(result)
		result = compact.AppendPretty(nil)
	}
	if p.ascii {
		result = escapeNonASCII(result)
	}
	return result, err
}

func escapeNonASCII(json []byte) []byte {
	escaped := make([]byte, 0, len(json))
	for {
		at := bytes.IndexFunc(json, func(c rune) bool { return c >= utf8.RuneSelf })
		if at < 0 {
			return append(escaped, json...)
		}
		c, size := utf8.DecodeRune(json[at:])
		escaped, json = append(escaped, json[:at]...), json[at+size:]
		for _, unit := range utf16.AppendRune(nil, c) {
			escaped = fmt.Appendf(escaped, `\u%04X`, unit)
		}
	}
}
