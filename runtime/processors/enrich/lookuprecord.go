package enrich

import (
	"context"
	"fmt"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
	"millrace.dev/millrace/runtime/services/lookup"
)

// LookupRecord enriches records from a lookup service.
var LookupRecord = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.LookupRecord",
	Summary: "Looks up a value for each record, by some of its fields, and puts it in the record or routes the record by whether there is one.",
	Properties: []component.Property{
		record.ReaderProperty(),
		record.WriterProperty(),
		{
			Name: "Lookup Service", Aliases: []string{"lookup-service"}, Required: true, Service: component.Interface[lookup.Service](),
			Description: "The service to ask.",
		},
		{
			Name: "Root Record Path", Expressions: component.FlowFileAttributes, Validate: recordpath.Valid,
			Description: "The nested records to enrich, rather than the whole one. The other paths start from each of them.",
		},
		{
			Name: "Routing Strategy", Aliases: []string{"routing-strategy"}, Default: "route-to-success", Description: "Whether to part records by whether all their lookups found something.",
			Choices: []component.Choice{component.Labelled("route-to-success", "Route to 'success'", ""), component.Labelled(parting, "Route to 'matched' or 'unmatched'", "")},
		},
		{
			Name: "Record Result Contents", Aliases: []string{"result-contents"}, Default: "insert-entire-record",
			Choices:     []component.Choice{component.Labelled("insert-entire-record", "Insert Entire Record", ""), component.Labelled("record-fields", "Insert Record Fields", "")},
			Description: "Whether a record that is found takes the place that Result RecordPath names, or adds its fields to the record there.",
		},
		{
			Name: "Record Update Strategy", Aliases: []string{"record-update-strategy"}, Default: "use-property",
			Choices:     []component.Choice{component.Labelled("replace-existing-values", "Replace Existing Values", ""), component.Labelled("use-property", `Use "Result RecordPath" Property`, "")},
			Description: "Whether the paths together give one lookup's coordinates, or each value that they select is a key, to be replaced by what it finds.",
		},
		{
			Name: "Result RecordPath", Aliases: []string{"result-record-path"}, Expressions: component.FlowFileAttributes, Validate: recordpath.Valid,
			DependsOn: component.When("Record Update Strategy", "use-property"), Description: "Where the value goes. With none, records are only routed.",
		},
	},
	Dynamic: &component.Property{
		Name: "A coordinate", Expressions: component.FlowFileAttributes, Validate: recordpath.Valid,
		Description: "The RecordPath of its value. Most services take one coordinate, called key.",
	},
	// NiFi's cache spares its search for the schema from repeating lookups, which is always done here.
	Ignored:       []string{"Cache Size", "record-path-lookup-miss-result-cache-size"},
	Check:         needsDynamic,
	Relationships: []component.Relationship{{Name: "failure", Description: "FlowFiles that could not be read or written, or for which a lookup failed."}},
	Routes: func(c *component.Config) []component.Relationship {
		if c.Text("Routing Strategy") == parting {
			return []component.Relationship{
				{Name: "matched", Description: "The records whose lookups all found something."},
				{Name: "unmatched", Description: "The other records."},
			}
		}
		return []component.Relationship{{Name: "success", Description: "All the records."}}
	},
	Attributes:     record.Attributes(),
	NewTransformer: newRecordLookup,
}

const parting = "route-to-matched-unmatched"

type recordLookup struct {
	io      record.IO
	service lookup.Service
	names   []string
	// paths gives the root, the result and then each coordinate's path.
	paths              []func(*component.FlowFile) (*recordpath.Path, error)
	matched, unmatched string
	asFields           bool
	// replacing names the service's one key if values are replaced where they are.
	replacing string
}

func newRecordLookup(c *component.Config) (component.Transformer, error) {
	p := &recordLookup{
		io: record.NewIO(c), service: component.Service[lookup.Service](c, "Lookup Service"), names: c.Dynamic(),
		matched: "success", unmatched: "success", asFields: c.Text("Record Result Contents") == "record-fields",
	}
	for _, name := range slices.Concat([]string{"Root Record Path", "Result RecordPath"}, p.names) {
		p.paths = append(p.paths, component.PerFlowFile(c, name, recordpath.Compile))
	}
	if c.Text("Routing Strategy") == parting {
		p.matched, p.unmatched = "matched", "unmatched"
	}
	if c.Text("Record Update Strategy") != "use-property" {
		p.replacing = onlyKey(c, p.service)
	} else if p.service != nil {
		for _, key := range p.service.Keys() {
			if !slices.Contains(p.names, key) {
				c.Invalid("Lookup Service", "needs the coordinate %q; add a property of that name, with a RecordPath", key)
			}
		}
	}
	return p, nil
}

func (p *recordLookup) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	paths := make([]*recordpath.Path, len(p.paths))
	for i, path := range p.paths {
		var err error
		if paths[i], err = path(f); err != nil {
			return record.Failure(err)
		}
	}
	job := &lookupJob{recordLookup: p, f: f, root: paths[0], result: paths[1], keys: paths[2:]}
	outputs, err := p.io.Spread(ctx, s, f, (*record.Record).Schema, func(emit record.Emitter) error { return job.run(ctx, emit) })
	if err != nil {
		return record.Failure(err)
	}
	for relationship, output := range outputs {
		child := f.Child()
		if err := output.Finish(child); err != nil {
			return record.Failure(err)
		}
		s.Transfer(child, relationship)
	}
	s.Remove(f)
	return nil
}

// maxAnswers bounds what a first run remembers for a second.
const maxAnswers = 10_000

// A lookupJob enriches the records of one FlowFile.
type lookupJob struct {
	*recordLookup
	f            *component.FlowFile
	root, result *recordpath.Path
	keys         []*recordpath.Path

	answers     []record.Value
	asked       int
	fields      []recordpath.Field
	coordinates lookup.Coordinates
}

func (j *lookupJob) run(ctx context.Context, emit record.Emitter) error {
	reader, err := j.io.Open(ctx, j.f)
	if err != nil {
		return err
	}
	defer reader.Close()
	j.asked = 0
	number := 0
	for r, err := range record.All(reader) {
		if number++; err != nil {
			return err
		}
		matched, err := j.enrich(ctx, r)
		if err != nil {
			return fmt.Errorf("record %d: %w", number, err)
		}
		relationship := j.unmatched
		if matched {
			relationship = j.matched
		}
		if err := emit(relationship, r); err != nil {
			return err
		}
	}
	return nil
}

func (j *lookupJob) enrich(ctx context.Context, r *record.Record) (matched bool, err error) {
	one := j.insert
	if j.replacing != "" {
		one = j.replace
	}
	if j.root == nil {
		return one(ctx, r)
	}
	roots, err := j.root.Select(r, nil)
	if err != nil {
		return false, err
	}
	count, hits := 0, 0
	err = recordpath.Edit(roots, func(root *recordpath.Field) error {
		for _, v := range append([]record.Value{root.Value}, root.Value.Elements()...) {
			if v.Kind() != record.Nested {
				continue
			}
			matched, err := one(ctx, v.Record())
			if err != nil {
				return err
			}
			if count++; matched {
				hits++
			}
		}
		if !root.Value.Kind().IsContainer() || root.IsRoot() {
			return nil
		}
		// Setting it again brings the types that lead to it up to date.
		return root.Set(root.Value)
	})
	return count > 0 && hits == count, err
}

func (j *lookupJob) ask(ctx context.Context) (found record.Value, err error) {
	if j.asked++; j.asked <= len(j.answers) {
		found = j.answers[j.asked-1]
	} else if found, err = j.service.Lookup(ctx, j.coordinates, j.f); len(j.answers) < maxAnswers {
		j.answers = append(j.answers, found)
	}
	if found.Kind().IsContainer() {
		found = found.Clone()
	}
	return found, err
}

// setFound keeps the type of a field if the result is text that spells a value of it.
func setFound(field *recordpath.Field, found record.Value) error {
	if field.Type != nil && field.Type.Option(record.String) == nil {
		found, _ = record.Spelt(found, field.Type)
	}
	return field.Set(found)
}

func isNull(f recordpath.Field) bool { return f.Value.IsNull() }

// insert makes one lookup, unless a coordinate has no value or several.
func (j *lookupJob) insert(ctx context.Context, r *record.Record) (matched bool, err error) {
	j.coordinates = j.coordinates[:0]
	for i, path := range j.keys {
		j.fields, err = path.Select(r, j.fields[:0])
		if j.fields = slices.DeleteFunc(j.fields, isNull); err != nil || len(j.fields) != 1 {
			return false, err
		}
		j.coordinates = append(j.coordinates, record.Entry{Key: j.names[i], Value: j.fields[0].Value})
	}
	found, err := j.ask(ctx)
	if err != nil || found.IsNull() || j.result == nil {
		return !found.IsNull(), err
	}
	j.fields, err = j.result.Select(r, j.fields[:0])
	if err != nil {
		return false, err
	}
	return true, recordpath.Edit(j.fields, func(target *recordpath.Field) error {
		if j.asFields && found.Kind() == record.Nested && target.Value.Kind() == record.Nested {
			return insertFields(*target, found.Record())
		}
		return setFound(target, found)
	})
}

// replace looks up every value that the paths select.
func (j *lookupJob) replace(ctx context.Context, r *record.Record) (matched bool, err error) {
	matched = true
	for _, path := range j.keys {
		if j.fields, err = path.Select(r, j.fields[:0]); err != nil {
			return false, err
		}
		selected := len(j.fields)
		if j.fields = slices.DeleteFunc(j.fields, isNull); selected > 0 && len(j.fields) == 0 {
			return false, nil
		}
		err = recordpath.Edit(j.fields, func(field *recordpath.Field) error {
			j.coordinates = append(j.coordinates[:0], record.Entry{Key: j.replacing, Value: field.Value})
			found, err := j.ask(ctx)
			if err != nil || found.IsNull() {
				matched = false
				return err
			}
			return setFound(field, found)
		})
		if err != nil {
			return false, err
		}
	}
	return matched, nil
}
