package sql

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

func (s *scope) query(q *syntax.Query) relation {
	s = s.over(relation{})
	for _, named := range q.With {
		rel := renamed(s.query(named.Query), "", named.Columns)
		known := map[string]relation{}
		maps.Copy(known, s.named)
		known[strings.ToLower(string(named.Name))] = rel
		s.named = known
	}
	limit := math.MaxInt
	if n := cmp.Or(q.Limit, q.Fetch); n != nil {
		limit = min(*n, math.MaxInt-q.Offset) + q.Offset
	}
	var rel relation
	if sel := q.First.Select; sel != nil && q.Rest == nil {
		rel = s.selectFrom(s.from(sel), sel, q.Order, limit)
	} else {
		rel = s.selectFrom(s.combine(q), &syntax.Select{Items: []*syntax.Item{{Star: true}}}, q.Order, limit)
	}
	if limit == math.MaxInt && q.Offset == 0 {
		return rel
	}
	return rel.then(func(next sink) sink {
		seen := 0
		return sink{end: next.end, add: func(row row) bool {
			seen++
			return seen <= limit && (seen <= q.Offset || next.add(row)) && seen < limit
		}}
	})
}

// selectFrom binds the clauses after FROM. Only the first limit rows are wanted.
func (s *scope) selectFrom(rel relation, sel *syntax.Select, order []*syntax.Ordering, limit int) relation {
	s = s.over(rel)
	if sel.Where != nil {
		rel = rel.where(s.condition(sel.Where.Tree()).eval)
	}
	if isGrouped(sel, order) {
		s.grouping = s.newGrouping(sel.Group)
	}
	var having evaluator
	if sel.Having != nil {
		having = s.condition(sel.Having.Tree()).eval
	}
	s.windows = &windows{named: sel.Windows}
	columns, values, aliases := s.items(sel.Items)

	// The keys of ORDER BY ride along as further values.
	s.aliases = aliases
	var keys []sortKey
	for _, o := range order {
		n := o.Value.Tree()
		key := s.bind(n).eval
		if position, _ := strconv.Atoi(n.Text); n.Kind == syntax.Number && !s.vague {
			if position < 1 || position > len(columns) {
				panic(failure("ORDER BY %s names no column of the result", n.Text))
			}
			key = values[position-1]
		}
		keys, values = append(keys, newSortKey(len(values), o)), append(values, sortable(key))
	}

	width := len(s.columns) + s.slots
	if s.grouping != nil {
		rel = s.grouping.apply(rel, width)
	}
	if having != nil {
		rel = rel.where(having)
	}
	rel = s.applyWindows(rel, width)
	if whole := len(sel.Items) == 1 && sel.Items[0].Star && len(columns) == width && len(values) == width; !whole {
		rel = project(rel, values)
	}
	rel.columns = columns
	rel.vague = s.vague && slices.ContainsFunc(sel.Items, func(item *syntax.Item) bool { return item.Star })
	if sel.Distinct {
		rel = s.distinct(rel, len(columns))
	}
	if keys != nil {
		rel = s.sorted(rel, keys, limit)
	}
	if len(values) > len(columns) {
		rel = rel.then(func(next sink) sink {
			return sink{end: next.end, add: func(row row) bool { return next.add(row[:len(columns)]) }}
		})
	}
	return rel
}

func (s *scope) items(items []*syntax.Item) (columns []column, values []evaluator, aliases map[string]*syntax.Node) {
	add := func(name string, e expr) {
		columns, values = append(columns, column{name: name, typ: e.typ, required: e.required}), append(values, e.eval)
	}
	aliases = map[string]*syntax.Node{}
	for _, item := range items {
		if item.Star {
			before := len(columns)
			for i, c := range s.columns {
				if item.Table == "" && !c.hidden || item.Table != "" && strings.EqualFold(c.table, string(item.Table)) {
					add(c.name, s.column(i))
				}
			}
			if item.Table != "" && len(columns) == before && !s.vague && len(s.columns) > 0 {
				panic(failure("FROM has no table called %q", item.Table))
			}
			continue
		}
		n, name := item.Value.Tree(), string(item.Alias)
		if name == "" && (n.Kind == syntax.Column || n.Kind == syntax.Field) {
			name = n.Text
		}
		name = cmp.Or(name, fmt.Sprint("EXPR$", len(columns)))
		e := s.bind(n)
		if e.typ == nil && e.constant {
			e.typ = record.TypeOf(e.eval(nil))
		}
		add(name, e)
		aliases[strings.ToLower(name)] = n
	}
	return columns, values, aliases
}

func project(rel relation, values []evaluator) relation {
	return rel.then(func(next sink) sink {
		result := make(row, len(values))
		return sink{end: next.end, add: func(row row) bool { return next.add(evaluate(result, values, row)) }}
	})
}

// evaluate fills result with each evaluator's value for a row.
func evaluate(result row, values []evaluator, row row) row {
	for i, eval := range values {
		result[i] = eval(row)
	}
	return result
}
