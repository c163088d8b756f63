package python

import (
	"context"
	"errors"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/json"
)

// chunkSize is how much JSON goes to Python at a time.
const chunkSize = 256 << 10

// A recordsRequest's body is a JSON array of records.
type recordsRequest struct {
	Op   string `json:"op"`
	File file   `json:"file"`
	// Fields holds the name and the type of each field of the reader's schema.
	Fields [][2]string `json:"fields"`
}

// recordTransform runs a RecordTransform.
type recordTransform struct {
	*pool
	io record.IO
}

func (t recordTransform) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	c := t.newCall(ctx, s)
	c.file = f
	for deaths := 1; ; deaths++ {
		p, err := t.get(c)
		if err != nil {
			return err
		}
		err = t.run(p, c)
		if t.put(p); err == nil {
			s.Transfer(f, original)
			return nil
		}
		if err = t.survive(c, c.blame(err), deaths); err != nil {
			return record.Failure(err)
		}
	}
}

// run transfers what becomes of the records of the call's FlowFile, once they have all been transformed.
func (t recordTransform) run(p *process, c *call) error {
	reader, err := t.io.Open(c.ctx, c.file)
	if err != nil {
		return err
	}
	defer reader.Close()
	request := recordsRequest{Op: "records", File: t.describe(c.file), Fields: [][2]string{}}
	for _, field := range reader.Schema().Fields {
		request.Fields = append(request.Fields, [2]string{field.Name, strings.ToUpper(field.Type.Kind.String())})
	}

	sets := recordSets{read: record.NestedOf(reader.Schema()), byKey: map[string]*recordSet{}}
	var chunk []byte
	flush := func() error {
		if len(chunk) == 0 {
			return nil
		}
		chunk[0] = '['
		m, lines, err := p.request(c, t.program.timeout(), request, component.ContentOf(append(chunk, ']')))
		if chunk = chunk[:0]; err != nil {
			return err
		}
		return sets.add(c.session, m, lines)
	}
	for r, err := range record.All(reader) {
		if err != nil {
			return err
		}
		if chunk = json.AppendValue(append(chunk, ','), record.NestedValue(r), nil); len(chunk) >= chunkSize {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if err := flush(); err != nil {
		return err
	}

	for _, set := range sets.ordered {
		child := c.file.Child()
		if err := errors.Join(t.checkRelationship(set.Relationship), set.write(c, t.io, child)); err != nil {
			return err
		}
		c.session.Transfer(child, set.Relationship)
	}
	return nil
}
