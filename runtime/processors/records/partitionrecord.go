package records

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// PartitionRecord groups records by their values.
var PartitionRecord = &component.Definition{
	Type:       "org.apache.nifi.processors.standard.PartitionRecord",
	Summary:    "Makes a FlowFile of each group of records in which some record paths select the same values.",
	Properties: []component.Property{record.ReaderProperty(), record.WriterProperty()},
	Dynamic: pathProperty("An attribute's name",
		"A record path to group by. If it selects one value that is neither null nor a container, the group gets that as the attribute."),
	Check:         requirePaths,
	Relationships: []component.Relationship{{Name: "success", Description: "The groups, numbered in the order of their first records."}, original, failure},
	Attributes:    fragmentAttributes(),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &partitioner{record.NewIO(c), c.Host, pathsOf(c)}, nil
	},
}

// A writer has buffers, so one pass over the content writes only maxOpenGroups at
// once. Later passes also gather the records of small groups in memory.
const (
	maxOpenGroups = 256
	smallGroup    = 200
	maxGathered   = 50_000
)

type partitioner struct {
	record.IO
	host  *component.Host
	paths func(*component.FlowFile) ([]namedPath, error)
}

type group struct {
	file *component.FlowFile
	size int
	// The current pass writes the group to out, or gathers it, or neither.
	out      *record.Output
	gathered []*record.Record
}

// A partition is the work on one FlowFile.
type partition struct {
	record.IO
	keyer
	session        component.Session
	source, parent *component.FlowFile
	byKey          map[string]*group
	groups         []*group
}

func (p *partitioner) Transform(ctx context.Context, s component.Session, f *component.FlowFile) (err error) {
	defer func() { err = record.Failure(err) }()
	job := partition{IO: p.IO, session: s, source: f, parent: fragmentParent(p.host, f), byKey: map[string]*group{}}
	if job.paths, err = p.paths(f); err != nil {
		return err
	}
	done, err := job.pass(ctx, 0)
	for err == nil && done < len(job.groups) {
		done, err = job.pass(ctx, done)
	}
	if err != nil {
		return err
	}
	s.Transfer(f, "original")
	return nil
}

// pass writes some of the groups from first on, and returns the index of the next.
// The first pass also finds all the groups and their sizes.
func (job *partition) pass(ctx context.Context, first int) (next int, err error) {
	reader, err := job.Open(ctx, job.source)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	open := func(g *group) (err error) {
		g.out, err = job.Create(ctx, job.session, job.source, reader.Schema())
		return err
	}
	if next, err = job.plan(first, open); err != nil {
		return 0, err
	}
	found := len(job.groups)
	err = eachRecord(reader, func(_ int, r *record.Record) error {
		g, err := job.groupOf(r)
		if err == nil && first > 0 && len(job.groups) > found {
			err = errors.New("a record path gives another value each time that it is read, and there are too many groups for one pass")
		}
		if err == nil && first == 0 {
			if g.size++; g.size == 1 && next < maxOpenGroups {
				next, err = next+1, open(g)
			}
		}
		switch {
		case err != nil:
			return err
		case g.out != nil:
			return g.out.Write(r)
		case g.gathered != nil:
			g.gathered = append(g.gathered, r.Clone())
		}
		return nil
	})
	for i := first; i < next && err == nil; i++ {
		err = job.finish(job.groups[i], open)
	}
	return next, err
}

// plan chooses the groups of a pass, as many as memory allows.
func (job *partition) plan(first int, open func(*group) error) (next int, err error) {
	opened, gathered := 0, 0
	for next = first; next < len(job.groups) && opened < maxOpenGroups && gathered < maxGathered && err == nil; next++ {
		if g := job.groups[next]; g.size <= smallGroup {
			g.gathered, gathered = make([]*record.Record, 0, g.size), gathered+g.size
		} else {
			opened, err = opened+1, open(g)
		}
	}
	return next, err
}

func (job *partition) groupOf(r *record.Record) (*group, error) {
	key, err := job.key(r)
	if g, known := job.byKey[string(key)]; known || err != nil {
		return g, err
	}
	g := &group{file: job.parent.Child()}
	for _, path := range job.paths {
		if job.fields, err = path.Select(r, job.fields[:0]); err != nil {
			return nil, err
		}
		if len(job.fields) == 1 {
			if v := job.fields[0].Value; !v.IsNull() && !v.Kind().IsContainer() && v.Kind() != record.Bytes {
				g.file.Set(path.name, strings.Clone(v.Attribute()))
			}
		}
	}
	g.file.Set("fragment.index", strconv.Itoa(len(job.groups)))
	job.byKey[string(key)], job.groups = g, append(job.groups, g)
	return g, nil
}

func (job *partition) finish(g *group, open func(*group) error) (err error) {
	if g.out == nil {
		err = open(g)
	}
	for i := 0; i < len(g.gathered) && err == nil; i++ {
		err = g.out.Write(g.gathered[i])
	}
	if err == nil {
		g.file.Set("fragment.count", strconv.Itoa(len(job.groups)))
		err = send(job.session, g.out, g.file, "success")
	}
	*g = group{}
	return err
}
