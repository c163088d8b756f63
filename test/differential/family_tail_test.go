//go:build differential

package differential

import (
	"fmt"
	"strings"
)

var _ = family("tail", func(g *generator) {
	lines := func() string {
		return strings.Join(times(g.IntN(5), func(int) string {
			return pick(g, "2024 started", "2024 é 日本", "  at main", "", "x") + pick(g, "\n", "\n", "\n", "\r\n")
		}), "")
	}
	// growth returns a file at three times.
	growth := func(name string) ([]Case, folder) {
		first := "2024 first\n" + lines() + pick(g, "", "half")
		second := first + lines() + pick(g, "", "more")
		return []Case{{Files: folder{name: first}}, {Files: folder{name: second}}}, folder{name: second + lines()}
	}
	g.each("TailFile", 40, func() Case {
		name := pick(g, "app.log", "app", "app.2024.log", ".log", "logs.d/é app")
		before, files := growth(name)
		return Case{Type: "TailFile", Before: before, Files: files, Properties: g.some(props{"Files to Tail": "{dir}/" + name}, map[string][]string{
			"Initial Start Position": {"Beginning of Time", "Beginning of File"}, "State Location": {"Local", "Remote"},
		})}
	})
	g.each("TailFile odd bytes", 20, func() Case {
		return Case{
			Type: "TailFile", Properties: props{"Files to Tail": "{dir}/app.log"},
			Files: folder{"app.log": strings.Join(times(g.IntN(6), func(int) string { return pick(g, "a", "\n", "\r", "\r\n", "\x00", "\xff") }), "")},
		}
	})
	g.each("TailFile messages", 20, func() Case {
		return Case{
			Type: "TailFile", Properties: props{"Files to Tail": "{dir}/app.log", "Line Start Pattern": pick(g, `\d{4}`, `^2024 `, "started")},
			Files: folder{"app.log": strings.Join(strings.FieldsFunc("x\n"+lines()+lines(), func(c rune) bool { return c == '\n' }), "\n") + "\n"}, Ignore: []string{"filename"},
		}
	})
	g.add("TailFile messages with an empty line", Case{
		Type: "TailFile", Properties: props{"Files to Tail": "{dir}/app.log", "Line Start Pattern": "2024"}, Files: folder{"app.log": "2024 a\n\nb\n2024 c\n"},
		Ignore: []string{"filename"}, Known: "With a `Line Start Pattern`, drops empty lines",
	})
	g.each("TailFile rotated", 20, func() Case {
		old := "2024 first\n" + lines()
		return Case{
			Type: "TailFile", Properties: props{
				"Files to Tail": "{dir}/app.log", "Rolling Filename Pattern": pick(g, "app.*.log", "${filename}.?.log"),
				"Initial Start Position": pick(g, "Beginning of Time", "Beginning of File"),
			},
			Before: []Case{{Files: folder{"app.0.log": "oldest\n", "app.log": old}}},
			Files:  folder{"app.1.log": old + lines() + pick(g, "", "cut"), "app.log": "new\n" + lines()},
		}
	})
	g.add("TailFile from now", Case{
		Type: "TailFile", Properties: props{"Files to Tail": "{dir}/app.log", "Initial Start Position": "Current Time"}, Files: folder{"app.log": "old\n"},
	})
	g.add("TailFile of nothing", Case{Type: "TailFile", Properties: props{"Files to Tail": "{dir}/app.log"}, Files: folder{}})
	several := func(pattern, recursive string) props {
		return props{"Tailing Mode": "Multiple files", "Base Directory": "{dir}/in", "Files to Tail": pattern, "Recursive Lookup": recursive, "Maximum Age": "99000 days"}
	}
	g.each("TailFile several", 25, func() Case {
		p := several(pick(g, `.*\.log`, `a.log`, `sub/.*`, `[^/]*`, `.*/b\.log`, `(a\.log|c\.txt)`), pick(g, "true", "false"))
		p["Base Directory"] += pick(g, "", "/")
		return Case{Type: "TailFile", Properties: p, Unordered: true, Files: folder{
			"in/a.log": "a\n" + lines(), "in/c.txt": "c\n", "in/.d.log": "d\n", "in/sub/b.log": "b\n" + lines(), "in/sub/deep/a.log": lines(),
		}}
	})
	g.add("TailFile one or another", Case{
		Type: "TailFile", Properties: several("a|b", "false"), Files: folder{"in/a": "a\n", "in/b": "b\n"}, Known: "so `a\\|b` never finds `b`",
	})

	g.load("TailFile large", func() Case {
		return Case{Type: "TailFile", Properties: props{"Files to Tail": "{dir}/app.log"}, Files: folder{"app.log": strings.Repeat("2024-05-31 INFO a line of a log\n", 250_000)}}
	})
	g.load("TailFile tiny", func() Case {
		files := folder{}
		for i := range 200 {
			files[fmt.Sprintf("in/%d.log", i)] = fmt.Sprintln("line", i)
		}
		return Case{Type: "TailFile", Properties: several(".*", "false"), Files: files, Unordered: true}
	})
})
