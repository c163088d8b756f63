package records

import (
	"context"
	"crypto/sha256"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// DeduplicateRecord separates repeated records from the first of each.
var DeduplicateRecord = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.DeduplicateRecord",
	Summary: "Separates the records that repeat an earlier one of the same FlowFile from the rest. It remembers 16 bytes of each distinct record.",
	Properties: []component.Property{
		{
			Name: "Deduplication Strategy", Aliases: []string{"deduplication-strategy"}, Required: true, Default: "single",
			Description: "Where the earlier records are looked for.",
			Choices: []component.Choice{
				{Value: "single", Aliases: []string{"Single File"}, Description: "In the same FlowFile."},
				{Value: "multiple", Aliases: []string{"Multiple Files"}, Unsupported: "merge the FlowFiles first, or split them and use DetectDuplicate"},
			},
		},
		record.ReaderProperty(),
		record.WriterProperty(),
		flag("Include Zero Record FlowFiles", "include-zero-record-flowfiles", "true", "Whether a result that has no records goes on."),
	},
	Dynamic: pathProperty("Any name", "A record path to compare records by. With none, whole records are compared."),
	// The comparison is always exact, and the cache belongs to the other strategy.
	Ignored: []string{
		"Record Hashing Algorithm", "record-hashing-algorithm", "Filter Type", "filter-type",
		"Filter Capacity Hint", "filter-capacity-hint", "Bloom Filter Certainty", "bloom-filter-certainty",
		"Distributed Map Cache Client", "Distributed Map Cache client", "distributed-map-cache", "Cache Identifier", "cache-identifier",
		"Cache Entry Identifier", "Cache the Entry Identifier", "put-cache-identifier",
	},
	Relationships: []component.Relationship{
		{Name: "non-duplicate", Description: "The first record of each kind."},
		{Name: "duplicate", Description: "The repeats."},
		original, failure,
	},
	Attributes: record.Attributes(),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &deduplicator{record.NewIO(c), pathsOf(c), c.Bool("Include Zero Record FlowFiles")}, nil
	},
}

type deduplicator struct {
	record.IO
	paths     func(*component.FlowFile) ([]namedPath, error)
	keepEmpty bool
}

func (p *deduplicator) Transform(ctx context.Context, s component.Session, f *component.FlowFile) (err error) {
	defer func() { err = record.Failure(err) }()
	var k keyer
	if k.paths, err = p.paths(f); err != nil {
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
	seen := map[[16]byte]struct{}{}
	err = eachRecord(reader, func(_ int, r *record.Record) error {
		key, err := k.key(r)
		if err != nil {
			return err
		}
		digest, before := sha256.Sum256(key), len(seen)
		if seen[[16]byte(digest[:])] = struct{}{}; len(seen) == before {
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
