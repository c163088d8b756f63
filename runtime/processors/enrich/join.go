package enrich

import (
	"context"
	"errors"
	"fmt"
	"io"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/merge/bin"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
	"millrace.dev/millrace/runtime/record/sql"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

const (
	byWrapping  = "Wrapper"
	bySQL       = "SQL"
	byInserting = "Insert Enrichment Fields"
)

// JoinEnrichment combines the records of a pair that [ForkEnrichment] made.
var JoinEnrichment = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.JoinEnrichment",
	Summary: "Waits for both FlowFiles of a pair that ForkEnrichment made, and combines their records by position or with SQL.",
	Properties: []component.Property{
		{Name: "Original Record Reader", Required: true, Service: component.Interface[record.ReaderFactory](), Description: "The service that reads the original."},
		{Name: "Enrichment Record Reader", Required: true, Service: component.Interface[record.ReaderFactory](), Description: "The service that reads the enrichment."},
		record.WriterProperty(),
		{
			Name: "Join Strategy", Default: byWrapping, Description: "How records are combined.",
			Choices: []component.Choice{
				{Value: byWrapping, Description: "Puts the nth record of each under the fields original and enrichment."},
				{Value: bySQL, Description: "Selects from the tables original and enrichment. The table on the right of a join is held in memory."},
				{Value: byInserting, Description: "Adds the fields of the nth enrichment record to the nth original one."},
			},
		},
		{
			Name: "SQL", Default: "SELECT original.*, enrichment.* \nFROM original \nLEFT OUTER JOIN enrichment \nON original.id = enrichment.id",
			Expressions: component.FlowFileAttributes, DependsOn: component.When("Join Strategy", bySQL), Description: "The statement.",
		},
		{
			Name: "Insertion Record Path", Default: "/", Expressions: component.FlowFileAttributes, Validate: recordpath.Valid,
			DependsOn: component.When("Join Strategy", byInserting), Description: "The record, within each original, that gains the fields.",
		},
		{
			Name: "Maximum Number of Bins", Aliases: []string{"Maximum number of Bins"}, Default: "10000", Validate: component.PositiveInteger,
			Description: "How many FlowFiles are held for their partners. Past that, the oldest goes back to its queue.",
		},
		{Name: "Timeout", Default: "10 min", Validate: component.TimePeriod, Description: "How long a FlowFile is held for its partner."},
	},
	Ignored: sql.DecimalDefaults(),
	Check:   func(c *component.Config) { sql.Validate(c, "SQL", "original", "enrichment") },
	Relationships: []component.Relationship{
		{Name: "joined", Description: "The combined records, with the attributes that the pair agree on."},
		{Name: "original", Optional: true, Description: "Both FlowFiles of a pair that was joined."},
		{Name: "timeout", Description: "FlowFiles whose partner did not come in time."},
		{Name: "failure", Description: "Pairs that could not be joined, and FlowFiles that belong to none."},
	},
	Attributes:   record.Attributes(),
	Serial:       true,
	NewProcessor: newJoiner,
}

type joiner struct {
	bin.Packer
	original, enrichment record.IO
	strategy             string
	statement            func(*component.FlowFile) (*syntax.Query, error)
	path                 func(*component.FlowFile) (*recordpath.Path, error)
}

func newJoiner(c *component.Config) (component.Processor, error) {
	p := &joiner{
		original:   record.IO{Reader: component.Service[record.ReaderFactory](c, "Original Record Reader"), Writer: component.Service[record.WriterFactory](c, "Record Writer")},
		enrichment: record.IO{Reader: component.Service[record.ReaderFactory](c, "Enrichment Record Reader")},
		strategy:   c.Text("Join Strategy"), statement: sql.Statement(c, "SQL"), path: component.PerFlowFile(c, "Insertion Record Path", recordpath.Compile),
	}
	p.Limits = bin.Limits{MinEntries: 2, MaxEntries: 2, MaxAge: c.Duration("Timeout"), MaxBins: c.Int("Maximum Number of Bins")}
	p.Log = c.Log
	p.Place = func(f *component.FlowFile) (bin.Place, error) {
		group, ok := f.Attribute(groupAttribute)
		if !ok {
			return bin.Place{}, fmt.Errorf("it has no %s; send it through ForkEnrichment first", groupAttribute)
		}
		return bin.Place{Group: group, Entries: 1}, nil
	}
	return p, nil
}

func (p *joiner) Trigger(ctx context.Context, s component.Session) error {
	p.Merge = func(s component.Session, b *bin.Bin) error { return p.settle(ctx, s, b) }
	return p.Packer.Trigger(ctx, s)
}

func (p *joiner) Flush(ctx context.Context, s component.Session) error {
	p.Merge = func(s component.Session, b *bin.Bin) error { return p.settle(ctx, s, b) }
	return p.Packer.Flush(ctx, s)
}

// A pair is two partners. both has the attributes of both, for expressions and the writer.
type pair struct{ original, enrichment, both *component.FlowFile }

func (p *joiner) settle(ctx context.Context, s component.Session, b *bin.Bin) error {
	if alone := b.Files[0]; len(b.Files) == 1 {
		if b.Reason == bin.Evicted {
			alone.Penalized = true
			s.Requeue(alone)
		} else {
			s.Transfer(alone, "timeout")
		}
		return nil
	}
	roles := map[string]*component.FlowFile{}
	for _, f := range b.Files {
		role, _ := f.Attribute(roleAttribute)
		roles[role] = f
	}
	in := pair{original: roles["ORIGINAL"], enrichment: roles["ENRICHMENT"]}
	if in.original == nil || in.enrichment == nil {
		return record.Failure(fmt.Errorf("a pair needs one FlowFile whose %s is ORIGINAL, and one ENRICHMENT", roleAttribute))
	}
	both, joined := *in.original, in.original.Child()
	for key, value := range in.enrichment.Attributes.All() {
		both.Set(key, value)
	}
	for key, value := range in.original.Attributes.All() {
		if other, ok := in.enrichment.Attribute(key); (!ok || other != value) && key != "filename" {
			joined.Delete(key)
		}
	}
	in.both = &both
	join := p.byPosition
	if p.strategy == bySQL {
		join = p.byStatement
	}
	out, err := join(ctx, s, in)
	if err == nil {
		err = out.Finish(joined)
	}
	if err != nil {
		return record.Failure(err)
	}
	s.Transfer(joined, "joined")
	s.Transfer(in.original, "original")
	s.Transfer(in.enrichment, "original")
	return nil
}

func (p *joiner) byStatement(ctx context.Context, s component.Session, in pair) (out *record.Output, err error) {
	query, err := p.statement(in.both)
	if err != nil {
		return nil, err
	}
	err = sql.Run(ctx, []sql.Table{
		{Name: "original", Open: func() (record.Reader, error) { return p.original.Open(ctx, in.original) }},
		{Name: "enrichment", Open: func() (record.Reader, error) { return p.enrichment.Open(ctx, in.enrichment) }},
	}, sql.Job{Query: query, Start: func(schema *record.Schema) (_ func(*record.Record) error, err error) {
		out, err = p.original.Create(ctx, s, in.both, schema)
		return out.Write, err
	}})
	return out, err
}

func (p *joiner) byPosition(ctx context.Context, s component.Session, in pair) (*record.Output, error) {
	path, err := p.path(in.both)
	if err != nil {
		return nil, err
	}
	var empty *record.Schema
	outputs, err := p.original.Spread(ctx, s, in.both, (*record.Record).Schema, func(emit record.Emitter) error {
		originals, err := p.original.Open(ctx, in.original)
		if err != nil {
			return fmt.Errorf("the original: %w", err)
		}
		defer originals.Close()
		enrichments, err := p.enrichment.Open(ctx, in.enrichment)
		if err != nil {
			return fmt.Errorf("the enrichment: %w", err)
		}
		defer enrichments.Close()
		if empty = originals.Schema(); p.strategy == byInserting {
			return zip(originals, enrichments, func(original, enrichment *record.Record) error { return insertAt(path, original, enrichment, emit) })
		}
		empty = record.NewSchema(
			record.Field{Name: "original", Type: record.NestedOf(originals.Schema())},
			record.Field{Name: "enrichment", Type: record.NestedOf(enrichments.Schema())})
		return zip(originals, enrichments, func(original, enrichment *record.Record) error {
			return emit("joined", record.New(empty, nested(original), nested(enrichment)))
		})
	})
	if err != nil || outputs["joined"] != nil {
		return outputs["joined"], err
	}
	return p.original.Create(ctx, s, in.both, empty)
}

func nested(r *record.Record) record.Value {
	if r == nil {
		return record.NullValue()
	}
	return record.NestedValue(r)
}

func insertAt(path *recordpath.Path, original, enrichment *record.Record, emit record.Emitter) error {
	if original == nil {
		return nil
	}
	targets, err := path.Select(original, nil)
	if err == nil && enrichment != nil {
		err = recordpath.Edit(targets, func(target *recordpath.Field) error {
			if target.Value.Kind() != record.Nested {
				return nil
			}
			return insertFields(*target, enrichment)
		})
	}
	if err != nil {
		return err
	}
	return emit("joined", original)
}

// zip visits the nth record of each reader, with nil for one that has ended.
func zip(originals, enrichments record.Reader, visit func(original, enrichment *record.Record) error) error {
	readers := [2]record.Reader{originals, enrichments}
	for {
		var records [2]*record.Record
		for i, reader := range readers {
			if reader == nil {
				continue
			}
			if r, err := reader.Read(); errors.Is(err, io.EOF) {
				readers[i] = nil
			} else if records[i] = r; err != nil {
				return fmt.Errorf("the %s: %w", [...]string{"original", "enrichment"}[i], err)
			}
		}
		if records == [2]*record.Record{} {
			return nil
		}
		if err := visit(records[0], records[1]); err != nil {
			return err
		}
	}
}
