package elastic

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
	"millrace.dev/millrace/runtime/services/json"
)

const (
	idPath    = "ID Record Path"
	stampPath = "Timestamp Record Path"
	keepID    = "Retain Record Path ID Field"
	keepStamp = "Retain Record Timestamp"
	results   = "Result Record Writer"
)

func path(name, what string, aliases ...string) component.Property {
	p := text(name, "A RecordPath to "+what+".", aliases...)
	p.Validate = recordpath.Valid
	return p
}

// recordProperties returns those that both record processors have, followed by own.
func recordProperties(own ...component.Property) []component.Property {
	formats := record.FormatProperties()
	for i, pattern := range []string{"yyyy-MM-dd", "HH:mm:ss", "yyyy-MM-dd HH:mm:ss"} {
		kind := strings.TrimSuffix(formats[i].Name, " Format")
		formats[i].Default, formats[i].Expressions, formats[i].Description = pattern, environment, "The Java pattern in which values of type "+kind+" are written."
		formats[i].Aliases = []string{"put-es-record-at-timestamp-" + strings.ToLower(kind) + "-format"}
	}
	return slices.Concat(formats, []component.Property{
		record.ReaderProperty("put-es-record-reader", "put-es-record-record-reader"),
		{Name: results, Aliases: []string{"put-es-record-error-writer", "put-es-record-record-writer", "Record Writer"}, Service: component.Interface[record.WriterFactory](),
			Description: "Writes the accepted and the refused records. Without it, a FlowFile with a refused record goes to failure whole."},
		path(idPath, "the identifier. Without one, a record that is sent again is stored again", "put-es-record-id-path", "Identifier Record Path"),
		text("Timestamp Value", "The @timestamp of records that have none.", "put-es-record-at-timestamp", "@timestamp Value"),
		path(stampPath, "the @timestamp", "put-es-record-at-timestamp-path", "@timestamp Record Path"),
	}, own)
}

// PutRecord writes records.
var PutRecord = &component.Definition{
	Type:    "org.apache.nifi.processors.elasticsearch.PutElasticsearchRecord",
	Summary: "Writes records as documents to Elasticsearch or OpenSearch, and separates those that are refused.",
	Properties: served(recordProperties(
		component.Property{Name: "Batch Size", Aliases: []string{"put-es-record-batch-size"}, Required: true, Default: "100", Expressions: perFile,
			Validate: component.PositiveInteger, Description: "The most records in a request."},
		path("Index Operation Record Path", "the operation", "put-es-record-index-op-path"),
		path("Index Record Path", "the index", "put-es-record-index-record-path"),
		path("Type Record Path", "the mapping type", "put-es-record-type-record-path"),
		path("Script Record Path", "the script of an update or upsert", "put-es-record-script-path"),
		path("Scripted Upsert Record Path", "whether the script runs for a new document too", "put-es-record-scripted-upsert-path"),
		path("Dynamic Templates Record Path", "the dynamic templates", "put-es-record-dynamic-templates-path"),
		text(keepID, "true to leave the identifier in the document.", "put-es-record-retain-id-field", "Retain ID (Record Path)"),
		text(keepStamp, "true to leave the timestamp's own field in the document.", "put-es-record-retain-at-timestamp-field", "Retain @timestamp (Record Path)"),
		component.Flag("Group Results by Bulk Error Type", "false", "Whether each type of error gets a FlowFile of its own.", "put-es-record-bulk-error-groups"),
	)...),
	Dynamic:       parameters,
	Ignored:       []string{"Max JSON Field String Length"},
	Relationships: relationships,
	Attributes: map[string]string{
		"elasticsearch.put.error": "On failure and retry, the cause.", "elasticsearch.bulk.error": "On errors, the first refusal.",
		"elasticsearch.put.error.count": "The number of refused records.", "elasticsearch.put.success.count": "The number of accepted records.",
		"record.count": "The number of records, on successful and errors.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := newRecords(c, newServed(c, "Batch Size", "Timestamp Value", keepID, keepStamp), "Index Operation Record Path", "Index Record Path",
			"Type Record Path", "Script Record Path", "Scripted Upsert Record Path", "Dynamic Templates Record Path")
		if p.group = c.Bool("Group Results by Bulk Error Type"); p.client != nil && p.client.DropsEmpty() {
			p.drop = isEmpty
		}
		return p, nil
	},
}

// PutHTTPRecord is NiFi 1's way to write records.
var PutHTTPRecord = &component.Definition{
	Type:    "org.apache.nifi.processors.elasticsearch.PutElasticsearchHttpRecord",
	Summary: "Writes records as documents to Elasticsearch or OpenSearch, with no client service.",
	Properties: direct(recordProperties(
		component.Flag("Log all errors in batch", "false", "Whether to log every refusal, not just a FlowFile's first.", "put-es-record-log-all-errors"),
		component.Property{Name: "Suppress Null Values", Aliases: []string{"suppress-nulls"}, Default: never, Description: "Which null members to leave out.",
			Choices: append(slices.Clone(suppression), component.Choice{Value: "suppress-missing", Aliases: []string{"Suppress Missing Values"}})},
	)...),
	Dynamic:       parameters,
	Ignored:       []string{"Character Set"},
	Relationships: formerRelationships,
	Attributes:    map[string]string{"record.count": "The number of records.", "failure.count": "The number of refused records."},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := newRecords(c, newDirect(c, "Timestamp Value"))
		p.former, p.missingIsError, p.logAll = true, true, c.Bool("Log all errors in batch")
		if mode := c.Text("Suppress Null Values"); mode == always {
			p.drop = record.Value.IsNull
		} else if mode != never {
			p.drop = record.Value.IsMissing
		}
		return p, nil
	},
}

type putRecord struct {
	put
	records       record.IO
	formats       *record.Formats
	paths         map[string]func(*component.FlowFile) (*recordpath.Path, error)
	drop          func(record.Value) bool
	group, former bool
}

func newRecords(c *component.Config, shared put, paths ...string) *putRecord {
	p := &putRecord{
		put: shared, formats: record.NewFormats(c), drop: func(record.Value) bool { return false },
		records: record.IO{Reader: component.Service[record.ReaderFactory](c, "Record Reader"), Writer: component.Service[record.WriterFactory](c, results)},
		paths:   map[string]func(*component.FlowFile) (*recordpath.Path, error){},
	}
	for _, name := range slices.Concat(paths, []string{idPath, stampPath}, c.Dynamic()) {
		if c.Has(name) && (strings.HasPrefix(name, "BULK:") || !slices.Contains(c.Dynamic(), name)) {
			p.paths[name] = component.PerFlowFile(c, name, func(text string) (*recordpath.Path, error) {
				if strings.TrimSpace(text) == "" {
					return nil, nil
				}
				return recordpath.Compile(text)
			})
		}
	}
	return p
}

// A tally is what has become of a FlowFile's records.
type tally struct {
	accepted int
	refused  []outcome
	// outputs has the accepted records under "", and the refused under a name of their group.
	outputs map[string]*record.Output
	example map[string]string
	err     error
}

func (p *putRecord) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	t, err := p.send(ctx, s, f)
	if err != nil {
		if component.IsRetry(err) {
			s.Yield()
		}
		return routed(err)
	}
	p.report(s, f, t.refused)
	refused := strconv.Itoa(len(t.refused))
	if len(t.refused) > 0 && p.records.Writer == nil {
		return &component.Failure{
			Err:        fmt.Errorf("%s records were refused, the first because: %s", refused, t.refused[0].reason()),
			Attributes: map[string]string{"failure.count": refused, "record.count": strconv.Itoa(t.accepted + len(t.refused))},
		}
	}
	good, bad := "successful", "errors"
	if p.former {
		if good, bad = "success", "failure"; len(t.refused) == 0 {
			f.Set("record.count", strconv.Itoa(t.accepted))
			s.Transfer(f, good)
			return nil
		}
	}
	for _, group := range slices.Sorted(maps.Keys(t.outputs)) {
		part, relationship := f.Child(), good
		if err := t.outputs[group].Finish(part); err != nil {
			return err
		}
		if group != "" {
			part.Set("elasticsearch.bulk.error", t.example[group])
			part.Set("failure.count", strconv.Itoa(t.outputs[group].Count))
			relationship = bad
		}
		s.Transfer(part, relationship)
	}
	if p.former {
		s.Remove(f)
		return nil
	}
	f.Set("elasticsearch.put.error.count", refused)
	f.Set("elasticsearch.put.success.count", strconv.Itoa(t.accepted))
	s.Transfer(f, "original")
	return nil
}

func (p *putRecord) send(ctx context.Context, s component.Session, f *component.FlowFile) (*tally, error) {
	v, o, err := p.evaluate(f)
	if err != nil {
		return nil, err
	}
	b := &batch{client: p.client, options: o, maxBytes: usualRequest, missingIsError: p.missingIsError}
	if b.maxActions, err = component.ParseInt(cmp.Or(v["Batch Size"], "1000")); err != nil {
		return nil, fmt.Errorf(`property "Batch Size": %w`, err)
	}
	paths := map[string]*recordpath.Path{}
	for name, compile := range p.paths {
		if paths[name], err = compile(f); err != nil {
			return nil, err
		}
	}
	reader, err := p.records.Open(ctx, f)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	t, number := &tally{outputs: map[string]*record.Output{}, example: map[string]string{}}, 0
	for r, err := range record.All(reader) {
		if number++; err != nil || t.err != nil {
			return nil, cmp.Or(err, t.err)
		}
		var original *record.Record
		if p.records.Writer != nil {
			original = r.Clone()
		}
		lines, err := p.lines(r, v, paths)
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", number, err)
		}
		b.add(ctx, lines, func(o outcome) {
			if t.err = cmp.Or(t.err, o.err); t.err == nil {
				t.err = p.count(ctx, s, f, t, original, o)
			}
		})
	}
	b.flush(ctx)
	return t, t.err
}

func (p *putRecord) count(ctx context.Context, s component.Session, f *component.FlowFile, t *tally, r *record.Record, o outcome) (err error) {
	group := o.refusal
	if group == "" {
		t.accepted++
	} else if t.refused = append(t.refused, o); !p.group {
		group = "error"
	}
	if r == nil || group == "" && !p.former && !s.Connected("successful") {
		return nil
	}
	if t.outputs[group] == nil {
		if t.outputs[group], err = p.records.Create(ctx, s, f, r.Schema()); err != nil {
			return err
		}
		t.example[group] = o.item.Raw
	}
	return t.outputs[group].Write(r)
}

func (p *putRecord) lines(r *record.Record, v values, paths map[string]*recordpath.Path) (_ []byte, failed error) {
	// take returns what a path selects, and makes it null in the record unless it is to be kept.
	take := func(name string, keep bool) record.Value {
		if paths[name] == nil {
			return record.NullValue()
		}
		fields, err := paths[name].Select(r, nil)
		if failed = cmp.Or(failed, err); len(fields) == 0 || fields[0].Value.IsNull() {
			return record.NullValue()
		}
		value := fields[0].Value
		if !keep && !p.former {
			_ = fields[0].Set(record.NullValue()) // A computed value has no place to clear.
		}
		return value
	}
	object := func(name string) record.Value {
		value := take(name, false)
		if !value.IsNull() && !isObject(value) {
			var err error
			if value, err = parseObject(textOr(value, "{}")); err != nil {
				failed = fmt.Errorf("%s: %w", name, err)
			}
		}
		return value
	}
	a := action{
		index: textOr(take("Index Record Path", false), v["Index"]), mapping: textOr(take("Type Record Path", false), v["Type"]),
		operation: textOr(take("Index Operation Record Path", false), v["Index Operation"]), id: textOr(take(idPath, v.is(keepID)), ""),
		scriptedUpsert: strings.EqualFold(textOr(take("Scripted Upsert Record Path", false), ""), "true"),
		fields:         []record.Entry{{Key: "dynamic_templates", Value: object("Dynamic Templates Record Path")}},
	}
	if script := object("Script Record Path"); !isEmpty(script) {
		a.script = json.AppendValue(nil, script, nil)
	}
	for _, name := range p.dynamic {
		if key, ok := strings.CutPrefix(name, "BULK:"); ok {
			a.fields = append(a.fields, entry(strings.TrimSpace(key), textOr(take(name, false), "")))
		}
	}
	stamp := take(stampPath, v.is(keepStamp))
	if stamp.IsNull() {
		stamp = record.StringValue(v["Timestamp Value"])
	}
	if stamp.Kind().IsText() {
		if epoch, err := strconv.ParseInt(stamp.Text(), 10, 64); err == nil {
			stamp = record.LongValue(epoch)
		}
	}
	if failed != nil {
		return nil, failed
	}
	a.document = json.AppendValue(nil, stamped(pruned(record.NestedValue(r), p.drop), stamp), p.formats)
	return a.lines()
}
