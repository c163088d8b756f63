package xml

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	charsets "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
)

const (
	alwaysSuppress  = "always-suppress"
	suppressMissing = "suppress-missing"
	tagAsWrapper    = "use-property-as-wrapper"
	tagForElements  = "use-property-for-elements"
)

// Writer writes records as XML.
var Writer = &component.Definition{
	Type:     "org.apache.nifi.xml.XMLRecordSetWriter",
	Summary:  "Writes each record as an XML element, with an element for each field.",
	Provides: component.Interfaces[record.WriterFactory](),
	Properties: slices.Concat(access.Writing(access.NoSchema), record.FormatProperties(), []component.Property{
		{Name: "Suppress Null Values", Aliases: []string{"suppress_nulls"}, Required: true, Default: "never-suppress",
			Description: "Which nulls are left out, rather than written as empty elements.",
			Choices: []component.Choice{
				{Value: "never-suppress", Aliases: []string{"Never Suppress"}, Description: "None."},
				{Value: alwaysSuppress, Aliases: []string{"Always Suppress"}, Description: "All."},
				{Value: suppressMissing, Aliases: []string{"Suppress Missing Values"}, Description: "Those of fields that the input did not mention."},
			}},
		{Name: "Pretty Print XML", Aliases: []string{"pretty_print_xml"}, Required: true, Default: "false", Choices: component.OneOf("true", "false"),
			Description: "Whether each element starts an indented line."},
		{Name: "Omit XML Declaration", Aliases: []string{"omit_xml_declaration"}, Required: true, Default: "false", Choices: component.OneOf("true", "false"),
			Description: "Whether to leave out the <?xml ?> at the start."},
		{Name: "Name of Root Tag", Aliases: []string{"root_tag_name"}, Validate: component.NonEmpty,
			Description: "The element around the records. Without it, a FlowFile can have only one."},
		{Name: "Name of Record Tag", Aliases: []string{"record_tag_name"}, Validate: component.NonEmpty,
			Description: "The element of each record. Without it, that has the schema's name."},
		{Name: "Wrap Elements of Arrays", Aliases: []string{"array_wrapping"}, Required: true, Default: "no-wrapping",
			Description: "How an array is written.",
			Choices: []component.Choice{
				{Value: "no-wrapping", Aliases: []string{"No Wrapping"}, Description: "The field's element is repeated."},
				{Value: tagAsWrapper, Aliases: []string{"Use Property as Wrapper"}, Description: "It is repeated within the Array Tag Name."},
				{Value: tagForElements, Aliases: []string{"Use Property for Elements"}, Description: "The Array Tag Name is repeated within it."},
			}},
		{Name: "Array Tag Name", Aliases: []string{"array_tag_name"}, Required: true, Validate: component.NonEmpty,
			DependsOn: component.When("Wrap Elements of Arrays", tagAsWrapper, tagForElements), Description: "The further element of a wrapped array."},
		{Name: "Character Set", Required: true, Default: "UTF-8", Validate: component.CharacterSet, Description: "The encoding of the output."},
	}),
	Ignored: access.Ignored,
	Check:   access.Check,
	NewService: func(c *component.Config) (any, error) {
		s := &writers{
			Sink: access.NewSink(c), formats: record.NewFormats(c), charset: component.Parsed(c, "Character Set", java.Charset),
			nulls: c.Text("Suppress Null Values"), pretty: c.Bool("Pretty Print XML"), wrapping: c.Text("Wrap Elements of Arrays"),
			root: c.Text("Name of Root Tag"), tag: c.Text("Name of Record Tag"), arrayTag: c.Text("Array Tag Name"),
		}
		switch {
		case c.Bool("Omit XML Declaration"):
		case s.charset == charsets.UTF8:
			s.declaration = `<?xml version="1.0" ?>`
		default:
			s.declaration = `<?xml version="1.0" encoding="` + c.Text("Character Set") + `"?>`
		}
		return s, nil
	},
}

type writers struct {
	*access.Sink
	formats                          *record.Formats
	charset                          encoding.Encoding
	pretty                           bool
	nulls, wrapping                  string
	declaration, root, tag, arrayTag string
}

func (s *writers) NewWriter(_ context.Context, _ *component.FlowFile, schema *record.Schema, to io.Writer, options record.WriteOptions) (record.Writer, error) {
	w := &writer{writers: *s, schema: schema, raw: options.Raw, to: to, out: []byte(s.declaration)}
	if w.tag = cmp.Or(s.tag, schema.Name, schema.Identity.Name); w.tag == "" {
		return nil, errors.New("the records' schema has no name; set Name of Record Tag")
	}
	if s.charset != charsets.UTF8 {
		w.encoder = transform.NewWriter(to, encoding.HTMLEscapeUnsupported(s.charset.NewEncoder()))
		w.to = w.encoder
	}
	if options.Bare {
		w.root, w.out = "", nil
	}
	if w.root != "" {
		w.open(w.root)
	}
	var err error
	w.attributes, err = s.Begin(to, schema)
	return w, err
}

type writer struct {
	writers
	schema     *record.Schema
	raw        bool
	to         io.Writer
	encoder    io.WriteCloser
	attributes map[string]string

	out, text    []byte
	depth, count int
	// closed: the last tag written ended an element.
	closed bool
}

func (w *writer) Write(r *record.Record) error {
	if w.count++; w.count > 1 && w.root == "" {
		return errors.New("an XML document has one root; set Name of Root Tag to write several records")
	}
	w.open(w.tag)
	if err := w.fields(r, w.schema); err != nil {
		return err
	}
	w.close(w.tag)
	_, err := w.to.Write(w.out)
	w.out = w.out[:0]
	return err
}

func (w *writer) Finish() (record.Result, error) {
	if w.root != "" {
		w.close(w.root)
	}
	if w.pretty {
		w.out = append(w.out, '\n')
	}
	_, err := w.to.Write(w.out)
	if err == nil && w.encoder != nil {
		err = w.encoder.Close()
	}
	return record.Result{MIMEType: "application/xml", Attributes: w.attributes}, err
}

func (w *writer) fields(r *record.Record, schema *record.Schema) error {
	if w.raw {
		schema = r.Schema()
	}
	for i := range schema.Fields {
		field, at, v := &schema.Fields[i], i, record.Value{}
		if r.Schema() != schema {
			at = r.Schema().Find(field)
		}
		if at >= 0 {
			v = r.At(at)
		}
		if v.IsMissing() {
			v = field.Default
		}
		if err := w.element(field.Name, v, field.Type); err != nil {
			return record.FieldError(field.Name, err)
		}
	}
	return nil
}

func (w *writer) element(name string, v record.Value, t *record.Type) (err error) {
	if w.raw {
		t = record.TypeOf(v)
	}
	if t = cmp.Or(record.Choose(v, t, w.formats), t); v.Kind() != t.Kind {
		if v, err = record.Coerce(v, t, w.formats); err != nil {
			return err
		}
	}
	switch {
	case v.IsNull() && (w.nulls == alwaysSuppress || w.nulls == suppressMissing && v.IsMissing()):
		return nil
	case v.Kind() == record.Array:
		return w.array(name, v, t)
	case v.Kind() == record.Bytes && !utf8.Valid(v.Bytes()):
		v, _ = record.Coerce(v, record.ArrayOf(record.Of(record.Byte)), nil)
		return w.array(name, v, record.ArrayOf(record.Of(record.Byte)))
	}
	w.open(name)
	switch v.Kind() {
	case record.Nested:
		err = w.fields(v.Record(), t.Schema)
	case record.Map:
		for _, entry := range v.Entries() {
			err = errors.Join(err, w.element(entry.Key, entry.Value, t.Element))
		}
	default:
		w.text = w.formats.AppendAs(w.text[:0], v, t)
		w.out, err = appendEscaped(w.out, w.text)
	}
	w.close(name)
	return err
}

func (w *writer) array(name string, v record.Value, t *record.Type) error {
	wrapper := w.arrayTag
	if w.wrapping == tagForElements {
		wrapper, name = name, w.arrayTag
	}
	if wrapper != "" {
		w.open(wrapper)
		defer w.close(wrapper)
	}
	for _, element := range v.Elements() {
		if err := w.element(name, element, t.Element); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) open(name string) {
	if w.depth > 0 || w.declaration != "" {
		w.newLine()
	}
	w.out = append(appendName(append(w.out, '<'), name), '>')
	w.depth, w.closed = w.depth+1, false
}

func (w *writer) close(name string) {
	if w.depth--; w.closed {
		w.newLine()
	}
	w.out, w.closed = append(appendName(append(w.out, "</"...), name), '>'), true
}

func (w *writer) newLine() {
	if w.pretty {
		w.out = append(append(w.out, '\n'), strings.Repeat("  ", w.depth)...)
	}
}

// appendName makes a legal tag of any name. Markup is dropped, as in NiFi, and
// whatever else a tag cannot hold becomes an underscore.
func appendName(dst []byte, name string) []byte {
	start := len(dst)
	for _, c := range name {
		switch {
		case 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_':
			dst = append(dst, byte(c))
		case strings.ContainsRune(`/<>!&'"`, c):
		case c >= 'À' && unicode.IsLetter(c), c == ':' && len(dst) > start:
			dst = utf8.AppendRune(dst, c)
		case '0' <= c && c <= '9' || c == '-' || c == '.':
			if len(dst) == start {
				dst = append(dst, '_')
			}
			dst = append(dst, byte(c))
		default:
			dst = append(dst, '_')
		}
	}
	if len(dst) == start {
		return append(dst, '_')
	}
	return dst
}

func appendEscaped(dst, text []byte) ([]byte, error) {
	for _, c := range text {
		switch {
		case c == '&':
			dst = append(dst, "&amp;"...)
		case c == '<':
			dst = append(dst, "&lt;"...)
		case c == '>':
			dst = append(dst, "&gt;"...)
		case c >= ' ' || c == '\n' || c == '\t':
			dst = append(dst, c)
		case c == '\r':
			dst = append(dst, "&#13;"...)
		default:
			return dst, fmt.Errorf("it has the control character %U, which XML cannot hold", c)
		}
	}
	return dst, nil
}
