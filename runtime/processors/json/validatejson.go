package json

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/jsonpath"
)

// ValidateJSON checks content against a JSON Schema.
var ValidateJSON = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.ValidateJson",
	Summary: "Checks the content against a JSON Schema. The schema may refer only to its own parts.",
	Properties: []component.Property{
		{
			Name: "Schema Access Strategy", Required: true, Default: "SCHEMA_CONTENT_PROPERTY",
			Choices: []component.Choice{
				{Value: "SCHEMA_CONTENT_PROPERTY", Aliases: []string{"JSON Schema Property"}},
				{Value: "SCHEMA_NAME_PROPERTY", Aliases: []string{"Schema Name Property"}, Unsupported: "put the schema in JSON Schema"},
			},
			Description: "Where the schema comes from.",
		},
		{
			Name: "JSON Schema", Required: true, Resource: component.File | component.URL | component.Text, Validate: component.NonBlank,
			DependsOn: component.When("Schema Access Strategy", "SCHEMA_CONTENT_PROPERTY"), Description: "The schema, or its file or URL.",
		},
		{
			Name: "JSON Schema Version", Aliases: []string{"Schema Version"}, Required: true, Default: "DRAFT_2020_12",
			Choices:     component.OneOf("DRAFT_4", "DRAFT_6", "DRAFT_7", "DRAFT_2019_09", "DRAFT_2020_12"),
			Description: "The draft of a schema that has no $schema.",
		},
		{
			Name: "Input Format", Required: true, Default: "FLOW_FILE",
			Choices:     []component.Choice{{Value: "FLOW_FILE", Aliases: []string{"FlowFile"}}, {Value: "JSON_LINES", Aliases: []string{"JSON Lines"}}},
			Description: "Whether the content is one document, or has one on each line.",
		},
		maxStringLength,
	},
	Ignored: []string{"Schema Name", "JSON Schema Registry"},
	Relationships: []component.Relationship{
		{Name: "valid", Description: "FlowFiles that fit the schema."},
		{Name: "invalid", Description: "FlowFiles that do not, or are empty."},
		{Name: "failure", Description: "FlowFiles that are not JSON."},
	},
	Attributes: map[string]string{"json.validation.errors": "Where and why an invalid FlowFile does not fit."},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &validator{
			reading: reading{maxString: c.Size(maxStringLength.Name)}, source: c.Resources("JSON Schema")[0], lines: c.Text("Input Format") == "JSON_LINES",
			draft: map[string]*jsonschema.Draft{
				"DRAFT_4": jsonschema.Draft4, "DRAFT_6": jsonschema.Draft6, "DRAFT_7": jsonschema.Draft7,
				"DRAFT_2019_09": jsonschema.Draft2019, "DRAFT_2020_12": jsonschema.Draft2020,
			}[c.Text("JSON Schema Version")],
		}, nil
	},
}

type validator struct {
	reading
	source component.Resource
	draft  *jsonschema.Draft
	lines  bool
	schema *jsonschema.Schema
	// sieve is nil for a schema that it cannot apply.
	sieve *sieve
}

// A schemaPattern gives a schema's patterns the meaning that they have in NiFi.
type schemaPattern struct{ *java.Regex }

func (p schemaPattern) MatchString(s string) bool {
	ok, err := p.Contains(s)
	return ok && err == nil
}

func (v *validator) Start(ctx context.Context) error {
	const name = "urn:millrace:schema"
	text, err := v.source.Read(ctx)
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(v.draft)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		r, err := component.ParseRegex(pattern)
		return schemaPattern{r}, err
	})
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err == nil {
		err = compiler.AddResource(name, document)
	}
	if err == nil {
		v.schema, err = compiler.Compile(name)
	}
	if err != nil {
		return fmt.Errorf(`property "JSON Schema" is not a schema, nor a file that holds one: %w`, err)
	}
	if names := fmt.Sprint(document); !strings.Contains(names, "$dynamic") && !strings.Contains(names, "$recursive") {
		v.sieve = newSieve(v.schema, map[*jsonschema.Schema]*sieve{})
	}
	return nil
}

func (v *validator) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	check := v.checkDocument
	if v.lines {
		check = v.checkLines
	}
	err := check(f.Content)
	if errors.Is(err, errNoDocument) {
		f.Set("json.validation.errors", err.Error())
		s.Transfer(f, "invalid")
		return nil
	}
	if _, misfit := errors.AsType[*jsonschema.ValidationError](err); misfit {
		// The first line names only the schema.
		place, causes, _ := strings.Cut(err.Error(), "jsonschema validation failed")
		_, causes, _ = strings.Cut(causes, "\n")
		f.Set("json.validation.errors", fmt.Sprintf("%s%.10000s", place, causes))
		s.Transfer(f, "invalid")
		return nil
	}
	s.Transfer(f, "valid")
	return err
}

func (v *validator) checkDocument(content component.Content) error {
	data, err := content.Bytes()
	if err != nil {
		return err
	}
	// This makes a copy, which may be changed.
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return err
	}
	if blankComments(data); len(bytes.TrimSpace(data)) == 0 {
		return errNoDocument
	}
	root, err := jsonpath.ParseBytes(data)
	if err == nil {
		err = v.checkStrings(root)
	}
	if err != nil {
		return err
	}
	if at, _ := root.Offset(); len(bytes.TrimSpace(data[at+len(root.Raw()):])) > 0 {
		return errors.New("more follows the JSON document; if there is one on each line, set Input Format to JSON_LINES")
	}
	if cursor := root.Cursor(); v.sieve != nil && v.sieve.passes(&cursor, 0) {
		return nil
	}
	cursor := root.Cursor()
	return v.schema.Validate(cursor.Decode())
}

var errNoDocument = errors.New("the content is empty")

// blankComments overwrites Java's two kinds of comment, which NiFi allows here, with spaces.
func blankComments(data []byte) {
	for i, quoted := 0, false; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && quoted:
			i++
		case c == '/' && !quoted:
			length := commentLength(data[i:])
			if length == 0 {
				return // the parser says what is wrong
			}
			for j, c := range data[i : i+length] {
				if c != '\n' {
					data[i+j] = ' '
				}
			}
		}
	}
}

func commentLength(text []byte) int {
	if bytes.HasPrefix(text, []byte("//")) {
		if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
			return end
		}
		return len(text)
	}
	if inside, ok := bytes.CutPrefix(text, []byte("/*")); ok {
		if end := bytes.Index(inside, []byte("*/")); end >= 0 {
			return end + len("/**/")
		}
	}
	return 0
}

func (v *validator) checkLines(content component.Content) error {
	lines := bufio.NewScanner(content.Reader())
	lines.Buffer(nil, component.MaxInMemory)
	for number := 1; lines.Scan(); number++ {
		if err := v.checkDocument(component.ContentOf(lines.Bytes())); err != nil && !errors.Is(err, errNoDocument) {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return lines.Err()
}
