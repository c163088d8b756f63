package json

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/jsonpath"
)

const keepArrays, keepPrimitiveArrays, dotNotation = "keep arrays", "keep primitive arrays", "dot notation"

// FlattenJSON turns nested JSON into flat keys, or back.
var FlattenJSON = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.FlattenJson",
	Summary: "Turns nested JSON into one object whose keys are paths, or back again.",
	Properties: []component.Property{
		{
			Name: "Separator", Aliases: []string{"flatten-json-separator"}, Default: ".", Expressions: component.FlowFileAttributes,
			Validate: component.Parses("a separator", parseSeparator), Description: "The character between the keys of a path.",
		},
		{
			Name: "Flatten Mode", Aliases: []string{"flatten-mode"}, Required: true, Default: keepArrays,
			Choices: []component.Choice{
				{Value: "normal", Description: "Elements get keys such as a[0]."},
				{Value: keepArrays, Description: "Arrays stay, and the objects in them are flattened."},
				{Value: dotNotation, Description: "Elements get keys such as a.0."},
				{Value: keepPrimitiveArrays, Description: "As normal, but arrays with no array or object in them stay."},
			},
			Description: "What becomes of arrays.",
		},
		{
			Name: "Ignore Reserved Characters", Aliases: []string{"ignore-reserved-characters"}, Required: true, Default: "false",
			Validate: component.Boolean, Description: `Whether a key that holds the separator or a bracket is left as it is, rather than written as ["a.b"].`,
		},
		{
			Name: "Return Type", Aliases: []string{"flatten-json-return-type"}, Required: true, Default: "flatten",
			Choices: component.OneOf("flatten", "unflatten"), Description: "Which way to convert.",
		},
		{
			Name: "Character Set", Aliases: []string{"flatten-json-character-set"}, Required: true, Default: "UTF-8",
			Validate: component.CharacterSet, Description: "The encoding of the content.",
		},
		{
			Name: "Pretty Print JSON", Aliases: []string{"flatten-json-pretty-print-json"}, Required: true, Default: "false",
			Validate: component.Boolean, Description: "Whether to indent the result.",
		},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "The converted FlowFiles."},
		{Name: "failure", Description: "FlowFiles that are not one JSON document, or in which two paths collide."},
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &flattenJSON{
			paths:     flatPaths{mode: c.Text("Flatten Mode"), plain: c.Bool("Ignore Reserved Characters")},
			separator: component.PerFlowFile(c, "Separator", parseSeparator), charset: component.Parsed(c, "Character Set", java.Charset),
			unflatten: c.Text("Return Type") == "unflatten", pretty: c.Bool("Pretty Print JSON"),
		}, nil
	},
}

func parseSeparator(text string) (string, error) {
	if utf8.RuneCountInString(text) != 1 || strings.ContainsAny(text, "\"[] \t\r\n") {
		return "", errors.New("give one character, other than a quote, a bracket or white space")
	}
	return text, nil
}

type flattenJSON struct {
	paths             flatPaths
	separator         func(*component.FlowFile) (string, error)
	charset           encoding.Encoding
	unflatten, pretty bool
}

func (p *flattenJSON) Transform(_ context.Context, s component.Session, f *component.FlowFile) (err error) {
	paths := p.paths
	if paths.separator, err = p.separator(f); err != nil {
		return err
	}
	root, err := p.read(f.Content)
	if err != nil {
		return err
	}
	convert := paths.flatten
	if p.unflatten {
		convert = paths.unflatten
	}
	cursor := root.Cursor()
	result, err := convert(&cursor)
	if err != nil {
		return err
	}
	data := printer{pretty: p.pretty, ascii: !p.unflatten}.append(make([]byte, 0, 2*len(root.Raw())), result, 0)
	if p.charset != unicode.UTF8 {
		data, err = p.charset.NewEncoder().Bytes(data)
	}
	f.Content = component.ContentOf(data)
	s.Transfer(f, "success")
	return err
}

func (p *flattenJSON) read(content component.Content) (root jsonpath.Value, err error) {
	data, err := content.Bytes()
	if err == nil && p.charset == unicode.UTF8 && !utf8.Valid(data) {
		err = errors.New("the content is not UTF-8; give its encoding in Character Set")
	}
	if err == nil && p.charset != unicode.UTF8 {
		data, err = p.charset.NewDecoder().Bytes(data)
	}
	if err == nil {
		root, err = jsonpath.ParseBytes(data)
	}
	if at, _ := root.Offset(); err == nil && !java.IsBlank(string(data[at+len(root.Raw()):])) {
		err = jsonpath.ErrSeveralDocuments
	}
	return root, err
}
