package merge

import (
	"context"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/merge/bin"
	"millrace.dev/millrace/runtime/record"
)

const (
	minRecords, maxRecords = "Minimum Number of Records", "Maximum Number of Records"
	minBinSize, maxBinSize = "Minimum Bin Size", "Maximum Bin Size"
)

// MergeRecord joins the records of FlowFiles into one set.
var MergeRecord = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.MergeRecord",
	Summary: "Gathers FlowFiles that have the same schema, or are fragments of one whole, into bins, and writes each bin's records as one FlowFile.",
	Serial:  true,
	Properties: []component.Property{
		record.ReaderProperty(),
		record.WriterProperty(),
		{
			Name: "Merge Strategy", Aliases: []string{"merge-strategy"}, Default: binPacking, Required: true, Description: "Which FlowFiles go together.",
			Choices: []component.Choice{
				{Value: binPacking, Description: "Any with the same schema, within the limits on records and size."},
				{Value: defragment, Description: "The fragment.count that share a fragment.identifier, in the order of their arrival."},
			},
		},
		{
			Name: "Correlation Attribute Name", Aliases: []string{"correlation-attribute-name"}, Validate: component.NonBlank,
			Description: "Keeps FlowFiles with different values of this attribute in different bins, unless they are fragments.",
		},
		attributeStrategy,
		{
			Name: minRecords, Aliases: []string{"min-records"}, Default: "1", Required: true, Expressions: component.Environment,
			Validate: component.PositiveInteger, Description: "How many records a bin needs before it is merged for lack of more.",
		},
		{
			Name: maxRecords, Aliases: []string{"max-records"}, Default: "1000", Expressions: component.Environment,
			Validate: component.PositiveInteger, Description: "How many records fill a bin. A FlowFile is never cut, so a bin may end up with more.",
		},
		{
			Name: minBinSize, Aliases: []string{"min-bin-size"}, Default: "0 B", Required: true, Validate: component.DataSize,
			Description: "How much incoming content a bin needs before it is merged for lack of more.",
		},
		{
			Name: maxBinSize, Aliases: []string{"max-bin-size"}, Validate: component.DataSize,
			Description: "How much incoming content fills a bin. A larger FlowFile goes by itself.",
		},
		{
			Name: "Max Bin Age", Aliases: []string{"max-bin-age"}, Validate: component.TimePeriod,
			Description: "How long a bin may stay open. An incomplete set of fragments then goes to failure.",
		},
		{
			Name: "Maximum Number of Bins", Aliases: []string{"max.bin.count"}, Default: "10", Required: true,
			Validate: component.PositiveInteger, Description: "How many bins may be open. Beyond that, the oldest is closed.",
		},
	},
	Relationships: relationships,
	Attributes: map[string]string{
		"record.count":            "The number of records.",
		"mime.type":               "The media type of the writer's format.",
		"merge.count":             "The number of FlowFiles in the bin.",
		"merge.bin.age":           "How long the bin was open, in milliseconds.",
		"merge.completion.reason": `Why the bin was closed, such as "Bin is full".`,
		"merge.uuid":              "On the originals, the uuid of the result.",
		"record.error.message":    "On a FlowFile that cannot be read, the place and the cause.",
	},
	Check: func(c *component.Config) {
		if c.Known(maxRecords) && c.Int(minRecords) > c.Int(maxRecords) {
			c.Invalid(minRecords, "is above the %s, %d; lower it, or raise that", maxRecords, c.Int(maxRecords))
		}
		if c.Known(maxBinSize) && c.Size(minBinSize) > c.Size(maxBinSize) {
			c.Invalid(minBinSize, "is above the %s; lower it, or raise that", maxBinSize)
		}
	},
	NewProcessor: newMergeRecord,
}

type mergeRecord struct {
	bin.Packer
	io          record.IO
	correlation string
	attributes  func([]*component.FlowFile) []attribute
}

func newMergeRecord(c *component.Config) (component.Processor, error) {
	p := &mergeRecord{io: record.NewIO(c), correlation: c.Text("Correlation Attribute Name"), attributes: commonAttributes}
	if c.Text(attributeStrategy.Name) == keepUnique {
		p.attributes = uniqueAttributes
	}
	p.Log, p.Limits = c.Log, bin.Limits{
		MinEntries: c.Int(minRecords), MaxEntries: c.Int(maxRecords), MinSize: c.Size(minBinSize), MaxSize: c.Size(maxBinSize),
		MaxAge: c.Duration("Max Bin Age"), MaxBins: c.Int("Maximum Number of Bins"),
		Defragment: c.Text("Merge Strategy") == defragment, KeepArrival: true,
	}
	if c.Has("Max Bin Age") {
		p.Limits.MaxAge = max(p.Limits.MaxAge, 1) // 0 sec is a limit too
	}
	return p, nil
}

func (p *mergeRecord) Trigger(ctx context.Context, s component.Session) error {
	return p.packer(ctx).Trigger(ctx, s)
}

func (p *mergeRecord) Flush(ctx context.Context, s component.Session) error {
	return p.packer(ctx).Flush(ctx, s)
}

func (p *mergeRecord) packer(ctx context.Context) *bin.Packer {
	p.Place = func(f *component.FlowFile) (bin.Place, error) { return p.place(ctx, f) }
	p.Merge = func(s component.Session, b *bin.Bin) error { return p.merge(ctx, s, b) }
	return &p.Packer
}

// place reads every record, so that a broken FlowFile fails alone rather than with its bin.
func (p *mergeRecord) place(ctx context.Context, f *component.FlowFile) (bin.Place, error) {
	count := 0
	schema, err := p.read(ctx, f, func(*record.Record) error { count++; return nil })
	switch {
	case err != nil:
		return bin.Place{}, record.Failure(err)
	case p.Limits.Defragment:
		return bin.Place{Group: bin.GroupBy(f, "fragment.identifier"), Entries: 1}, nil
	}
	return bin.Place{Group: schema.AvroText() + bin.GroupBy(f, p.correlation), Entries: count}, nil
}

// read returns f's schema, and visits its records if there is a visitor.
func (p *mergeRecord) read(ctx context.Context, f *component.FlowFile, visit func(*record.Record) error) (*record.Schema, error) {
	reader, err := p.io.Open(ctx, f)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if visit == nil {
		return reader.Schema(), nil
	}
	for r, err := range record.All(reader) {
		if err == nil {
			err = visit(r)
		}
		if err != nil {
			return nil, err
		}
	}
	return reader.Schema(), nil
}

func (p *mergeRecord) merge(ctx context.Context, s component.Session, b *bin.Bin) error {
	// Only fragments can differ in their schemas.
	differing := b.Files[:1]
	if p.Limits.Defragment {
		differing = b.Files
	}
	var schema *record.Schema
	for _, f := range differing {
		own, err := p.read(ctx, f, nil)
		if err != nil {
			return err
		}
		schema = record.MergeSchemas(schema, own)
	}
	out, err := p.io.Create(ctx, s, b.Files[0], schema)
	for i := 0; i < len(b.Files) && err == nil; i++ {
		_, err = p.read(ctx, b.Files[i], out.Write)
	}
	if err != nil {
		return err
	}
	merged := newResult(b, p.attributes(b.Files))
	if err := out.Finish(merged); err != nil {
		return err
	}
	if _, ok := merged.Attribute("filename"); !ok {
		merged.Set("filename", merged.ID.String())
	}
	merged.Set("merge.count", strconv.Itoa(len(b.Files)))
	merged.Set("merge.completion.reason", completionReason(b.Reason))
	s.Transfer(merged, "merged")
	sendOriginals(s, b, merged)
	return nil
}

func completionReason(reason bin.Reason) string {
	switch reason {
	case bin.Minimum:
		return "Bin is full enough"
	case bin.Timeout:
		return "Bin has reached Max Bin Age"
	case bin.Evicted:
		return "Maximum number of bins has been exceeded"
	default:
		return "Bin is full"
	}
}
