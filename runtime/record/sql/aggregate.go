package sql

import (
	"math"
	"slices"
	"unsafe"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

// A total is the state of one aggregate for one group.
type total struct {
	count int64
	value value
	// mean and spread are those of Welford's method.
	mean, spread float64
	// lost is what rounding has taken from a sum of doubles.
	lost float64
	text []byte
	seen *rowSet
}

// add uses Neumaier's method for doubles, so that a million prices still add up to the cent.
func (t *total) add(v value) {
	switch {
	case t.count == 1:
		t.value = arithmetic('+', record.IntValue(0), v)
	case isBinary(v.Kind()):
		x, y := t.value.Float64(), v.Float64()
		if math.Abs(x) < math.Abs(y) {
			x, y = y, x
		}
		t.value, t.lost = record.DoubleValue(x+y), t.lost+(x-(x+y)+y)
	default:
		t.value = arithmetic('+', t.value, v)
	}
}

func (t *total) sum() value {
	if t.lost == 0 || !t.value.IsFinite() {
		return t.value
	}
	return record.DoubleValue(t.value.Float64() + t.lost)
}

// An aggregate folds the values of an argument that are not null.
type aggregate struct {
	*run
	argument, filter evaluator
	distinct         bool
	typ              *record.Type
	fold             func(t *total, v value)
	finish           func(t *total) value
}

func (a *aggregate) add(t *total, row row) {
	if a.filter != nil && !a.filter(row).Bool() {
		return
	}
	v := a.argument(row)
	if v.IsNull() {
		return
	}
	if a.distinct {
		if t.seen == nil {
			t.seen = &rowSet{run: a.run}
		}
		if _, added := t.seen.add(v); !added {
			return
		}
	}
	t.count++
	a.fold(t, v)
}

var aggregateNames = []string{
	"COUNT", "APPROX_COUNT_DISTINCT", "SUM", "AVG", "MIN", "MAX", "ANY_VALUE", "EVERY", "SOME", "LISTAGG",
	"STDDEV", "STDDEV_POP", "STDDEV_SAMP", "VARIANCE", "VAR_POP", "VAR_SAMP",
}

func isAggregate(n *syntax.Node) bool {
	return n.Kind == syntax.Call && n.Over == nil && slices.Contains(aggregateNames, n.Text)
}

func (s *scope) newAggregate(n *syntax.Node) *aggregate {
	c := s.call(n)
	switch {
	case n.Text == "COUNT" && len(c.args) != 1:
		c.args = []expr{c.strict(nil, func(v row) value { return record.ArrayValue(v) })}
	case n.Text == "LISTAGG":
		c.takes(1, 2)
	default:
		c.takes(1, 1)
	}
	argument := c.args[0]
	a := &aggregate{run: s.run, distinct: n.Distinct, typ: argument.typ, finish: func(t *total) value { return t.value }}
	if n.Filter != nil {
		a.filter = s.condition(n.Filter).eval
	}
	switch n.Text {
	case "COUNT", "APPROX_COUNT_DISTINCT":
		a.typ, a.distinct = record.Of(record.Long), a.distinct || n.Text != "COUNT"
		a.fold, a.finish = func(*total, value) {}, func(t *total) value { return record.LongValue(t.count) }
	case "SUM", "AVG":
		argument = numeric(argument)
		a.typ = arithmeticType('+', argument.typ, argument.typ)
		a.fold, a.finish = (*total).add, (*total).sum
		if n.Text == "AVG" {
			a.typ = arithmeticType('/', argument.typ, argument.typ)
			a.finish = ifAny(0, func(t *total) value { return arithmetic('/', t.sum(), record.LongValue(t.count)) })
		}
	case "MIN", "EVERY":
		a.fold = keepIf(func(v, kept value) bool { return collate(v, kept) < 0 })
	case "MAX", "SOME", "ANY_VALUE":
		a.fold = keepIf(func(v, kept value) bool { return collate(v, kept) > 0 })
	case "LISTAGG":
		a.list(c)
	default:
		argument = numeric(argument)
		a.variance(n.Text)
	}
	a.argument = argument.eval
	return a
}

// ifAny gives null for a group with no more than the given number of values.
func ifAny(fewest int64, finish func(*total) value) func(*total) value {
	return func(t *total) value {
		if t.count <= fewest {
			return null
		}
		return finish(t)
	}
}

func keepIf(better func(v, kept value) bool) func(*total, value) {
	return func(t *total, v value) {
		if t.count == 1 || better(v, t.value) {
			t.value = v.Clone()
		}
	}
}

func (a *aggregate) list(c call) {
	separator := ","
	if len(c.args) > 1 {
		separator = c.constant(1).Text()
	}
	a.typ = record.Of(record.String)
	a.fold = func(t *total, v value) {
		before := len(t.text)
		if t.count > 1 {
			t.text = append(t.text, separator...)
		}
		t.text = append(t.text, textOf(v)...)
		a.hold(len(t.text) - before)
	}
	a.finish = ifAny(0, func(t *total) value { return record.StringValue(record.View(t.text)) })
}

func (a *aggregate) variance(name string) {
	var spent int64 = 1
	if name == "VAR_POP" || name == "STDDEV_POP" {
		spent = 0
	}
	a.typ = record.Of(record.Double)
	a.fold = func(t *total, v value) {
		x := v.Float64()
		delta := x - t.mean
		t.mean += delta / float64(t.count)
		t.spread += delta * (x - t.mean)
	}
	a.finish = ifAny(spent, func(t *total) value {
		variance := t.spread / float64(t.count-spent)
		if name[0] == 'S' {
			return record.DoubleValue(math.Sqrt(variance))
		}
		return record.DoubleValue(variance)
	})
}

// A grouping turns each group into one row: the input columns that later clauses
// read, from its first row, and each aggregate in its slot.
type grouping struct {
	*run
	keys       []evaluator
	signatures []string
	// within is set while an expression that is one of the keys is being bound.
	within     bool
	kept       []int
	aggregates []*aggregate
	slots      []int
}

func isGrouped(sel *syntax.Select, order []*syntax.Ordering) bool {
	var holdsAggregate func(*syntax.Node) bool
	inOrdering := func(o *syntax.Ordering) bool { return holdsAggregate(o.Value.Tree()) }
	holdsAggregate = func(n *syntax.Node) bool {
		return isAggregate(n) || slices.ContainsFunc(n.Args, holdsAggregate) || n.Over != nil && slices.ContainsFunc(n.Over.Order, inOrdering)
	}
	return sel.Group != nil || sel.Having != nil || slices.ContainsFunc(order, inOrdering) ||
		slices.ContainsFunc(sel.Items, func(item *syntax.Item) bool { return !item.Star && holdsAggregate(item.Value.Tree()) })
}

func (s *scope) newGrouping(keys []*syntax.Expression) *grouping {
	g := &grouping{run: s.run}
	for _, key := range keys {
		g.keys, g.signatures = append(g.keys, s.bind(key.Tree()).eval), append(g.signatures, s.signature(key.Tree()))
	}
	return g
}

func (s *scope) aggregated(n *syntax.Node) expr {
	g := s.grouping
	if g == nil {
		panic(failure("%s is an aggregate, which belongs in SELECT, HAVING or ORDER BY and not inside another", n.Text))
	}
	a, slot := s.plain().newAggregate(n), s.newSlot()
	g.aggregates, g.slots = append(g.aggregates, a), append(g.slots, slot)
	return expr{eval: at(slot), typ: a.typ, required: n.Text == "COUNT"}
}

func (g *grouping) apply(rel relation, width int) relation {
	type group struct {
		kept   row
		totals []total
	}
	return rel.then(func(next sink) sink {
		numbers, key, kept := rowSet{run: g.run}, make(row, len(g.keys)), make(row, len(g.kept))
		var groups []group
		start := func() {
			g.hold(len(g.aggregates)*int(unsafe.Sizeof(total{})) + entrySize)
			groups = append(groups, group{g.keep(kept), make([]total, len(g.aggregates))})
		}
		add := func(row row) bool {
			number, added := numbers.add(evaluate(key, g.keys, row)...)
			if added {
				for i, column := range g.kept {
					kept[i] = row[column]
				}
				start()
			}
			for i, a := range g.aggregates {
				a.add(&groups[number].totals[i], row)
			}
			return true
		}
		return sink{add, func() {
			if groups == nil && g.keys == nil {
				start()
			}
			result := make(row, width)
			for _, group := range groups {
				for i, column := range g.kept {
					result[column] = group.kept[i]
				}
				for i, a := range g.aggregates {
					result[g.slots[i]] = a.finish(&group.totals[i])
				}
				if !next.add(result) {
					break
				}
			}
			next.end()
		}}
	})
}
