package xpath

import (
	"cmp"
	"slices"
)

// An axis visits nodes from the nearest to the farthest, until visit returns
// false. It reports whether it came to the end.
type axis func(from *Node, visit func(*Node) bool) bool

// axisNamed returns nil for a name that is none.
func axisNamed(name string) axis {
	switch name {
	case "self":
		return func(n *Node, visit func(*Node) bool) bool { return visit(n) }
	case "child":
		return func(n *Node, visit func(*Node) bool) bool { return each(n.children, visit) }
	case "attribute":
		return func(n *Node, visit func(*Node) bool) bool {
			return each(n.attributes, func(a *Node) bool { return a.Kind == declaration || visit(a) })
		}
	case "parent":
		return func(n *Node, visit func(*Node) bool) bool { return n.parent == nil || visit(n.parent) }
	case "descendant":
		return descendants
	case "descendant-or-self":
		return subtree
	case "ancestor":
		return func(n *Node, visit func(*Node) bool) bool { return lineage(n.parent, visit) }
	case "ancestor-or-self":
		return lineage
	case "following-sibling":
		return later
	case "preceding-sibling":
		return earlier
	case "following":
		return func(n *Node, visit func(*Node) bool) bool {
			return (n.Kind != Attribute || descendants(n.parent, visit)) &&
				lineage(n, func(a *Node) bool { return later(a, func(s *Node) bool { return subtree(s, visit) }) })
		}
	case "preceding":
		return func(n *Node, visit func(*Node) bool) bool {
			return lineage(n, func(a *Node) bool { return earlier(a, func(s *Node) bool { return subtreeBackward(s, visit) }) })
		}
	}
	return nil
}

func each(nodes []*Node, visit func(*Node) bool) bool {
	return !slices.ContainsFunc(nodes, func(n *Node) bool { return !visit(n) })
}

func eachBackward(nodes []*Node, visit func(*Node) bool) bool {
	for _, n := range slices.Backward(nodes) {
		if !visit(n) {
			return false
		}
	}
	return true
}

func subtree(n *Node, visit func(*Node) bool) bool { return visit(n) && descendants(n, visit) }

func descendants(n *Node, visit func(*Node) bool) bool {
	return each(n.children, func(child *Node) bool { return subtree(child, visit) })
}

func subtreeBackward(n *Node, visit func(*Node) bool) bool {
	return eachBackward(n.children, func(child *Node) bool { return subtreeBackward(child, visit) }) && visit(n)
}

func lineage(n *Node, visit func(*Node) bool) bool {
	return n == nil || visit(n) && lineage(n.parent, visit)
}

func later(n *Node, visit func(*Node) bool) bool {
	return n.Kind == Root || n.Kind == Attribute || each(n.parent.children[n.index+1:], visit)
}

func earlier(n *Node, visit func(*Node) bool) bool {
	return n.Kind == Root || n.Kind == Attribute || eachBackward(n.parent.children[:n.index], visit)
}

// A step leads from some nodes to others.
type step struct {
	axis       axis
	test       func(*Node) bool
	predicates []expr
	// enough is the number that is the first predicate, if one is. Nodes after that many do not matter.
	enough int
}

func (s *step) from(starts []*Node) (found []*Node) {
	var own []*Node
	gather := func(n *Node) bool {
		if s.test(n) {
			own = append(own, n)
		}
		return s.enough == 0 || len(own) < s.enough
	}
	distinct := 0
	for _, start := range starts {
		own = own[:0]
		s.axis(start, gather)
		// Axes can overlap, so repeats must not pile up.
		if found = append(found, filter(own, s.predicates)...); len(found) > 2*distinct+len(starts) {
			found = inOrder(found)
			distinct = len(found)
		}
	}
	return inOrder(found)
}

// filter keeps, in place, the nodes that pass each predicate in turn.
func filter(nodes []*Node, predicates []expr) []*Node {
	for _, predicate := range predicates {
		kept := nodes[:0]
		for i, n := range nodes {
			v := predicate(focus{n, i + 1, len(nodes)})
			if position, numeric := v.(float64); numeric && position == float64(i+1) || !numeric && toBool(v) {
				kept = append(kept, n)
			}
		}
		nodes = kept
	}
	return nodes
}

// inOrder puts nodes in document order, each once.
func inOrder(nodes []*Node) []*Node {
	slices.SortFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.order, b.order) })
	return slices.Compact(nodes)
}
