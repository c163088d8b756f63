package sql

import (
	"slices"

	"millrace.dev/millrace/runtime/record/sql/syntax"
)

// combine binds the terms of a query. INTERSECT binds tighter than UNION and EXCEPT.
func (s *scope) combine(q *syntax.Query) relation {
	terms, operators := []relation{s.term(q.First)}, []*syntax.Combined{}
	for _, next := range q.Rest {
		if last := &terms[len(terms)-1]; next.Operator == "INTERSECT" {
			*last = s.setOperation(*last, next, s.term(next.Term))
		} else {
			terms, operators = append(terms, s.term(next.Term)), append(operators, next)
		}
	}
	rel := terms[0]
	for i, operator := range operators {
		rel = s.setOperation(rel, operator, terms[i+1])
	}
	return rel
}

func (s *scope) term(t *syntax.Term) relation {
	if t.Query != nil {
		return s.query(t.Query)
	}
	return s.query(&syntax.Query{First: t})
}

func (r *run) setOperation(left relation, op *syntax.Combined, right relation) relation {
	if left.vague || right.vague {
		return left
	}
	if len(left.columns) != len(right.columns) {
		panic(failure("%s has %d columns on its left and %d on its right", op.Operator, len(left.columns), len(right.columns)))
	}
	columns := slices.Clone(left.columns)
	var fromLeft, fromRight []evaluator
	for i, c := range right.columns {
		both := []expr{{eval: at(i), typ: columns[i].typ}, {eval: at(i), typ: c.typ}}
		columns[i].typ, columns[i].required = unify(both), columns[i].required && c.required
		fromLeft, fromRight = append(fromLeft, both[0].eval), append(fromRight, both[1].eval)
	}
	left, right = project(left, fromLeft), project(right, fromRight)
	left.columns = columns

	switch {
	case op.Operator == "UNION" && op.All:
		return r.concatenate(left, right)
	case op.Operator == "UNION":
		return r.distinct(r.concatenate(left, right), len(columns))
	case !op.All:
		left = r.distinct(left, len(columns))
	}
	return left.then(func(next sink) sink {
		others, counts := rowSet{run: r}, []int{}
		r.each(right, func(row row) bool {
			i, added := others.add(row...)
			if added {
				counts = append(counts, 0)
			}
			counts[i]++
			return true
		})
		return sink{end: next.end, add: func(row row) bool {
			i := others.find(row...)
			shared := i >= 0 && counts[i] > 0
			if shared {
				counts[i]--
			}
			return shared != (op.Operator == "INTERSECT") || next.add(row)
		}}
	})
}

func (r *run) concatenate(first, second relation) relation {
	return first.then(func(next sink) sink {
		wanted := true
		return sink{
			add: func(row row) bool {
				wanted = next.add(row)
				return wanted
			},
			end: func() {
				if wanted {
					r.each(second, next.add)
				}
				next.end()
			},
		}
	})
}
