package records

import (
	"context"
	"io"
	"maps"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// SplitRecord cuts a set of records into smaller ones.
var SplitRecord = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.SplitRecord",
	Summary: "Cuts a FlowFile into pieces of a given number of records. No piece leaves until the whole is known to be sound.",
	Properties: []component.Property{
		record.ReaderProperty(),
		record.WriterProperty(),
		{
			Name: "Records Per Split", Required: true, Expressions: component.FlowFileAttributes, Validate: component.PositiveInteger,
			Description: "How many records each piece but the last has. With 1, JSON is written without the brackets of an array.",
		},
	},
	Relationships: []component.Relationship{{Name: "splits", Description: "The pieces."}, original, failure},
	Attributes:    fragmentAttributes(),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &splitter{record.NewIO(c), c.Host, component.PerFlowFile(c, "Records Per Split", component.ParseInt)}, nil
	},
}

func fragmentAttributes() map[string]string {
	attributes := record.Attributes()
	maps.Copy(attributes, map[string]string{
		"fragment.identifier":       "The same for all the pieces of one FlowFile.",
		"fragment.index":            "The piece's position, from 0.",
		"fragment.count":            "The number of pieces.",
		"segment.original.filename": "The original's filename.",
	})
	return attributes
}

// fragmentParent returns a copy of f with the attributes that its pieces share, but for their count.
func fragmentParent(host *component.Host, f *component.FlowFile) *component.FlowFile {
	parent := *f
	parent.Set("fragment.identifier", host.FragmentID(f))
	if filename, ok := f.Attribute("filename"); ok {
		parent.Set("segment.original.filename", filename)
	}
	return &parent
}

const (
	// maxWaiting is how much memory the pieces may take while they wait for
	// their count. Each is taken to cost pieceOverhead besides its content.
	maxWaiting    = 16 << 20
	pieceOverhead = 600
)

type splitter struct {
	record.IO
	host *component.Host
	size func(*component.FlowFile) (int, error)
}

// Transform goes over the content once if the pieces fit in memory. Otherwise the
// first pass only counts and checks the rest, and a second lets them go one by one.
func (p *splitter) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	size, err := p.size(f)
	if err != nil {
		return record.Failure(err)
	}
	job := split{IO: p.IO, session: s, source: f, parent: fragmentParent(p.host, f), size: max(size, 1)}
	var waiting []*component.FlowFile
	memory := int64(0)
	count, err := job.pass(ctx, 0, func(piece *component.FlowFile) (bool, error) {
		waiting, memory = append(waiting, piece), memory+pieceOverhead
		if blob, _ := piece.Content.Stored(); blob == nil {
			memory += piece.Content.Size()
		}
		return memory < maxWaiting, nil
	})
	if err != nil {
		return record.Failure(err)
	}
	total := strconv.Itoa(count)
	send := func(piece *component.FlowFile) (bool, error) {
		piece.Set("fragment.count", total)
		s.Transfer(piece, "splits")
		return true, s.Publish()
	}
	for i := 0; i < len(waiting) && err == nil; i++ {
		_, err = send(waiting[i])
		waiting[i] = nil
	}
	if err == nil && len(waiting) < count {
		_, err = job.pass(ctx, len(waiting), send)
	}
	if err != nil {
		return component.Retry(err)
	}
	f.Set("fragment.identifier", p.host.FragmentID(f))
	f.Set("fragment.count", total)
	s.Transfer(f, "original")
	return nil
}

// A split is the work on one FlowFile.
type split struct {
	record.IO
	session        component.Session
	source, parent *component.FlowFile
	size           int
}

// pass makes the pieces from the index first on, until deliver wants no more. It
// still checks that the other records can be written, and counts all the pieces.
func (job *split) pass(ctx context.Context, first int, deliver func(*component.FlowFile) (more bool, err error)) (count int, err error) {
	reader, err := job.Open(ctx, job.source)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	schema, err := job.Writer.Schema(ctx, job.source, reader.Schema())
	if err != nil {
		return 0, err
	}
	var out *record.Output
	var trial record.Writer
	finish := func() error {
		piece := job.parent.Child()
		piece.Set("fragment.index", strconv.Itoa(count-1))
		if err := out.Finish(piece); err != nil {
			return err
		}
		out = nil
		more, err := deliver(piece)
		if err == nil && !more {
			trial, err = job.Writer.NewWriter(ctx, job.source, schema, io.Discard, record.WriteOptions{})
		}
		return err
	}
	err = eachRecord(reader, func(number int, r *record.Record) (err error) {
		switch count = 1 + (number-1)/job.size; {
		case count <= first:
			return nil
		case trial != nil:
			return trial.Write(r)
		case out == nil:
			if out, err = record.NewOutput(ctx, job.session, job.Writer, job.source, schema, record.WriteOptions{Bare: job.size == 1}); err != nil {
				return err
			}
		}
		if err := out.Write(r); err != nil || out.Count < job.size {
			return err
		}
		return finish()
	})
	if err == nil && out != nil {
		err = finish()
	}
	return count, err
}
