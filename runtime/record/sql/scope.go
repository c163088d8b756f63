package sql

import (
	"fmt"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/record/sql/syntax"
	"millrace.dev/millrace/runtime/suggest"
)

// A scope is what the names in one SELECT can refer to.
type scope struct {
	*run
	// named holds the queries of WITH, by lower-case name.
	named map[string]relation
	// outer is set inside a subquery.
	outer *correlation

	columns []column
	vague   bool
	// aliases are the result's own names, which ORDER BY may use.
	aliases map[string]*syntax.Node

	// Aggregates and windows put their results in slots after the input's
	// columns. Each is nil in the clauses where it is not allowed.
	slots    int
	grouping *grouping
	windows  *windows
}

// A correlation links a subquery to the row that it is being run for.
type correlation struct {
	scope *scope
	row   row
	// uses are the outer values that the subquery reads.
	uses []evaluator
}

// over returns a scope for expressions on the rows of rel.
func (s *scope) over(rel relation) *scope {
	return &scope{run: s.run, named: s.named, outer: s.outer, columns: rel.columns, vague: rel.vague}
}

// plain returns the scope in which an aggregate's arguments are bound.
func (s *scope) plain() *scope { return s.over(relation{columns: s.columns, vague: s.vague}) }

func (s *scope) newSlot() int {
	s.slots++
	return len(s.columns) + s.slots - 1
}

// find returns the position of a column, or -1. Letter case decides only
// between names that differ in nothing else.
func (s *scope) find(table, name string) int {
	var exact, loose []int
	for i, c := range s.columns {
		if table == "" && c.hidden || table != "" && !strings.EqualFold(c.table, table) {
			continue
		}
		if c.name == name {
			exact = append(exact, i)
		} else if strings.EqualFold(c.name, name) {
			loose = append(loose, i)
		}
	}
	if exact == nil {
		exact = loose
	}
	if len(exact) > 1 {
		panic(failure("more than one column is called %q; put its table's name before it", name))
	}
	return append(exact, -1)[0]
}

// locate returns the position of the column that n is, or -1.
func (s *scope) locate(n *syntax.Node) int {
	switch {
	case n.Kind == syntax.Column:
		return s.find("", n.Text)
	case n.Kind == syntax.Field && n.Args[0].Kind == syntax.Column:
		return s.find(n.Args[0].Text, n.Text)
	}
	return -1
}

// lookUp binds n if it is a column of this SELECT or of one around it.
func (s *scope) lookUp(n *syntax.Node) (expr, bool) {
	if i := s.locate(n); i >= 0 {
		return s.column(i), true
	}
	if s.outer == nil {
		return expr{}, false
	}
	link := s.outer
	e, ok := link.scope.lookUp(n)
	if ok {
		read := e.eval
		link.uses, e.eval = append(link.uses, read), func(row) value { return read(link.row) }
	}
	return e, ok
}

func (s *scope) column(i int) expr {
	c := s.columns[i]
	if g := s.grouping; g != nil {
		if !g.within && !slices.Contains(g.signatures, fmt.Sprint("#", i)) {
			panic(failure("column %q is neither in GROUP BY nor inside an aggregate", c.name))
		}
		g.kept = append(g.kept, i)
	}
	return expr{eval: at(i), typ: c.typ, required: c.required}
}

func at(i int) evaluator { return func(row row) value { return row[i] } }

// name binds a column, or a field of one.
func (s *scope) name(n *syntax.Node) expr {
	if aliased := s.aliases[strings.ToLower(n.Text)]; aliased != nil && n.Kind == syntax.Column {
		aliases := s.aliases
		s.aliases = nil
		defer func() { s.aliases = aliases }()
		return s.bind(aliased)
	}
	if e, ok := s.lookUp(n); ok {
		return e
	}
	for around := s; ; around = around.outer.scope {
		if around.vague {
			return expr{eval: literal(null).eval}
		}
		if around.outer == nil {
			break
		}
	}
	if n.Kind == syntax.Field {
		parent := n.Args[0]
		isTable := func(c column) bool { return strings.EqualFold(c.table, parent.Text) }
		if parent.Kind != syntax.Column || s.locate(parent) >= 0 || !slices.ContainsFunc(s.columns, isTable) {
			return member(s.bind(parent), n.Text)
		}
	}
	var names []string
	for _, c := range s.columns {
		names = append(names, c.name)
	}
	hint := suggest.Hint(n.Text, names)
	if hint == "" {
		hint = fmt.Sprintf("; the columns are %.400s", strings.Join(names, ", "))
	}
	panic(failure("there is no column %q%s", n.Text, hint))
}

// signature is the same for two expressions that differ only in their spelling.
func (s *scope) signature(n *syntax.Node) string {
	if i := s.locate(n); i >= 0 {
		return fmt.Sprint("#", i)
	}
	text := fmt.Sprintf("%d %q %s %p %p(", n.Kind, n.Text, n.Option, n.Query, n.Over)
	for _, arg := range n.Args {
		text += s.signature(arg) + ","
	}
	return text + ")"
}
