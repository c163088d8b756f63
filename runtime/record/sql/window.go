package sql

import (
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

// windows are the calls with OVER in one SELECT.
type windows struct {
	named []*syntax.NamedWindow
	calls []*window
}

// A window fills one slot of every row. Its keys have slots too.
type window struct {
	*run
	slot             int
	keySlots         []int
	keys             []evaluator
	partition, order []sortKey
	// from and to are the frame's ends, in rows from the current one. With
	// byPeers, the current row stands for all that tie with it.
	from, to int
	byPeers  bool
	// start returns what computes the value for each place of a partition in turn.
	start func(rows []row) func(place) value
}

// A place is a row's position in its partition, with that of its peers and its frame.
type place struct{ at, firstPeer, rank, from, to int }

const unbounded = 1 << 40

func (s *scope) windowed(n *syntax.Node) expr {
	all := s.windows
	if all == nil {
		panic(failure("%s has OVER, which belongs in SELECT or ORDER BY and not inside another", n.Text))
	}
	s.windows = nil
	defer func() { s.windows = all }()
	spec := n.Over
	if name := string(spec.Name); name != "" {
		i := slices.IndexFunc(all.named, func(w *syntax.NamedWindow) bool { return strings.EqualFold(string(w.Name), name) })
		if i < 0 {
			panic(failure("there is no window %q", name))
		}
		spec = all.named[i].Window
	}
	w := &window{run: s.run, slot: s.newSlot()}
	key := func(o *syntax.Ordering) sortKey {
		w.keys, w.keySlots = append(w.keys, sortable(s.bind(o.Value.Tree()).eval)), append(w.keySlots, s.newSlot())
		return newSortKey(w.keySlots[len(w.keySlots)-1], o)
	}
	for _, e := range spec.Partition {
		w.partition = append(w.partition, key(&syntax.Ordering{Value: e}))
	}
	for _, o := range spec.Order {
		w.order = append(w.order, key(o))
	}
	w.frame(spec)
	all.calls = append(all.calls, w)
	if slices.Contains(aggregateNames, n.Text) {
		return expr{eval: at(w.slot), typ: w.aggregate(s.newAggregate(n))}
	}
	return expr{eval: at(w.slot), typ: w.function(s.call(n))}
}

func (w *window) frame(spec *syntax.Window) {
	ends := []int{-unbounded, 0}
	for i, bound := range spec.Bounds {
		switch {
		case bound.Side == "":
			ends[i] = 0
		case bound.Rows == nil:
			ends[i] = unbounded
		case spec.Unit == "RANGE":
			panic(unsupported("RANGE with a distance"))
		default:
			ends[i] = min(*bound.Rows, unbounded)
		}
		if bound.Side == "PRECEDING" {
			ends[i] = -ends[i]
		}
	}
	w.from, w.to, w.byPeers = ends[0], ends[1], spec.Unit != "ROWS"
}

// aggregate goes on from the last row's total for as long as the frame only grows.
func (w *window) aggregate(a *aggregate) *record.Type {
	w.start = func(rows []row) func(place) value {
		var t total
		from, to := 0, 0
		return func(p place) value {
			if p.from != from {
				t, from, to = total{}, p.from, p.from
			}
			for ; to < p.to; to++ {
				w.tick()
				a.add(&t, rows[to])
			}
			return a.finish(&t)
		}
	}
	return a.typ
}

func (w *window) function(c call) *record.Type {
	use := func(compute func(rows []row, p place) value) {
		w.start = func(rows []row) func(place) value { return func(p place) value { return compute(rows, p) } }
	}
	number := func(arguments int, compute func(rows []row, p place) int) *record.Type {
		c.takes(arguments, arguments)
		use(func(rows []row, p place) value { return record.LongValue(int64(compute(rows, p) + 1)) })
		return record.Of(record.Long)
	}
	inFrame := func(arguments int, position func(row, place) int) *record.Type {
		c.takes(arguments, arguments)
		use(func(rows []row, p place) value {
			if i := position(rows[p.at], p); p.from <= i && i < p.to {
				return c.args[0].eval(rows[i])
			}
			return null
		})
		return c.args[0].typ
	}
	switch c.Text {
	case "ROW_NUMBER":
		return number(0, func(_ []row, p place) int { return p.at })
	case "RANK":
		return number(0, func(_ []row, p place) int { return p.firstPeer })
	case "DENSE_RANK":
		return number(0, func(_ []row, p place) int { return p.rank })
	case "NTILE":
		return number(1, func(rows []row, p place) int { return integer(c.args[0].eval(rows[p.at])) * p.at / len(rows) })
	case "FIRST_VALUE":
		return inFrame(1, func(_ row, p place) int { return p.from })
	case "LAST_VALUE":
		return inFrame(1, func(_ row, p place) int { return p.to - 1 })
	case "NTH_VALUE":
		return inFrame(2, func(row row, p place) int { return p.from + integer(c.args[1].eval(row)) - 1 })
	case "LEAD", "LAG":
		c.takes(1, 3)
		args := append(c.args, []expr{literal(record.IntValue(1)), literal(null)}[len(c.args)-1:]...)
		results := []expr{args[0], args[2]}
		typ := unify(results)
		use(func(rows []row, p place) value {
			distance := integer(args[1].eval(rows[p.at]))
			if c.Text == "LAG" {
				distance = -distance
			}
			if i := p.at + distance; 0 <= i && i < len(rows) {
				return results[0].eval(rows[i])
			}
			return results[1].eval(rows[p.at])
		})
		return typ
	}
	panic(unsupported("the window function %s", c.Text))
}

func (s *scope) applyWindows(rel relation, width int) relation {
	if s.windows.calls == nil {
		return rel
	}
	return rel.then(func(next sink) sink {
		var rows []row
		widened := make(row, width)
		return sink{
			add: func(row row) bool {
				copy(widened, row)
				rows = append(rows, s.keep(widened))
				return true
			},
			end: func() {
				for _, w := range s.windows.calls {
					rows = w.fill(rows)
				}
				drain(rows, next)
			},
		}
	})
}

// fill returns the rows in the window's order, with its slot filled in.
func (w *window) fill(rows []row) []row {
	for _, row := range rows {
		for i, key := range w.keys {
			row[w.keySlots[i]] = key(row)
		}
	}
	rows = sortRows(rows, slices.Concat(w.partition, w.order))
	for rest := rows; len(rest) > 0; {
		partition := rest[:ties(rest, w.partition)]
		rest = rest[len(partition):]
		compute := w.start(partition)
		for p := (place{}); p.at < len(partition); p.rank++ {
			p.firstPeer = p.at
			for end := p.at + ties(partition[p.at:], w.order); p.at < end; p.at++ {
				from, to := p.at, p.at+1
				if w.byPeers {
					from, to = p.firstPeer, end
				}
				p.from, p.to = max(from+w.from, 0), min(to+w.to, len(partition))
				partition[p.at][w.slot] = compute(p)
			}
		}
	}
	return rows
}

// ties counts the first rows that agree in some keys.
func ties(rows []row, keys []sortKey) int {
	n := 1
	for n < len(rows) && compareRows(keys, rows[0], rows[n]) == 0 {
		n++
	}
	return n
}
