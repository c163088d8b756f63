// Package freeform has the record writer that fills in a template for each record.
package freeform

import (
	"context"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
)

// Writer writes a line of text for each record.
var Writer = &component.Definition{
	Type:     "org.apache.nifi.text.FreeFormTextRecordSetWriter",
	Summary:  "Writes each record as a text of your own, followed by a line break.",
	Provides: component.Interfaces[record.WriterFactory](),
	Properties: []component.Property{
		{Name: "Text", Required: true, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "The text, in which ${name} is the record's field or, if that is null, the FlowFile's attribute."},
		{Name: "Character Set", Required: true, Default: "UTF-8", Validate: component.CharacterSet, Description: "The encoding of the output."},
	},
	// In older versions of NiFi it had the schema properties, and used none of them.
	Ignored: unusedSchemaProperties(),
	NewService: func(c *component.Config) (any, error) {
		return writers{c.Expression("Text"), component.Parsed(c, "Character Set", java.Charset)}, nil
	},
}

func unusedSchemaProperties() []string {
	keys := append([]string(nil), access.Ignored...)
	for _, property := range access.Writing(access.NoSchema) {
		keys = append(append(keys, property.Name), property.Aliases...)
	}
	return keys
}

type writers struct {
	text    *expression.Template
	charset encoding.Encoding
}

func (writers) Schema(_ context.Context, _ *component.FlowFile, read *record.Schema) (*record.Schema, error) {
	return read, nil
}

func (s writers) NewWriter(_ context.Context, f *component.FlowFile, _ *record.Schema, to io.Writer, _ record.WriteOptions) (record.Writer, error) {
	w := &writer{text: s.text, to: transform.NewWriter(to, s.charset.NewEncoder())}
	if f != nil {
		w.file = *f
	}
	return w, nil
}

// A writer is also the [expression.Attributes] of its current record.
type writer struct {
	text   *expression.Template
	to     io.WriteCloser
	file   component.FlowFile
	record *record.Record
	line   []byte
}

func (w *writer) Write(r *record.Record) error {
	w.record = r
	text, err := w.text.EvalScope(expression.Scope{Attributes: &w.file, Extra: w})
	if err == nil {
		w.line = append(append(w.line[:0], text...), '\n')
		_, err = w.to.Write(w.line)
	}
	return err
}

func (w *writer) Finish() (record.Result, error) {
	return record.Result{MIMEType: "text/plain"}, w.to.Close()
}

func (w *writer) Get(name string) (string, bool) {
	v := w.record.Get(name)
	return textOf(v), !v.IsNull()
}

// textOf leaves out a timestamp's fraction if it is zero.
func textOf(v record.Value) string {
	if v.Kind() == record.Timestamp {
		return strings.TrimSuffix(v.Text(), ".0")
	}
	return v.Text()
}

func (w *writer) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, member := range record.NestedValue(w.record).Members() {
			if !member.Value.IsNull() && !yield(member.Key, textOf(member.Value)) {
				return
			}
		}
	}
}
