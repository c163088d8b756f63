package elastic

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/json"
)

const (
	format = "Input Content Format"
	single = "Single JSON"
	array  = "JSON Array"
)

var (
	several = component.When(format, "NDJSON", array)
	charset = component.Property{Name: "Character Set", Aliases: []string{"put-es-json-charset"}, Required: true, Default: "UTF-8", Expressions: perFile,
		Validate: component.CharacterSet, Description: "The content's encoding."}
	idAttribute = component.Property{Name: "Identifier Attribute", Aliases: []string{"put-es-json-id-attr", "put-es-id-attr"},
		Description: "The attribute that holds a single document's identifier. Without one, a document that is sent again is stored again."}
	filesPerBatch = component.Property{Name: "Max FlowFiles Per Batch", Aliases: []string{"Batch Size", "put-es-record-batch-size", "put-es-batch-size"},
		Required: true, Default: "100", Expressions: environment, Validate: component.PositiveInteger, Description: "The most FlowFiles to take at once."}
)

// PutJSON writes JSON documents.
var PutJSON = &component.Definition{
	Type:    "org.apache.nifi.processors.elasticsearch.PutElasticsearchJson",
	Summary: "Writes the JSON documents in FlowFiles to Elasticsearch or OpenSearch, many to a request.",
	Properties: served([]component.Property{
		charset, idAttribute, filesPerBatch,
		text("Script", "The script of an update or upsert, as a JSON object.", "put-es-json-script"),
		text("Scripted Upsert", "true to run the script for a new document too.", "put-es-json-scripted-upsert"),
		text("Dynamic Templates", "A JSON object that gives fields their dynamic templates.", "put-es-json-dynamic_templates"),
		{Name: "Max Batch Size", Default: "10 MB", Expressions: environment, Description: "The size at which a request is sent."},
		{Name: format, Required: true, Default: single, Choices: component.OneOf(single, "NDJSON", array), Description: "Whether the content is one document, one on each line, or an array."},
		{Name: "Suppress Nulls", Default: never, Choices: suppression, DependsOn: several, Description: "Whether to leave out null and empty members."},
		{Name: "Field Path Mode", Default: "Literal Field Name", Description: "How fields are named.", Choices: []component.Choice{
			{Value: "Literal Field Name"}, {Value: "Nested Field Path", Description: "A slash leads into an object."},
		}},
		{Name: "Identifier Field", Expressions: environment, DependsOn: several, Description: "The field that holds a document's identifier."},
		component.Flag("Retain Identifier Field", "true", "Whether that field stays in the document."),
		{Name: "Index Field", Expressions: environment, Description: "The field that holds a document's index, in place of Index."},
		component.Flag("Retain Index Field", "true", "Whether that field stays in the document."),
		{Name: "Timestamp Field", Expressions: environment, Description: "The field to copy to @timestamp."},
		component.Flag("Retain Timestamp Field", "true", "Whether that field stays in the document."),
		{Name: "Output Bulk Request", Default: "false", Description: "Whether to send each request's body on.", Unsupported: "turn it off"},
	}...),
	Dynamic:       parameters,
	Ignored:       []string{"put-es-json-error-documents", "Max JSON Field String Length"},
	Relationships: append(slices.Clone(relationships), component.Relationship{Name: "bulk_request", Optional: true, Description: "Unused."}),
	Attributes: map[string]string{
		"elasticsearch.put.error": "On failure and retry, the cause.", "elasticsearch.bulk.error": "On errors, the first refusal.",
	},
	NewProcessor: newPutJSON,
}

// PutHTTP is NiFi 1's way to write JSON documents.
var PutHTTP = &component.Definition{
	Type:          "org.apache.nifi.processors.elasticsearch.PutElasticsearchHttp",
	Summary:       "Writes each FlowFile as a document to Elasticsearch or OpenSearch, with no client service.",
	Properties:    direct(charset, idAttribute, filesPerBatch),
	Dynamic:       parameters,
	Relationships: formerRelationships,
	Attributes:    map[string]string{"reason": "Why the cluster refused the document."},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		p := newDocuments(c, newDirect(c, charset.Name))
		p.missingIsError = true
		p.settle = func(s component.Session, j *job) {
			if len(j.refused) == 0 {
				s.Transfer(j.file, "success")
				return
			}
			reason := j.refused[0].reason()
			s.Fail(j.file, &component.Failure{Err: errors.New(reason), Attributes: map[string]string{"reason": reason}})
		}
		return p, nil
	},
}

// A field is one that says something about its document.
type field struct {
	path []string
	keep bool
}

type putJSON struct {
	put
	format, idAttribute string
	files, maxBytes     int
	id, index, stamp    field
	dropEmpty           bool
	settle              func(component.Session, *job)
}

// A job is one FlowFile on its way.
type job struct {
	file               *component.FlowFile
	accepted, rejected [][]byte
	refused            []outcome
	err                error
}

func newDocuments(c *component.Config, p put) *putJSON {
	return &putJSON{put: p, format: single, idAttribute: c.Text(idAttribute.Name), files: c.Int(filesPerBatch.Name), maxBytes: usualRequest}
}

func newPutJSON(c *component.Config) (component.Processor, error) {
	p := newDocuments(c, newServed(c, charset.Name, "Script", "Scripted Upsert", "Dynamic Templates"))
	p.format, p.settle = c.Text(format), p.divide
	if strings.TrimSpace(c.Text("Max Batch Size")) != "" {
		p.maxBytes = int(c.Size("Max Batch Size"))
	}
	named := func(name string) field {
		switch text := c.Text(name); {
		case text == "":
			return field{}
		case c.Text("Field Path Mode") == "Nested Field Path":
			path := strings.Split(strings.ReplaceAll(text, `\/`, "\x00"), "/")
			for i := range path {
				path[i] = strings.ReplaceAll(path[i], "\x00", "/")
			}
			return field{path, c.Bool("Retain " + name)}
		default:
			return field{[]string{text}, c.Bool("Retain " + name)}
		}
	}
	p.id, p.index, p.stamp = named("Identifier Field"), named("Index Field"), named("Timestamp Field")
	if p.dropEmpty = c.Text("Suppress Nulls") == always; p.format == single {
		p.dropEmpty = p.client != nil && p.client.DropsEmpty()
	} else {
		p.idAttribute, p.files = "", 1
	}
	return p, nil
}

func (p *putJSON) Trigger(ctx context.Context, s component.Session) error {
	b := &batch{client: p.client, maxActions: math.MaxInt, maxBytes: p.maxBytes, missingIsError: p.missingIsError}
	var jobs []*job
	for size := int64(0); len(jobs) < p.files && size < int64(p.maxBytes); {
		files := s.Get(1)
		if len(files) == 0 {
			break
		}
		j := &job{file: files[0]}
		if err := p.queue(ctx, b, j); err != nil {
			j.err = err
		}
		jobs, size = append(jobs, j), size+j.file.Content.Size()
	}
	if b.flush(ctx); b.outage != nil {
		s.Yield()
	}
	for _, j := range jobs {
		if j.err != nil {
			s.Fail(j.file, routed(j.err))
		} else {
			p.settle(s, j)
		}
	}
	return nil
}

// queue adds all of a FlowFile's documents to the batch, or none.
func (p *putJSON) queue(ctx context.Context, b *batch, j *job) error {
	v, o, err := p.evaluate(j.file)
	if err != nil {
		return err
	}
	a := action{operation: v["Index Operation"], index: v["Index"], mapping: v["Type"], fields: o.fields, scriptedUpsert: v.is("Scripted Upsert")}
	a.id, _ = j.file.Attribute(p.idAttribute)
	if v["Script"] != "" {
		script, err := parseObject(v["Script"])
		if err != nil {
			return fmt.Errorf(`property "Script": %w`, err)
		}
		a.script = json.AppendValue(nil, script, nil)
	}
	if v["Dynamic Templates"] != "" {
		templates, err := parseObject(v["Dynamic Templates"])
		if err != nil {
			return fmt.Errorf(`property "Dynamic Templates": %w`, err)
		}
		a.fields = append(a.fields, record.Entry{Key: "dynamic_templates", Value: templates})
	}
	documents, err := p.split(j.file, v[charset.Name])
	if err != nil {
		return err
	}
	actions := make([][]byte, len(documents))
	for i, document := range documents {
		if actions[i], err = p.lines(a, document); err != nil {
			return fmt.Errorf("document %d: %w", i+1, err)
		}
	}
	if !maps.EqualFunc(b.query, o.query, slices.Equal) || !maps.EqualFunc(b.header, o.header, slices.Equal) {
		b.flush(ctx)
		b.options = o
	}
	for i, lines := range actions {
		b.add(ctx, lines, func(o outcome) {
			switch {
			case o.err != nil:
				j.err = o.err
			case o.refusal != "":
				j.rejected, j.refused = append(j.rejected, documents[i]), append(j.refused, o)
			default:
				j.accepted = append(j.accepted, documents[i])
			}
		})
	}
	return nil
}

func (p *putJSON) split(f *component.FlowFile, charsetName string) (documents []stdjson.RawMessage, err error) {
	encoding, err := java.Charset(charsetName)
	if err != nil {
		return nil, err
	}
	data, err := f.Content.Bytes()
	if err == nil && encoding != unicode.UTF8 {
		data, err = encoding.NewDecoder().Bytes(data)
	}
	if err != nil {
		return nil, err
	}
	switch data = bytes.TrimPrefix(data, []byte("\ufeff")); p.format {
	case single:
		documents = append(documents, data)
	case array:
		if err := stdjson.Unmarshal(data, &documents); err != nil {
			return nil, fmt.Errorf("the content is not a JSON array: %w", err)
		}
	default:
		for line := range bytes.Lines(data) {
			if line = bytes.TrimSpace(line); len(line) > 0 {
				documents = append(documents, line)
			}
		}
	}
	return documents, nil
}

func (p *putJSON) lines(a action, text []byte) ([]byte, error) {
	if strings.EqualFold(a.operation, "delete") && p.id.path == nil && p.index.path == nil {
		return a.lines()
	}
	document, err := parseObject(record.View(text))
	if err != nil {
		return nil, err
	}
	id, document := extract(document, p.id.path, p.id.keep)
	index, document := extract(document, p.index.path, p.index.keep)
	stamp, document := extract(document, p.stamp.path, p.stamp.keep)
	if document = stamped(document, stamp); p.dropEmpty {
		document = pruned(document, isEmpty)
	}
	a.id, a.index, a.document = textOr(id, a.id), textOr(index, a.index), json.AppendValue(nil, document, nil)
	return a.lines()
}

// divide sends the documents on by their outcomes.
func (p *putJSON) divide(s component.Session, j *job) {
	part := func(documents [][]byte) *component.FlowFile {
		f := j.file.Clone()
		if len(j.accepted) > 0 && len(j.rejected) > 0 {
			content := append(bytes.Join(documents, []byte("\n")), '\n')
			if p.format == array {
				content = slices.Concat([]byte("["), bytes.Join(documents, []byte(",")), []byte("]"))
			}
			f.Content = component.ContentOf(content)
		}
		return f
	}
	if len(j.rejected) > 0 {
		f := part(j.rejected)
		f.Set("elasticsearch.bulk.error", j.refused[0].item.Raw)
		s.Transfer(f, "errors")
	}
	if (len(j.accepted) > 0 || len(j.rejected) == 0) && s.Connected("successful") {
		s.Transfer(part(j.accepted), "successful")
	}
	p.report(s, j.file, j.refused)
	s.Transfer(j.file, "original")
}
