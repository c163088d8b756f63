package xpath

import (
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/java"
)

// A call is a function's arguments, evaluated, and where it stands.
type call struct {
	focus
	values []any
	// compiled is the pattern that this place in the expression last used.
	compiled *atomic.Pointer[java.Regex]
}

// value returns an argument. A first one that is left out is the current node.
func (c call) value(i int) any {
	switch {
	case i < len(c.values):
		return c.values[i]
	case i == 0:
		return []*Node{c.node}
	}
	return ""
}

func (c call) text(i int) string    { return String(c.value(i)) }
func (c call) number(i int) float64 { return toNumber(c.value(i)) }
func (c call) nodes() []*Node       { return toNodes(c.value(0)) }

// named returns the node whose name is asked for, or one that has none.
func (c call) named() *Node { return append(c.nodes(), &Node{})[0] }

// pattern compiles the second argument, with the flags that another one has.
func (c call) pattern(flagsAt int) *java.Regex {
	source := c.text(1)
	if flags := c.text(flagsAt); flags != "" {
		source = "(?u" + flags + ")" + source
	}
	if r := c.compiled.Load(); r != nil && r.String() == source {
		return r
	}
	r := must(java.CompileRegex(source, 0))
	c.compiled.Store(r)
	return r
}

type function struct {
	least, most int
	do          func(call) any
}

var functions = sync.OnceValue(func() map[string]function {
	return map[string]function{
		"last":          {0, 0, func(c call) any { return float64(c.size) }},
		"position":      {0, 0, func(c call) any { return float64(c.position) }},
		"count":         {1, 1, func(c call) any { return float64(len(c.nodes())) }},
		"exists":        {1, 1, func(c call) any { return len(c.nodes()) > 0 }},
		"empty":         {1, 1, func(c call) any { return len(c.nodes()) == 0 }},
		"reverse":       {1, 1, func(c call) any { slices.Reverse(c.nodes()); return c.nodes() }},
		"name":          {0, 1, func(c call) any { return qualified(c.named().name) }},
		"local-name":    {0, 1, func(c call) any { return c.named().name.Local }},
		"namespace-uri": {0, 1, func(c call) any { return c.named().namespace() }},

		"string":           {0, 1, func(c call) any { return c.text(0) }},
		"concat":           {2, math.MaxInt, concat},
		"string-join":      {1, 2, func(c call) any { return strings.Join(items(c.value(0), String), c.text(1)) }},
		"starts-with":      {2, 2, func(c call) any { return strings.HasPrefix(c.text(0), c.text(1)) }},
		"ends-with":        {2, 2, func(c call) any { return strings.HasSuffix(c.text(0), c.text(1)) }},
		"contains":         {2, 2, func(c call) any { return strings.Contains(c.text(0), c.text(1)) }},
		"substring":        {2, 3, substring},
		"substring-before": {2, 2, func(c call) any { s := c.text(0); return s[:max(0, strings.Index(s, c.text(1)))] }},
		"substring-after":  {2, 2, func(c call) any { _, after, _ := strings.Cut(c.text(0), c.text(1)); return after }},
		"string-length":    {0, 1, func(c call) any { return float64(utf8.RuneCountInString(c.text(0))) }},
		"normalize-space":  {0, 1, normalizeSpace},
		"translate":        {3, 3, translate},
		"lower-case":       {1, 1, func(c call) any { return strings.ToLower(c.text(0)) }},
		"upper-case":       {1, 1, func(c call) any { return strings.ToUpper(c.text(0)) }},
		"matches":          {2, 3, func(c call) any { return must(c.pattern(2).Contains(c.text(0))) }},
		"replace":          {3, 4, func(c call) any { return must(c.pattern(3).ReplaceAll(c.text(0), c.text(2))) }},

		"boolean": {1, 1, func(c call) any { return toBool(c.value(0)) }},
		"not":     {1, 1, func(c call) any { return !toBool(c.value(0)) }},
		"true":    {0, 0, func(call) any { return true }},
		"false":   {0, 0, func(call) any { return false }},

		"number":  {0, 1, func(c call) any { return c.number(0) }},
		"sum":     {1, 1, sum},
		"floor":   {1, 1, func(c call) any { return math.Floor(c.number(0)) }},
		"ceiling": {1, 1, func(c call) any { return math.Ceil(c.number(0)) }},
		"round":   {1, 1, func(c call) any { return round(c.number(0)) }},
	}
})

func concat(c call) any {
	var all strings.Builder
	for i := range c.values {
		all.WriteString(c.text(i))
	}
	return all.String()
}

func substring(c call) any {
	start, end := round(c.number(1)), math.Inf(1)
	if len(c.values) > 2 {
		end = start + round(c.number(2))
	}
	position := 0.0
	return strings.Map(func(r rune) rune {
		if position++; position >= start && position < end {
			return r
		}
		return -1
	}, c.text(0))
}

func normalizeSpace(c call) any {
	return strings.Join(strings.FieldsFunc(c.text(0), func(r rune) bool { return strings.ContainsRune(space, r) }), " ")
}

func translate(c call) any {
	from, to := []rune(c.text(1)), []rune(c.text(2))
	return strings.Map(func(r rune) rune {
		switch i := slices.Index(from, r); {
		case i < 0:
			return r
		case i < len(to):
			return to[i]
		}
		return -1
	}, c.text(0))
}

// sum fails on what is not a number, as NiFi does, since any total would be wrong.
func sum(c call) any {
	total := 0.0
	for _, text := range items(c.value(0), String) {
		n := toNumber(text)
		if math.IsNaN(n) {
			fail("sum() was given %.40q, which is not a number", text)
		}
		total += n
	}
	return total
}

// round takes a half upwards.
func round(n float64) float64 {
	if n-math.Floor(n) >= 0.5 {
		return math.Ceil(n)
	}
	return math.Floor(n)
}
