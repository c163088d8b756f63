package java

import (
	"slices"
	"strings"
)

const (
	// maxSteps bounds a compiled pattern, in which a counted group is written out.
	maxSteps = 1000
	// maxBehind is the most characters that the direct search looks behind.
	maxBehind = 64
)

// A step matches all the rest of a pattern from a position. If it fails, the groups are as it found them.
type step struct {
	run func(a *attempt, at int) bool
	// starts and prefix are what is known of the text at any position where run succeeds.
	starts *byteSet
	prefix string
}

// doing returns a step that reads nothing before s does.
func (s step) doing(run func(*attempt, int) bool) step { return step{run, s.starts, s.prefix} }

// A stepCompiler turns a tree into steps, from the last to the first. It has failed once room is negative.
type stepCompiler struct{ room int }

func (c *stepCompiler) compile(n *node, next step) step {
	if c.room--; c.room < 0 {
		return next
	}
	switch n.op {
	case opSequence:
		return c.sequence(n.subs, next)
	case opChoice:
		options := make([]step, len(n.subs))
		for i, sub := range n.subs {
			options[i] = c.compile(sub, next)
		}
		return choiceStep(options...)
	case opChar:
		if char, ok := n.literal(); ok {
			return textStep(string(char), next)
		}
		return charStep(classOf(n.set), next)
	case opRepeat:
		return c.repeat(n, next)
	case opCapture:
		return c.capture(n, next)
	case opStart:
		return next.doing(func(a *attempt, at int) bool { return at == 0 && next.run(a, at) })
	case opAssert:
		return next.doing(func(a *attempt, at int) bool { return n.holds(a.text, at) && next.run(a, at) })
	default:
		return c.apart(n, next)
	}
}

func (c *stepCompiler) sequence(nodes []*node, next step) step {
	var text []rune
	flush := func() {
		if slices.Reverse(text); len(text) > 0 {
			next, text = textStep(string(text), next), nil
		}
	}
	for _, n := range slices.Backward(nodes) {
		if char, ok := n.literal(); ok {
			text = append(text, char)
		} else {
			flush()
			next = c.compile(n, next)
		}
	}
	flush()
	return next
}

func textStep(text string, next step) step {
	var starts byteSet
	starts[text[0]] = true
	return step{starts: &starts, prefix: text, run: func(a *attempt, at int) bool {
		return strings.HasPrefix(a.text[at:], text) && next.run(a, at+len(text))
	}}
}

func charStep(class *charClass, next step) step {
	return step{starts: &class.starts, run: func(a *attempt, at int) bool {
		size := class.size(a.text, at)
		return size > 0 && next.run(a, at+size)
	}}
}

func choiceStep(options ...step) step {
	starts := &byteSet{}
	for _, option := range options {
		starts = starts.union(option.starts)
	}
	return step{starts: starts, run: func(a *attempt, at int) bool {
		for i := range options {
			if option := &options[i]; option.starts.admits(a.text, at) && a.spend(2) && option.run(a, at) {
				return true
			}
		}
		return false
	}}
}

func (c *stepCompiler) repeat(n *node, next step) step {
	body, rest := n.subs[0], next
	either := func(more step) step {
		if n.lazy {
			return choiceStep(next, more)
		}
		return choiceStep(more, next)
	}
	switch optional := n.most - n.least; {
	case optional == 0:
	case body.op == opChar && n.lazy:
		rest = lazyRunStep(classOf(body.set), optional, next)
	case body.op == opChar:
		rest = runStep(classOf(body.set), optional, next)
	case optional < 0:
		var loop step
		loop = either(c.compile(body, step{run: func(a *attempt, at int) bool {
			if a.depth++; a.depth > maxLoopDepth {
				a.fuel = -1
			}
			matched := loop.run(a, at)
			a.depth--
			return matched
		}}))
		rest = loop
	default:
		for i := 0; i < optional && c.room >= 0; i++ {
			rest = either(c.compile(body, rest))
		}
	}
	for i := 0; i < n.least && c.room >= 0; i++ {
		rest = c.compile(body, rest)
	}
	return rest
}

// runStep takes as many characters as it can, up to most if that is not negative, and gives them back one by one.
func runStep(class *charClass, most int, next step) step {
	return step{starts: class.starts.union(next.starts), run: func(a *attempt, from int) bool {
		text := a.text
		at := class.skip(text, from, most)
		for a.fuel -= at - from; ; at = stepBack(text, at) {
			if next.prefix != "" {
				i := strings.LastIndexByte(text[from:min(at+1, len(text))], next.prefix[0])
				if at = from + i; i < 0 {
					return false
				}
			}
			if next.starts.admits(text, at) && a.spend(2) && next.run(a, at) {
				return true
			}
			if at <= from || a.fuel < 0 {
				return false
			}
		}
	}}
}

func lazyRunStep(class *charClass, most int, next step) step {
	return step{starts: class.starts.union(next.starts), run: func(a *attempt, at int) bool {
		for left, text := most, a.text; a.spend(1); left-- {
			if next.starts.admits(text, at) && next.run(a, at) {
				return true
			}
			size := class.size(text, at)
			if at += size; size == 0 || left == 0 {
				break
			}
		}
		return false
	}}
}

func (c *stepCompiler) capture(n *node, next step) step {
	group := n.group
	body := c.compile(n.subs[0], next.doing(func(a *attempt, at int) bool {
		span := a.spans[2*group:][:2]
		start, end := span[0], span[1]
		if span[0], span[1] = a.opened[group], at; next.run(a, at) {
			return true
		}
		span[0], span[1] = start, end
		return false
	}))
	return body.doing(func(a *attempt, at int) bool {
		before := a.opened[group]
		if a.opened[group] = at; body.run(a, at) {
			return true
		}
		a.opened[group] = before
		return false
	})
}

// apart compiles a look ahead, a look behind or an atomic group, none of which is ever backtracked into.
func (c *stepCompiler) apart(n *node, next step) step {
	reach := n.longest(maxBehind)
	if n.captures() || n.op == opBehind && reach == maxBehind {
		c.room = -1
		return next
	}
	body := c.compile(n.subs[0], step{run: func(a *attempt, at int) bool {
		if n.op == opAtomic {
			a.mark = at
		}
		return n.op != opBehind || at == a.mark
	}})
	if n.op == opAtomic {
		return body.doing(func(a *attempt, at int) bool {
			outer := a.mark
			matched := body.run(a, at)
			end := a.mark
			a.mark = outer
			return matched && next.run(a, end)
		})
	}
	if n.op == opAhead {
		return next.doing(func(a *attempt, at int) bool { return body.run(a, at) != n.negated && next.run(a, at) })
	}
	return next.doing(func(a *attempt, at int) bool {
		outer, found := a.mark, false
		a.mark = at
		for from, left := at, reach; !found && a.spend(1); from, left = stepBack(a.text, from), left-1 {
			if found = body.starts.admits(a.text, from) && body.run(a, from); from == 0 || left == 0 {
				break
			}
		}
		a.mark = outer
		return found != n.negated && next.run(a, at)
	})
}
