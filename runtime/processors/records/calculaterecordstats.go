package records

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

// CalculateRecordStats counts records and their values.
var CalculateRecordStats = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.CalculateRecordStats",
	Summary: "Counts a FlowFile's records, and how often each value of some record paths occurs, into attributes.",
	Properties: []component.Property{
		record.ReaderProperty("record-stats-reader"),
		{
			Name: "Record Stats Limit", Aliases: []string{"record-stats-limit"}, Required: true, Default: "10",
			Expressions: component.FlowFileAttributes, Validate: component.Integer,
			Description: "How many values get an attribute: the commonest, over all the paths together.",
		},
	},
	Dynamic:       pathProperty("A category's name", "A record path whose values are counted."),
	Relationships: []component.Relationship{{Name: "success", Description: "FlowFiles that were counted."}, failure},
	Attributes: map[string]string{
		"record.count":           "The number of records.",
		"recordStats.NAME":       "How many values that are not null the path called NAME selects.",
		"recordStats.NAME.VALUE": "How often it selects VALUE, which is <null> for a null.",
		"record.error.message":   "On failure, the place and the cause.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &counter{
			component.Service[record.ReaderFactory](c, "Record Reader"), pathsOf(c),
			component.PerFlowFile(c, "Record Stats Limit", component.ParseInt),
		}, nil
	},
}

type counter struct {
	reader record.ReaderFactory
	paths  func(*component.FlowFile) ([]namedPath, error)
	limit  func(*component.FlowFile) (int, error)
}

func (p *counter) Transform(ctx context.Context, s component.Session, f *component.FlowFile) (err error) {
	defer func() { err = record.Failure(err) }()
	paths, err := p.paths(f)
	if err != nil {
		return err
	}
	limit, err := p.limit(f)
	if err != nil {
		return err
	}
	var (
		records int
		totals  = make([]int, len(paths))
		counts  = map[string]*int{}
		names   []string
		name    []byte
		fields  []recordpath.Field
	)
	_, err = scan(ctx, record.IO{Reader: p.reader}, f, func(number int, r *record.Record) (err error) {
		records = number
		for i := 0; i < len(paths) && err == nil; i++ {
			fields, err = paths[i].Select(r, fields[:0])
			for _, field := range fields {
				if name = append(append(append(name[:0], "recordStats."...), paths[i].name...), '.'); field.Value.IsNull() {
					name = append(name, "<null>"...)
				} else {
					name = field.Value.AppendText(name)
					totals[i]++
				}
				if counts[string(name)] == nil {
					names = append(names, string(name))
					counts[names[len(names)-1]] = new(int)
				}
				*counts[string(name)]++
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	// Of values that tie, NiFi keeps the last in its hash table.
	names = java.HashMapOrder(names)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(*counts[a], *counts[b]) })
	for _, name := range names[max(0, len(names)-max(limit, 0)):] {
		f.Set(name, strconv.Itoa(*counts[name]))
	}
	for i, total := range totals {
		if total > 0 {
			f.Set("recordStats."+paths[i].name, strconv.Itoa(total))
		}
	}
	f.Set("record.count", strconv.Itoa(records))
	s.Transfer(f, "success")
	return nil
}
