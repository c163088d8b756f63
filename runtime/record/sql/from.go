package sql

import (
	"cmp"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/record/sql/syntax"
)

func (s *scope) from(sel *syntax.Select) relation {
	if sel.From == nil {
		return relation{open: direct}
	}
	rel := s.source(sel.From)
	for _, j := range sel.Joins {
		rel = s.join(rel, j, sel.Where.Tree())
	}
	return rel
}

func (s *scope) source(t *syntax.Table) relation {
	name := string(cmp.Or(t.Alias, t.Name))
	if t.Query != nil {
		return renamed(s.query(t.Query), name, t.Columns)
	}
	if rel, ok := s.named[strings.ToLower(string(t.Name))]; ok {
		return renamed(rel, name, t.Columns)
	}
	var names []string
	for _, known := range s.tables {
		if names = append(names, known.Name); strings.EqualFold(known.Name, string(t.Name)) {
			return renamed(known.relation(), name, t.Columns)
		}
	}
	panic(failure("there is no table %q; select from %s", t.Name, strings.Join(names, " or ")))
}

func renamed(rel relation, table string, names []syntax.Name) relation {
	if names != nil && len(names) != len(rel.columns) && !rel.vague {
		panic(failure("%d names are given for %d columns", len(names), len(rel.columns)))
	}
	rel.columns = slices.Clone(rel.columns)
	for i := range rel.columns {
		if rel.columns[i].table = table; i < len(names) {
			rel.columns[i].name = string(names[i])
		}
	}
	return rel
}

// A join streams its left side past its right, which it holds by key.
type join struct {
	*run
	right               relation
	leftWidth           int
	keepLeft, keepRight bool
	// The keys and the conditions are evaluated on the joined row.
	leftKeys, rightKeys, conditions []evaluator
}

// join also takes keys from the equalities of where, for a join written with a comma.
func (s *scope) join(left relation, clause *syntax.Join, where *syntax.Node) relation {
	j := &join{
		run: s.run, right: s.source(clause.Table), leftWidth: len(left.columns),
		keepLeft: clause.Side == "LEFT" || clause.Side == "FULL", keepRight: clause.Side == "RIGHT" || clause.Side == "FULL",
	}
	rel := left.then(j.open)
	rel.columns, rel.vague = slices.Concat(left.columns, j.right.columns), left.vague || j.right.vague
	for i, c := range rel.columns {
		rel.columns[i].required = c.required && (i < j.leftWidth && !j.keepRight || i >= j.leftWidth && !j.keepLeft)
	}
	s = s.over(rel)
	switch {
	case clause.On != nil:
		j.conditions = append(j.conditions, s.condition(clause.On.Tree()).eval)
		j.findKeys(s, clause.On.Tree())
	case rel.vague:
	case clause.Natural || clause.Using != nil:
		return j.using(s, rel, clause)
	case where != nil && clause.Side == "":
		j.findKeys(s, where)
	}
	return rel
}

func (j *join) findKeys(s *scope, n *syntax.Node) {
	switch {
	case n.Kind != syntax.Call:
	case n.Text == "AND":
		for _, part := range n.Args {
			j.findKeys(s, part)
		}
	case n.Text == "=":
		a, b := n.Args[0], n.Args[1]
		if j.sides(s, a) == rightSide {
			a, b = b, a
		}
		if j.sides(s, a) == leftSide && j.sides(s, b) == rightSide {
			j.addKey(s.bind(a), s.bind(b))
		}
	}
}

func (j *join) addKey(left, right expr) {
	leftKey, rightKey := hashable(left, right)
	j.leftKeys, j.rightKeys = append(j.leftKeys, leftKey), append(j.rightKeys, rightKey)
}

const leftSide, rightSide = 1, 2

// sides tells whose columns an expression reads. Anything else counts as both.
func (j *join) sides(s *scope, n *syntax.Node) (sides int) {
	switch i := s.locate(n); {
	case i >= j.leftWidth:
		return rightSide
	case i >= 0:
		return leftSide
	case n.Kind == syntax.Column || n.Query != nil:
		return leftSide | rightSide
	}
	for _, arg := range n.Args {
		sides |= j.sides(s, arg)
	}
	return sides
}

// using joins on columns of the same name, and puts one of each pair first.
func (j *join) using(s *scope, rel relation, clause *syntax.Join) relation {
	left, right := s.over(relation{columns: rel.columns[:j.leftWidth]}), s.over(j.right)
	names := clause.Using
	for _, c := range left.columns {
		if clause.Natural && !c.hidden && right.find("", c.name) >= 0 {
			names = append(names, syntax.Name(c.name))
		}
	}
	var columns []column
	var values []evaluator
	for _, name := range names {
		a, b := left.find("", string(name)), right.find("", string(name))
		if a < 0 || b < 0 {
			panic(failure("column %q of USING is not on both sides of the join", name))
		}
		pair := []expr{s.column(a), s.column(j.leftWidth + b)}
		j.addKey(pair[0], pair[1])
		shared := coalesce(call{args: pair})
		columns, values = append(columns, column{name: string(name), typ: shared.typ}), append(values, shared.eval)
		rel.columns[a].hidden, rel.columns[j.leftWidth+b].hidden = true, true
	}
	for i := range rel.columns {
		values = append(values, at(i))
	}
	rel.columns = append(columns, rel.columns...)
	return project(rel, values)
}

func (j *join) open(next sink) sink {
	type candidate struct {
		row     row
		matched bool
	}
	joined, key := make(row, j.leftWidth+len(j.right.columns)), make(row, len(j.leftKeys))
	left, right := joined[:j.leftWidth], joined[j.leftWidth:]
	keys := rowSet{run: j.run}
	var all []*candidate
	var byKey [][]*candidate
	j.each(j.right, func(row row) bool {
		copy(right, row)
		all = append(all, &candidate{row: j.keep(row)})
		j.hold(entrySize)
		i, added := keys.add(evaluate(key, j.rightKeys, joined)...)
		if added {
			byKey = append(byKey, nil)
		}
		byKey[i] = append(byKey[i], all[len(all)-1])
		return true
	})

	wanted := true
	emit := func() { wanted = wanted && next.add(joined) }
	add := func(row row) bool {
		copy(left, row)
		matched := false
		if i := keys.find(evaluate(key, j.leftKeys, joined)...); i >= 0 && !slices.ContainsFunc(key, value.IsNull) {
			for _, c := range byKey[i] {
				j.tick()
				copy(right, c.row)
				if !slices.ContainsFunc(j.conditions, func(holds evaluator) bool { return !holds(joined).Bool() }) {
					matched, c.matched = true, true
					emit()
				}
			}
		}
		if !matched && j.keepLeft {
			clear(right)
			emit()
		}
		return wanted
	}
	return sink{add, func() {
		clear(left)
		for _, c := range all {
			if j.keepRight && !c.matched {
				copy(right, c.row)
				emit()
			}
		}
		next.end()
	}}
}
