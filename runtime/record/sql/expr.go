package sql

import (
	"slices"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

type evaluator = func(row) value

// An expr is a bound expression. Its type is nil if only the data shows it.
type expr struct {
	eval evaluator
	typ  *record.Type
	// A constant ignores the row, and a required one is never null.
	constant, required bool
}

func (e expr) kind() record.Kind {
	if e.typ == nil {
		return record.Null
	}
	return e.typ.Kind
}

func literal(v value) expr {
	e := expr{eval: func(row) value { return v }, constant: true}
	if !v.IsNull() {
		e.typ = record.TypeOf(v)
	}
	return e
}

// folded evaluates a constant once. One that fails is left to fail if it is reached.
func (e expr) folded() expr {
	if e.constant {
		e.constant = catch(func() {
			v := e.eval(nil)
			e.eval = func(row) value { return v }
		}) == nil
	}
	return e
}

// mapped applies f to the expression's values that are not null.
func (e expr) mapped(typ *record.Type, f func(value) value) expr {
	return expr{typ: typ, constant: e.constant, eval: func(row row) value {
		if v := e.eval(row); !v.IsNull() {
			return f(v)
		}
		return null
	}}.folded()
}

func (s *scope) bind(n *syntax.Node) expr {
	if g := s.grouping; g != nil && !g.within && g.keys != nil && slices.Contains(g.signatures, s.signature(n)) {
		g.within = true
		defer func() { g.within = false }()
	}
	switch {
	case n.Kind == syntax.Number:
		return literal(numberLiteral(n.Text))
	case n.Kind == syntax.String:
		return literal(record.StringValue(n.Text))
	case n.Kind != syntax.Call:
		return s.name(n)
	case n.Query != nil:
		return s.subquery(n)
	case n.Over != nil:
		return s.windowed(n)
	case isAggregate(n):
		return s.aggregated(n)
	case n.Text == "+" || n.Text == "-":
		n = withoutInterval(n)
	}
	f, known := functions()[n.Text]
	switch {
	case !known:
		panic(unsupported("the function %s", n.Text))
	case n.Distinct || n.Filter != nil:
		panic(failure("%s is not an aggregate, so it takes neither DISTINCT nor FILTER", n.Text))
	}
	c := s.call(n)
	c.takes(f.fewest, f.most)
	e := f.bind(c)
	e.constant = e.constant || len(c.args) > 0 && !slices.ContainsFunc(c.args, func(arg expr) bool { return !arg.constant })
	return e.folded()
}

func (s *scope) condition(n *syntax.Node) expr { return truth(s.bind(n)) }

// A function binds its calls, which have between fewest and most arguments.
type function struct {
	fewest, most int
	bind         func(call) expr
}

const many = syntax.MaxLength

// functions holds the operators too.
var functions = sync.OnceValue(func() map[string]function {
	all := map[string]function{}
	for _, add := range []func(map[string]function){addLogic, addComparisons, addNumbers, addText, addTime, addNested, addRecordPaths} {
		add(all)
	}
	return all
})

// A call is a function's node, with its arguments bound.
type call struct {
	*syntax.Node
	run  *run
	args []expr
}

func (s *scope) call(n *syntax.Node) call {
	c := call{Node: n, run: s.run}
	for _, arg := range n.Args {
		c.args = append(c.args, s.bind(arg))
	}
	return c
}

func (c call) takes(fewest, most int) {
	if len(c.args) < fewest || len(c.args) > most {
		panic(failure("%s cannot take %d arguments", c.Text, len(c.args)))
	}
}

func (c call) constant(i int) value {
	if !c.args[i].constant {
		panic(unsupported("%s with an argument %d that varies", c.Text, i+1))
	}
	return c.args[i].eval(nil)
}

// strict returns an expression that is null if any argument is, and otherwise f of them.
func (c call) strict(typ *record.Type, f func(row) value) expr {
	values := make(row, len(c.args))
	return expr{typ: typ, eval: func(row row) value {
		for i := range values {
			if values[i] = c.args[i].eval(row); values[i].IsNull() {
				return null
			}
		}
		return f(values)
	}}
}

// strictly returns a function that is [call.strict].
func strictly(fewest, most int, kind record.Kind, f func(row) value) function {
	return function{fewest, most, func(c call) expr { return c.strict(record.Of(kind), f) }}
}

// latest remembers f's result for the last text, which is usually a literal.
func latest[T any](f func(string) (T, error)) func(string) T {
	var last string
	var result *T
	return func(text string) T {
		if result == nil || text != last {
			parsed, err := f(text)
			must(err)
			last, result = strings.Clone(text), &parsed
		}
		return *result
	}
}
