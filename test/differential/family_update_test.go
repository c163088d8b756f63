//go:build differential

package differential

import (
	"fmt"
	"html"
	"strings"
)

// UpdateAttribute has a bundle of its own, which NIFI_CLASSPATH has to supply.
var _ = family("update", func(g *generator) {
	input := func(i int) file {
		return file{Content: "body", Attributes: g.some(props{"filename": fmt.Sprintf("in-%d.txt", i), "n": pick(g, "0", "4", "15", "120")},
			map[string][]string{"note": {g.text(5)}, "tmp.a": {"1"}, "tmp.b": {""}, "day": {"2026-02-28", "2024-02-29"}})}
	}
	inputs := func() []file { return times(1+g.IntN(4), input) }
	updates := map[string][]string{
		"n":        {"${n:plus(1)}", "${n:divide(3)}", "fixed"},
		"copy":     {"${n}", "${note}", "${missing}", "$${n} is ${n}", " ${note:escapeJson()} "},
		"tmp.c":    {"new", "${tmp.a}"},
		"filename": {"${filename:substringBeforeLast('.')}.json"},
		"uuid":     {"mine"},

		"Delete Attributes Expression": {`tmp\..*`, "note|copy", "uuid", "n", `${literal('tmp.a')}`, "path"},
	}
	g.each("properties", 80, func() Case {
		return Case{Type: "UpdateAttribute", Properties: g.some(nil, updates), Inputs: inputs()}
	})

	rule := func(i int) string {
		var b strings.Builder
		for j := range 1 + g.IntN(2) {
			fmt.Fprintf(&b, "<actions><attribute>%s</attribute><id>a%d%d</id><value>%s</value></actions>",
				pick(g, [][]string{{"size", "n"}, {"copy", "tmp.a"}}[j]...), i, j, html.EscapeString(pick(g, fmt.Sprint("rule ", i), "<${n}>", "${size}+")))
		}
		for j := range 1 + g.IntN(2) {
			fmt.Fprintf(&b, "<conditions><expression>%s</expression><id>c%d%d</id></conditions>",
				pick(g, "${n:gt(10)}", "${n:mod(2):equals(0)}", "${note:notNull()}", "${filename:notNull()}"), i, j)
		}
		return fmt.Sprintf("<rules>%s<id>r%d</id><name>rule %d</name></rules>", b.String(), i, i)
	}
	g.each("rules", 80, func() Case {
		return Case{
			Type: "UpdateAttribute", Properties: g.some(nil, updates), Inputs: inputs(), Unordered: true,
			Annotation: fmt.Sprintf("<criteria><flowFilePolicy>%s</flowFilePolicy>%s</criteria>",
				pick(g, "USE_CLONE", "USE_ORIGINAL"), strings.Join(times(1+g.IntN(3), rule), "")),
		}
	})

	g.each("state", 30, func() Case {
		return Case{Type: "UpdateAttribute", Inputs: inputs(), Properties: g.some(
			props{"Store State": "Store state locally", "Stateful Variables Initial Value": pick(g, "0", "10"), "count": "${getStateValue('count'):plus(1)}"},
			map[string][]string{"sum": {"${getStateValue('sum'):plus(${n})}"}, "last": {"${n}"}, "previous": {"${getStateValue('last')}"}},
		)}
	})
	g.add("state with no initial value", Case{Type: "UpdateAttribute", Properties: props{"Store State": "Store state locally"}, Inputs: []file{{}}, Invalid: true})

	g.load("UpdateAttribute", func() Case {
		return Case{Type: "UpdateAttribute", Inputs: times(10_000, input), Properties: props{
			"n": "${n:plus(1)}", "filename": "${filename:substringBeforeLast('.')}.json", "Delete Attributes Expression": `tmp\..*`,
		}}
	})
})
