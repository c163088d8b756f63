package sql

import (
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

// subquery binds EXISTS, IN or a query that stands for its one value.
func (s *scope) subquery(n *syntax.Node) expr {
	link := &correlation{scope: s}
	rel := (&scope{run: s.run, named: s.named, outer: link}).query(n.Query)
	if n.Text == "EXISTS" {
		return expr{typ: record.Of(record.Boolean), eval: remembered(link, func() value {
			found := false
			s.each(rel, func(row) bool {
				found = true
				return false
			})
			return record.BoolValue(found)
		})}
	}
	if rel.vague {
		return expr{eval: literal(null).eval}
	}
	if len(rel.columns) != 1 {
		panic(failure("a subquery in an expression gives one column, not %d", len(rel.columns)))
	}
	if n.Text == "IN" {
		sought, listed := hashable(s.bind(n.Args[0]), expr{eval: at(0), typ: rel.columns[0].typ})
		members := remembered(link, func() *rowSet {
			set := &rowSet{run: s.run}
			s.each(rel, func(row row) bool {
				set.add(listed(row))
				return true
			})
			return set
		})
		return expr{typ: record.Of(record.Boolean), eval: func(row row) value { return members(row).contains(sought(row)) }}
	}
	return expr{typ: rel.columns[0].typ, eval: remembered(link, func() value {
		var only []value
		s.each(rel, func(row row) bool {
			if only != nil {
				panic(failure("a subquery that stands for a value gave more than one row"))
			}
			only = s.keep(row)
			return true
		})
		return append(only, null)[0]
	})}
}

// contains is IN, which is unknown where a null might have matched.
func (s *rowSet) contains(v value) value {
	switch {
	case !v.IsNull() && s.find(v) >= 0:
		return record.BoolValue(true)
	case len(s.numbers) > 0 && (v.IsNull() || s.find(null) >= 0):
		return null
	}
	return record.BoolValue(false)
}

// remembered runs a subquery once for each combination of the outer values that it reads.
func remembered[T any](link *correlation, compute func() T) func(row) T {
	r := link.scope.run
	seen, key := rowSet{run: r}, make(row, len(link.uses))
	var results []T
	return func(row row) T {
		i, added := seen.add(evaluate(key, link.uses, row)...)
		if added {
			link.row = row
			r.repeating += len(key)
			before := r.held
			results = append(results, compute())
			r.repeating -= len(key)
			if _, single := any(results[i]).(value); single {
				r.held = before + entrySize
			}
		}
		return results[i]
	}
}
