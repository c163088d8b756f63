package python

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// A batch doubles, up to maxBatch, while it takes less than batchTime. So quick
// code shares a frame and a commit, and slow code shares its input among tasks.
const (
	maxBatch  = 256
	batchTime = 20 * time.Millisecond
)

// transform runs a FlowFileTransform.
type transform struct {
	*pool
	batch atomic.Int32
}

func (t *transform) Trigger(ctx context.Context, s component.Session) error {
	limit := max(int(t.batch.Load()), 1)
	files, c, began := s.Get(limit), t.newCall(ctx, s), time.Now()
	full := len(files) == limit

	for deaths := 0; len(files) > 0; {
		p, err := t.get(c)
		if err != nil {
			for _, f := range files {
				s.Fail(f, err)
			}
			s.Yield()
			break
		}
		settled, err := t.run(p, c, files)
		t.put(p)
		if files = files[settled:]; settled > 0 {
			deaths = 0
		}
		if err == nil {
			continue
		}
		deaths++
		if err = t.survive(c, err, deaths); err != nil {
			s.Fail(files[0], err)
			files, deaths = files[1:], 0
		}
	}

	if time.Since(began) > batchTime {
		t.batch.Store(int32(limit / 2))
	} else if full {
		t.batch.Store(int32(min(2*limit, maxBatch)))
	}
	return nil
}

// run settles files in order, and returns how many. An error ended the process,
// and concerns the next one.
func (t *transform) run(p *process, c *call, files []*component.FlowFile) (settled int, err error) {
	request := transformRequest{Op: "transform", Files: make([]file, len(files))}
	contents := make([]component.Content, 0, len(files))
	for i, f := range files {
		request.Files[i] = t.describe(f)
		if f.Content.Size() > inlineLimit {
			continue
		}
		// Content that cannot be read is left for Python to ask for, so that it fails alone.
		if data, err := f.Content.Bytes(); err == nil {
			request.Files[i].Inline, contents = true, append(contents, component.ContentOf(data))
		}
	}
	defer p.watch(c.ctx, t.program.timeout())()
	if err := p.send(request, contents...); err != nil {
		return 0, err
	}
	for i, f := range files {
		c.file, c.passing = f, nil
		m, content, err := p.result(c)
		if _, raised := errors.AsType[*exception](err); err != nil && !raised {
			return i, err
		}
		if err == nil {
			err = t.checkRelationship(m.Relationship)
		}
		if err != nil {
			c.session.Fail(f, c.blame(err))
		} else {
			deliver(c.session, f, m, content)
		}
	}
	return len(files), nil
}

// deliver applies a result. As in NiFi, one that goes to failure keeps its content.
func deliver(s component.Session, f *component.FlowFile, m *message, content component.Content) {
	if m.Relationship != failure {
		if s.Connected(original) {
			s.Transfer(f.Clone(), original)
		}
		if m.HasContent {
			f.Content = content
		}
	}
	setAttributes(f, m.Attributes)
	s.Transfer(f, m.Relationship)
}
