package attributes

import (
	"context"
	"errors"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// AttributesToCSV writes attributes as a row of CSV.
var AttributesToCSV = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.AttributesToCSV",
	Summary: "Writes attributes as one row of CSV: all of them, or those that are listed or match.",
	Properties: []component.Property{
		{
			Name: "Attribute List", Aliases: []string{"attribute-list"}, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "The attributes to write, in order, as a row of CSV. One that is missing leaves its cell empty.",
		},
		{
			Name: "Attributes Regular Expression", Aliases: []string{"attributes-regex"},
			Expressions: component.FlowFileAttributes, Validate: component.RegularExpression,
			Description: "Adds the attributes whose whole names match.",
		},
		{
			Name: "Destination", Aliases: []string{"destination"}, Required: true, Default: "flowfile-attribute",
			Choices: component.OneOf("flowfile-attribute", "flowfile-content"), Description: "Whether the row goes in CSVData, or replaces the content.",
		},
		{
			Name: "Include Core Attributes", Aliases: []string{"include-core-attributes"}, Required: true, Default: "true", Validate: component.Boolean,
			Description: "Whether to add filename, uuid, path and their like, even if they are not listed.",
		},
		{
			Name: "Null Value", Aliases: []string{"null-value"}, Required: true, Default: "false", Validate: component.Boolean,
			Description: "Whether a listed attribute that is missing or empty is written as null.",
		},
		{
			Name: "Include Schema", Aliases: []string{"include-schema"}, Required: true, Default: "false", Validate: component.Boolean,
			Description: "Whether to write the names too: in CSVSchema, or as a first row.",
		},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles with their row."},
		{Name: "failure", Description: "FlowFiles for which an expression fails."},
	},
	Attributes: map[string]string{"CSVData": "The row.", "CSVSchema": "The names.", "mime.type": "text/csv, if the row is the content."},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		w := &rowWriter{
			listed:    component.PerFlowFile(c, "Attribute List", parseNames),
			pattern:   component.PerFlowFile(c, "Attributes Regular Expression", component.ParseRegex),
			toContent: c.Text("Destination") == "flowfile-content", core: c.Bool("Include Core Attributes"), header: c.Bool("Include Schema"),
		}
		if c.Bool("Null Value") {
			w.null = "null"
		}
		return w, nil
	},
}

type rowWriter struct {
	listed                  func(*component.FlowFile) ([]string, error)
	pattern                 func(*component.FlowFile) (*java.Regex, error)
	toContent, core, header bool
	null                    string
}

// parseNames splits a list at the commas that are outside quotes. An empty name
// keeps its column, except at the end.
func parseNames(list string) (names []string, err error) {
	if list = strings.TrimRight(list, ","); java.IsBlank(list) {
		return nil, nil
	}
	quoted, start := false, 0
	for i := range len(list) + 1 {
		if i < len(list) && (quoted || list[i] != ',') {
			quoted = quoted != (list[i] == '"')
			continue
		}
		if name := java.UnescapeCSV(java.Trim(list[start:i])); !slices.Contains(names, name) {
			names = append(names, name)
		}
		start = i + 1
	}
	return names, nil
}

func (w *rowWriter) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	listed, listErr := w.listed(f)
	pattern, patternErr := w.pattern(f)
	if err := errors.Join(listErr, patternErr); err != nil {
		return err
	}
	names, err := w.choose(f, listed, pattern)
	if err != nil {
		return err
	}
	header, row := make([]string, len(names)), make([]string, len(names))
	for i, name := range names {
		value, set := f.Attribute(name)
		if value == "" {
			// An empty attribute that the pattern matches stays empty, even if it is listed.
			matched := false
			if set && pattern != nil {
				if matched, err = pattern.Matches(name); err != nil {
					return err
				}
			}
			if i < len(listed) && !matched || w.core && slices.Contains(component.CoreAttributes, name) {
				value = w.null
			}
		}
		header[i], row[i] = java.EscapeCSV(name), java.EscapeCSV(value)
	}

	text := strings.Join(row, ",")
	switch {
	case w.toContent && w.header:
		text = strings.Join(header, ",") + "\n" + text
	case w.header:
		f.Set("CSVSchema", strings.Join(header, ","))
	}
	if w.toContent {
		f.Content = component.ContentOf([]byte(text))
		f.Set("mime.type", "text/csv")
	} else {
		f.Set("CSVData", text)
	}
	s.Transfer(f, "success")
	return nil
}

// choose returns the listed names, then the others in NiFi's order.
func (w *rowWriter) choose(f *component.FlowFile, listed []string, pattern *java.Regex) (names []string, err error) {
	names = slices.Clone(listed)
	if pattern != nil || len(listed) == 0 {
		for _, name := range java.HashMapOrder(insertionOrder(f)) {
			wanted := true
			if pattern != nil {
				if wanted, err = pattern.Matches(name); err != nil {
					return nil, err
				}
			}
			if wanted && !slices.Contains(listed, name) && (w.core || !slices.Contains(component.CoreAttributes, name)) {
				names = append(names, name)
			}
		}
	}
	for _, name := range component.CoreAttributes {
		if _, set := f.Attribute(name); set && w.core && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// insertionOrder returns the attributes' names, first those that a FlowFile has from the start.
func insertionOrder(f *component.FlowFile) []string {
	var first, later []string
	for name := range f.All() {
		if name == "filename" || name == "path" || name == "uuid" {
			first = append(first, name)
		} else {
			later = append(later, name)
		}
	}
	slices.Sort(first)
	slices.Sort(later)
	return append(first, later...)
}
