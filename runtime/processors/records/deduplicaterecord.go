package records

import (
	"context"
	"crypto/sha256"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/cache"
)

// DeduplicateRecord separates repeated records from the first of each.
var DeduplicateRecord = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.DeduplicateRecord",
	Summary: "Separates the records that repeat an earlier one, of the same FlowFile or in a map cache, from the rest.",
	Properties: []component.Property{
		{
			Name: "Deduplication Strategy", Aliases: []string{"deduplication-strategy"}, Required: true, Default: "single",
			Description: "Where the earlier records are looked for.",
			Choices: []component.Choice{
				{Value: "single", Aliases: []string{"Single File"}, Description: "In the same FlowFile, at 16 bytes of memory for each distinct record."},
				{Value: "multiple", Aliases: []string{"Multiple Files"}, Description: "In a map cache."},
			},
		},
		{Name: "Distributed Map Cache Client", Aliases: []string{"Distributed Map Cache client", "distributed-map-cache"}, Required: true, DependsOn: acrossFiles,
			Service: component.Interface[cache.Map](), Description: "The cache that holds the records' keys."},
		{Name: "Cache Entry Identifier", Aliases: []string{"Cache the Entry Identifier", "put-cache-identifier"}, Default: "false", DependsOn: acrossFiles,
			Choices: component.OneOf("true", "false"), Description: "Whether to add new keys to the cache, or only to look."},
		{Name: "Cache Identifier", Aliases: []string{"cache-identifier"}, DependsOn: acrossFiles, Expressions: component.FlowFileAttributes,
			Description: "A record's key, made from record.hash.value. Without it, that is the key."},
		{Name: "Record Hashing Algorithm", Aliases: []string{"record-hashing-algorithm"}, Default: "SHA-256", DependsOn: acrossFiles,
			Choices: component.OneOf("none", "SHA-256", "SHA-512"), Description: "How record.hash.value is made from the compared values."},
		record.ReaderProperty(),
		record.WriterProperty(),
		component.RequiredFlag("Include Zero Record FlowFiles", "true", "Whether a result that has no records goes on.", "include-zero-record-flowfiles"),
	},
	Dynamic: pathProperty("Any name", "A record path to compare records by. With none, whole records are compared."),
	// The comparison is always exact.
	Ignored: []string{"Filter Type", "filter-type", "Filter Capacity Hint", "filter-capacity-hint", "Bloom Filter Certainty", "bloom-filter-certainty"},
	Relationships: []component.Relationship{
		{Name: "non-duplicate", Description: "The first record of each kind."},
		{Name: "duplicate", Description: "The repeats."},
		original, failure,
	},
	Attributes: record.Attributes(),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &deduplicator{record.NewIO(c), pathsOf(c), c.Bool("Include Zero Record FlowFiles"), newHistory(c)}, nil
	},
}

var acrossFiles = component.When("Deduplication Strategy", "multiple")

type deduplicator struct {
	record.IO
	paths     func(*component.FlowFile) ([]namedPath, error)
	keepEmpty bool
	// history is nil if each FlowFile stands alone.
	history *history
}

func (p *deduplicator) Transform(ctx context.Context, s component.Session, f *component.FlowFile) (err error) {
	defer func() { err = record.Failure(err) }()
	isRepeat, err := p.judge(ctx, f)
	if err != nil {
		return err
	}
	reader, err := p.Open(ctx, f)
	if err != nil {
		return err
	}
	defer reader.Close()
	firsts, err := p.Create(ctx, s, f, reader.Schema())
	if err != nil {
		return err
	}
	repeats, err := p.Create(ctx, s, f, reader.Schema())
	if err != nil {
		return err
	}
	err = eachRecord(reader, func(number int, r *record.Record) error {
		if repeat, err := isRepeat(number, r); err != nil {
			return err
		} else if repeat {
			return repeats.Write(r)
		}
		return firsts.Write(r)
	})
	if err == nil && (p.keepEmpty || repeats.Count > 0) {
		err = send(s, repeats, f.Child(), "duplicate")
	}
	if err == nil && (p.keepEmpty || firsts.Count > 0) {
		err = send(s, firsts, f.Child(), "non-duplicate")
	}
	if err == nil {
		s.Transfer(f, "original")
	}
	return err
}

// judge returns a function to call for each of f's records in turn.
func (p *deduplicator) judge(ctx context.Context, f *component.FlowFile) (func(int, *record.Record) (bool, error), error) {
	paths, err := p.paths(f)
	if err != nil {
		return nil, err
	}
	if p.history != nil {
		repeats, err := p.history.repeats(ctx, p.IO, f, paths)
		return func(number int, _ *record.Record) (bool, error) { return repeats[number-1], nil }, err
	}
	k, seen := keyer{paths: paths}, map[[16]byte]struct{}{}
	return func(_ int, r *record.Record) (bool, error) {
		key, err := k.key(r)
		digest, before := sha256.Sum256(key), len(seen)
		seen[[16]byte(digest[:])] = struct{}{}
		return len(seen) == before, err
	}, nil
}
