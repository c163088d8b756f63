package database

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	db "millrace.dev/millrace/runtime/services/database"
)

// QueryDatabaseTable writes a table's new rows as Avro, and QueryDatabaseTableRecord through a record writer.
var (
	QueryDatabaseTable       = defineQueryTable("QueryDatabaseTable", "as Avro", "null")
	QueryDatabaseTableRecord = defineQueryTable("QueryDatabaseTableRecord", "as records", "")
)

const startAtMaximum = "Start at Current Maximum Values"

func defineQueryTable(name, how, codec string) *component.Definition {
	return &component.Definition{
		Type:    standard + name,
		Summary: "Streams the rows of a table that are beyond the highest values read so far, " + how + ".",
		Input:   component.InputForbidden,
		Properties: slices.Concat(fetchProperties, resultProperties(codec == ""), []component.Property{
			{
				Name: "Custom Query", Aliases: []string{"db-fetch-sql-query"}, Expressions: component.Environment, Validate: component.NonEmpty,
				Description: "A query whose rows stand in for the table. Table Name is then its alias.",
			},
			{
				Name: "Initial Load Strategy", Aliases: []string{"initial-load-strategy"}, Default: "Start at Beginning",
				Choices: component.OneOf("Start at Beginning", startAtMaximum), Description: "Whether the first run reads the rows that are already there.",
			},
			count("Maximum Number of Fragments", "0", "The most FlowFiles of one run. Zero is no limit.", "qdbt-max-frags"),
			{
				Name: "Transaction Isolation Level", Aliases: []string{"transaction-isolation-level"}, Description: "The isolation of the query, by JDBC's number.",
				Choices: []component.Choice{
					{Value: "0", Aliases: []string{"TRANSACTION_NONE"}}, {Value: "1", Aliases: []string{"TRANSACTION_READ_UNCOMMITTED"}},
					{Value: "2", Aliases: []string{"TRANSACTION_READ_COMMITTED"}}, {Value: "4", Aliases: []string{"TRANSACTION_REPEATABLE_READ"}},
					{Value: "8", Aliases: []string{"TRANSACTION_SERIALIZABLE"}},
				},
			},
		}),
		Dynamic:       initialValues,
		Ignored:       slices.Concat(dialectKeys, []string{"Fetch Size", "Set Auto Commit"}),
		Relationships: []component.Relationship{{Name: success, Description: "The rows."}},
		Attributes: map[string]string{
			"tablename": "The table.", "querydbtable.row.count": "The number of rows.", "maxvalue.COLUMN": "The highest value read, unless Output Batch Size is set.",
			"mime.type": "The format of the rows.", "record.count": "The number of rows.",
			"fragment.identifier": "Shared by the parts of a run.", "fragment.index": "The part's place, from 0.", "fragment.count": "The number of parts.",
		},
		Serial: true, PrimaryOnly: true, Period: time.Minute,
		Repeats: func(c *component.Config) bool { return !c.Has("Maximum-value Columns") },
		NewProcessor: func(c *component.Config) (component.Processor, error) {
			return &queryTable{
				follower: newFollower(c), format: newFormat(c, codec), query: c.Text("Custom Query"),
				skipsOld: c.Text("Initial Load Strategy") == startAtMaximum, fragments: countOf(c, "Maximum Number of Fragments"),
				isolation: map[string]sql.IsolationLevel{
					"1": sql.LevelReadUncommitted, "2": sql.LevelReadCommitted, "4": sql.LevelRepeatableRead, "8": sql.LevelSerializable,
				}[c.Text("Transaction Isolation Level")],
			}, nil
		},
	}
}

type queryTable struct {
	follower
	format    format
	query     string
	skipsOld  bool
	fragments setting[int]
	isolation sql.IsolationLevel
}

func (p *queryTable) Trigger(ctx context.Context, s component.Session) error {
	state := s.State(component.Cluster)
	t, err := p.begin(ctx, state, nil, p.query)
	if err != nil {
		return err
	}
	defer t.Close()
	if p.isolation != sql.LevelDefault {
		if err := t.Begin(ctx, p.isolation); err != nil {
			return err
		}
	}
	if p.skipsOld && len(t.marks) > 0 && t.marks[0].value.IsNull() {
		// An empty mark records the first look, so that the first rows of an empty table are not skipped too.
		if _, looked := state.Get(t.marks[0].key); !looked {
			state.Set(t.marks[0].key, "")
			if _, err := t.highest(ctx, "", nil); err != nil {
				return err
			}
		}
	}
	if err := p.read(ctx, s, t); err != nil {
		return err
	}
	t.save(state)
	return nil
}

func (p *queryTable) read(ctx context.Context, s component.Session, t *scan) (err error) {
	fragments := get(p.fragments, nil, &err)
	if err != nil {
		return err
	}
	clause, arguments := t.bound()
	if fragments > 0 && len(t.marks) > 0 {
		clause += " ORDER BY " + strings.Join(t.markNames(), ", ") // The rows that are left must be beyond the marks.
	}
	rows, err := t.Query(ctx, "SELECT "+cmp.Or(t.columns, "*")+" FROM "+t.from+clause, arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	places := make([]int, len(t.marks))
	for i, m := range t.marks {
		name := statePart(m.column[strings.LastIndexByte(m.column, '.')+1:])
		if places[i] = slices.IndexFunc(rows.Schema.Names(), func(other string) bool { return statePart(other) == name }); places[i] < 0 {
			return fmt.Errorf("the maximum-value column %s has to be among the Columns to Return", m.column)
		}
	}
	r, err := p.format.open(ctx, rows, nil, statePart(t.table))
	if err != nil {
		return err
	}
	r.observe = func(row *record.Record) {
		for i, at := range places {
			t.marks[i].raise(row.At(at))
		}
	}
	parts := sequence{id: component.NewID().String()}
	// The next run starts beyond the first mark, so the last part takes every row that has its value.
	tied := func(row *record.Record) bool {
		return parts.made == fragments-1 && len(places) > 0 && row.At(places[0]).Equal(t.marks[0].value)
	}
	for r.pending != nil && (fragments == 0 || parts.made < fragments) {
		f := component.NewFlowFile()
		f.Set("tablename", t.table)
		n, err := r.fill(ctx, s, f, tied)
		if err != nil {
			return err
		}
		f.Set("querydbtable.row.count", strconv.Itoa(n))
		if err := parts.add(s, r, f); err != nil {
			return err
		}
	}
	for _, f := range parts.files {
		for _, m := range t.marks {
			if !m.value.IsNull() {
				f.Set("maxvalue."+statePart(m.column), strings.Clone(db.Text(m.value)))
			}
		}
	}
	parts.finish(s, r)
	return nil
}
