package syntax

import (
	"cmp"
	"slices"
	"strings"
)

// Kind says what a Node is.
type Kind int

// The kinds of node.
const (
	// Call is an operator or a function, named in upper case by Text.
	Call Kind = iota
	// Column is a name. A longer name is a Field of it.
	Column
	// Field is the part of Args[0] that Text names.
	Field
	Number
	String
)

// A Node is an expression in which every operator and special form is a call.
// Shorthands, such as BETWEEN and NOT LIKE, are written out.
type Node struct {
	Kind Kind
	Text string
	Args []*Node
	// Option is a call's keyword argument: a type, a unit of time or a side.
	Option   string
	Distinct bool
	Filter   *Node
	Over     *Window
	Query    *Query
}

// Apply returns a call.
func Apply(name string, args ...*Node) *Node { return &Node{Text: name, Args: args} }

// Tree returns the expression as nodes, and nil for nil.
func (e *Expression) Tree() *Node {
	if e == nil {
		return nil
	}
	return joined("OR", trees(e.Or))
}

func trees[T interface{ Tree() *Node }](parts []T) []*Node {
	nodes := make([]*Node, len(parts))
	for i, part := range parts {
		nodes[i] = part.Tree()
	}
	return nodes
}

func joined(operator string, nodes []*Node) *Node {
	if len(nodes) == 1 {
		return nodes[0]
	}
	return Apply(operator, nodes...)
}

func negated(not bool, n *Node) *Node {
	if not {
		return Apply("NOT", n)
	}
	return n
}

func (c *conjunction) Tree() *Node { return joined("AND", trees(c.And)) }

func (p *predicate) Tree() *Node {
	n := p.Value.Tree()
	for _, t := range p.Tests {
		n = negated(t.Not || t.IsNot, t.of(n))
	}
	return negated(len(p.Nots)%2 == 1, n)
}

func (t *test) of(n *Node) *Node {
	switch {
	case t.Right != nil:
		return Apply(strings.Replace(string(t.Operator), "!=", "<>", 1), n, t.Right.Tree())
	case t.Is != "":
		return Apply("IS "+strings.Replace(string(t.Is), "UNKNOWN", "NULL", 1), n)
	case t.Distinct != nil:
		return Apply("IS DISTINCT FROM", n, t.Distinct.Tree())
	case t.Between != nil:
		return Apply("BETWEEN", n, t.Between[0].Tree(), t.Between[1].Tree())
	case t.Query != nil:
		return &Node{Text: "IN", Args: []*Node{n}, Query: t.Query}
	case t.List != nil:
		return Apply("IN", slices.Insert(trees(t.List), 0, n)...)
	}
	return Apply(string(t.Match), slices.Insert(trees(t.Pattern), 0, n)...)
}

func (s *sum) Tree() *Node     { return leftToRight(s.First.Tree(), s.Operators, trees(s.Rest)) }
func (p *product) Tree() *Node { return leftToRight(p.First.Tree(), p.Operators, trees(p.Rest)) }

func leftToRight(n *Node, operators []string, rest []*Node) *Node {
	for i, right := range rest {
		n = Apply(operators[i], n, right)
	}
	return n
}

func (f *factor) Tree() *Node {
	n := f.Value.Tree()
	for _, s := range f.Steps {
		if s.Index != nil {
			n = Apply("[]", n, s.Index.Tree())
		} else {
			n = &Node{Kind: Field, Text: string(s.Field), Args: []*Node{n}}
		}
	}
	if strings.Count(strings.Join(f.Signs, ""), "-")%2 == 1 {
		return Apply("unary -", n)
	}
	return n
}

func (p *primary) Tree() *Node {
	switch {
	case p.Number != "":
		return &Node{Kind: Number, Text: p.Number}
	case p.Strings != nil:
		var text strings.Builder
		for _, part := range p.Strings {
			text.WriteString(unquote(part))
		}
		return &Node{Kind: String, Text: text.String()}
	case p.Constant != "":
		return Apply(string(p.Constant))
	case p.Query != nil:
		return &Node{Text: "SELECT", Query: p.Query}
	case p.Inner != nil:
		return p.Inner.Tree()
	case p.Exists != nil:
		return &Node{Text: "EXISTS", Query: p.Exists}
	case p.Case != nil:
		return p.Case.Tree()
	case p.Special != nil:
		return p.Special.Tree()
	case p.Call != nil:
		c := p.Call
		return &Node{Text: string(c.Name), Args: trees(c.Args), Option: string(c.Unit), Distinct: c.Distinct, Filter: c.Filter.Tree(), Over: c.Over}
	}
	switch name := strings.ToUpper(p.Name); name {
	case "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP":
		return Apply(name)
	}
	return &Node{Kind: Column, Text: unquote(p.Name)}
}

// Tree gives each condition and its result in turn, and then the ELSE. With a
// subject, that comes first and each condition is an array of values.
func (c *choice) Tree() *Node {
	n := Apply("CASE")
	if c.Subject != nil {
		n = Apply("CASE OF", c.Subject.Tree())
	}
	for _, w := range c.Whens {
		condition := joined("OR", trees(w.Values))
		if c.Subject != nil {
			condition = Apply("ARRAY[]", trees(w.Values)...)
		}
		n.Args = append(n.Args, condition, w.Then.Tree())
	}
	n.Args = append(n.Args, cmp.Or(c.Else.Tree(), Apply("NULL")))
	return n
}

func (s *special) Tree() *Node {
	with := func(option Word, n *Node) *Node {
		n.Option = string(option)
		return n
	}
	switch {
	case s.Typed != nil:
		return with(s.Typed.Type, Apply("CAST", &Node{Kind: String, Text: unquote(s.Typed.Text)}))
	case s.Interval != nil:
		i := s.Interval
		if i.To != "" {
			i = &interval{Sign: i.Sign, Amount: i.Amount, Unit: i.Unit + " TO " + i.To}
		}
		return with(i.Unit, Apply("INTERVAL", &Node{Kind: String, Text: i.Sign + unquote(i.Amount)}))
	case s.Cast != nil:
		n := with(s.Cast.Type, Apply("CAST", s.Cast.Value.Tree()))
		for _, size := range s.Cast.Size {
			n.Args = append(n.Args, &Node{Kind: Number, Text: size})
		}
		return n
	case s.Trim != nil:
		args := []*Node{s.Trim.From.Tree(), s.Trim.First.Tree()}
		return with(s.Trim.Side, Apply("TRIM", slices.DeleteFunc(args, func(n *Node) bool { return n == nil })...))
	case s.Position != nil:
		return Apply("POSITION", trees(s.Position)...)
	case s.Array != nil:
		return Apply("ARRAY[]", trees(s.Array)...)
	}
	return with(s.Unit.Unit, Apply(string(s.Unit.Name), trees(s.Unit.Args)...))
}
