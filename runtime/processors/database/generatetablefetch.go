package database

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	db "millrace.dev/millrace/runtime/services/database"
)

// maxPages is far more than any table needs, and stops a column with a vast range from making queries for ever.
const maxPages = 10_000_000

// GenerateTableFetch writes the queries that read a table in pages.
var GenerateTableFetch = &component.Definition{
	Type:    standard + "GenerateTableFetch",
	Summary: "Writes a query for each page of a table's new rows, for ExecuteSQL to run.",
	Input:   component.InputAllowed,
	Properties: slices.Concat(fetchProperties, []component.Property{
		count("Partition Size", "10000", "The rows in a page. Zero makes one query of all.", "gen-table-fetch-partition-size"),
		text("Column for Value Partitioning", "A column of whole numbers. Each page is then a range of its values.", "gen-table-column-for-val-partitioning"),
		text("Custom ORDER BY Column", "Orders the pages if there are no Maximum-value Columns.", "gen-table-custom-orderby-column"),
		component.Flag("Output Empty FlowFile on Zero Results", "false", "Sends an empty FlowFile when there are no new rows.", "gen-table-output-flowfile-on-zero-results"),
	}),
	Dynamic: initialValues,
	Ignored: dialectKeys,
	Relationships: []component.Relationship{
		{Name: success, Description: "The queries."}, {Name: failure, Description: "FlowFiles whose table could not be read."},
	},
	Attributes: map[string]string{
		"generatetablefetch.tableName": "The table.", "generatetablefetch.columnNames": "The Columns to Return.", "generatetablefetch.whereClause": "The query's condition.",
		"generatetablefetch.maxColumnNames": "The Maximum-value Columns.", "generatetablefetch.limit": "The page's size.", "generatetablefetch.offset": "Where it starts.",
		"generatetablefetch.sql.error": "Why the FlowFile went to failure.",
		"fragment.identifier":          "Shared by the pages of a run.", "fragment.index": "The page's place, from 0.", "fragment.count": "The number of pages.",
	},
	Serial: true, Period: time.Minute,
	Repeats: func(c *component.Config) bool {
		return !c.Has("Maximum-value Columns") || c.Bool("Output Empty FlowFile on Zero Results")
	},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		return &tableFetch{
			follower: newFollower(c), host: c.Host, size: countOf(c, "Partition Size"), ranged: db.Names(c, "Column for Value Partitioning"),
			order: db.Names(c, "Custom ORDER BY Column"), sendsEmpty: c.Bool("Output Empty FlowFile on Zero Results"),
		}, nil
	},
}

type tableFetch struct {
	follower
	host          *component.Host
	size          setting[int]
	ranged, order setting[string]
	sendsEmpty    bool
}

func (p *tableFetch) Trigger(ctx context.Context, s component.Session) error {
	f, work := input(p.host, s)
	if !work {
		return nil
	}
	return settle(s, f, p.run(ctx, s, f), "generatetablefetch.sql.error")
}

func (p *tableFetch) run(ctx context.Context, s component.Session, f *component.FlowFile) (err error) {
	size, ranged, order := int64(get(p.size, f, &err)), get(p.ranged, f, &err), get(p.order, f, &err)
	if err != nil {
		return err
	}
	state := s.State(component.Cluster)
	t, err := p.begin(ctx, state, f, "")
	if err != nil {
		return err
	}
	defer t.Close()
	conditions, aggregates := t.beyond(t.Literal), []string{"COUNT(*)"}
	if ranged != "" {
		aggregates = append(aggregates, "MIN("+ranged+")", "MAX("+ranged+")", "COUNT("+ranged+")")
	}
	clause, arguments := t.bound()
	found, err := t.highest(ctx, clause, arguments, aggregates...)
	if err != nil {
		return err
	}
	rows := found[0].Int64()
	for _, m := range t.marks {
		if !m.value.IsNull() {
			conditions = append(conditions, m.column+" <= "+t.Literal(m.as.Convert(m.value)))
		}
	}
	first, pages := int64(0), min(rows, 1)
	switch {
	case size == 0 || rows == 0:
	case ranged == "":
		pages = (rows-1)/size + 1
	case !found[1].IsNull() && !found[1].Kind().IsNumber():
		return fmt.Errorf("the column %s cannot divide the table, as it does not hold numbers", ranged)
	default:
		first = found[1].Int64()
		if found[1].Float64() < float64(first) {
			first--
		}
		pages = int64(min(uint64(found[2].Int64()-first)/uint64(size), maxPages)) + 1
	}
	if pages > maxPages {
		return fmt.Errorf("the table would take over %d queries; raise the Partition Size", maxPages)
	}

	where, id := cmp.Or(strings.Join(conditions, " AND "), "1=1"), component.NewID().String()
	maxima := strings.Join(t.markNames(), ", ")
	order = cmp.Or(maxima, order)
	for i := int64(0); i < pages || i == 0 && p.sendsEmpty; i++ {
		page, offset := childOf(f), first+i*size
		query := "SELECT " + cmp.Or(t.columns, "*") + " FROM " + t.table + " WHERE " + where
		switch {
		case size == 0 || pages == 0:
		case ranged != "" && i == 0 && found[3].Int64() < rows:
			query += fmt.Sprintf(" AND (%s IS NULL OR %[1]s < %d)", ranged, offset+size)
		case ranged != "":
			query += fmt.Sprintf(" AND %s >= %d AND %[1]s < %[3]d", ranged, offset, offset+size)
		case order != "":
			query += " ORDER BY " + order + t.Page(true, offset, size)
		default:
			query += t.Page(false, offset, size)
		}
		attributes := map[string]string{"tableName": t.table, "columnNames": t.columns, "maxColumnNames": maxima, "whereClause": where}
		if pages > 0 {
			page.Content = component.ContentOf([]byte(query))
		}
		if pages > 0 && size > 0 {
			attributes["limit"], attributes["offset"] = strconv.FormatInt(size, 10), strconv.FormatInt(offset, 10)
		}
		for key, value := range attributes {
			if value != "" {
				page.Set("generatetablefetch."+key, value)
			}
		}
		page.Set("fragment.identifier", id)
		page.Set("fragment.index", strconv.FormatInt(i, 10))
		page.Set("fragment.count", strconv.FormatInt(pages, 10))
		s.Transfer(page, success)
		if err := s.Publish(); err != nil {
			return err
		}
	}
	if rows > 0 {
		t.save(state)
	}
	if f != nil {
		s.Remove(f)
	}
	return nil
}
