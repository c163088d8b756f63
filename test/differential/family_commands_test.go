//go:build differential

package differential

import (
	"regexp"
	"strconv"
	"strings"
)

var _ = family("commands", func(g *generator) {
	g.saved = regexp.MustCompile(`arguments|cuts|with no (numbered|directory)`)
	// arguments has printf show where each argument begins and ends.
	arguments := func(delimiter string, more ...string) string {
		pieces := append(more, "a", "-f x", " ", delimiter, delimiter, delimiter, `"`, `"b c"`, `"d;e,f"`, `""`, "'g h'", `\`, `\"`, "\t", "\n", "\r\n", "é日本", "*", "$HOME", "k=v")
		return "[%s]" + delimiter + strings.Join(times(g.IntN(8), func(int) string { return pick(g, pieces...) }), "")
	}
	inputs := func() []file {
		return times(1+g.IntN(2), func(int) file {
			return file{Content: g.text(8), Attributes: props{"filename": "a.txt", "word": pick(g, "plain", "é", "-x", "it's", "$(pwd)", ""), "mime.type": "text/csv"}}
		})
	}
	g.each("ExecuteStreamCommand arguments", 80, func() Case {
		delimiter := pick(g, ";", ";", " ", ",", "|")
		return Case{Type: "ExecuteStreamCommand", Inputs: inputs(), Properties: props{
			"Command Path": "printf", "Argument Delimiter": delimiter, "Ignore STDIN": "true",
			"Command Arguments": arguments(delimiter, "${word}", `"${filename}"`, "${missing}", "$${word}"),
		}}
	})
	g.each("ExecuteStreamCommand numbered arguments", 30, func() Case {
		p := props{"Command Path": "printf", "Command Arguments Strategy": "Dynamic Property Arguments", "Ignore STDIN": "true", "command.argument.0": "[%s]"}
		for _, name := range []string{"command.argument.1", "command.argument.2", "command.argument.10", "command.argument.03", "command.argument.x", "command.argument.-1", "7"} {
			if g.IntN(2) == 0 {
				p[name] = pick(g, "a b", `"q"`, "x;y", " padded ", "${word}", "${missing}", "two\nlines")
			}
		}
		return Case{Type: "ExecuteStreamCommand", Inputs: inputs(), Properties: p}
	})
	scripts := []string{
		"cat", "exit 3", "cat && exit 255", "cat >&2", "cat && echo why >&2 && exit 1", "printf %s $GREETING", "printf %s ${filename}", "printf 'é日本😀'",
		`printf '\377a\303'`, `printf '\377a\303' >&2`, "printf %5000s x >&2", "printf %300s x", "true", "kill -9 $$",
	}
	g.each("ExecuteStreamCommand output", 70, func() Case {
		return Case{Type: "ExecuteStreamCommand", Inputs: inputs(), Properties: g.some(
			props{"Command Path": pick(g, "sh", "/bin/sh"), "Command Arguments": "-c;" + pick(g, scripts...), "GREETING": "hello"},
			map[string][]string{"Ignore STDIN": {"true", "false", "false"}, "Output Destination Attribute": {"said", "word"}, "Max Attribute Length": {"1", "4", "4096"}},
		)}
	})
	for name, p := range map[string]props{
		"no arguments":    {},
		"blank arguments": {"Command Arguments": " ${missing}"},
		"no numbered one": {"Command Arguments Strategy": "Dynamic Property Arguments", "Command Arguments": "ignored"},
		"no directory":    {"Working Directory": "${missing}"},
		"an unused type":  {"Output MIME Type": "text/plain", "Output Destination Attribute": "said"},
	} {
		p["Command Path"] = "cat"
		g.add("ExecuteStreamCommand with "+name, Case{Type: "ExecuteStreamCommand", Properties: p, Inputs: []file{{Content: "in"}}})
	}
	g.add("ExecuteStreamCommand cuts a character", Case{
		Type: "ExecuteStreamCommand", Inputs: []file{{Content: "é日本"}},
		Properties: props{"Command Path": "cat", "Output Destination Attribute": "said", "Max Attribute Length": "4"},
	})
	g.add("ExecuteStreamCommand with a type", Case{
		Type: "ExecuteStreamCommand", Properties: props{"Command Path": "cat", "Output MIME Type": "text/plain"},
		Inputs: []file{{Attributes: props{"mime.type": "text/csv"}}}, Known: "Gives `Output MIME Type` to the original too",
	})
	g.add("ExecuteStreamCommand with a delimiter in an attribute", Case{
		Type: "ExecuteStreamCommand", Properties: props{"Command Path": "printf", "Command Arguments": "[%s];${v}"},
		Inputs: []file{{Attributes: props{"v": "a;b"}}}, Known: "Splits the arguments after expressions are evaluated",
	})
	g.add("ExecuteStreamCommand with an expression in a variable", Case{
		Type: "ExecuteStreamCommand", Properties: props{"Command Path": "printenv", "Command Arguments": "V", "V": "${v}"},
		Inputs: []file{{Attributes: props{"v": "a"}}}, Known: "Passes environment variables without evaluating",
	})
	g.each("ExecuteStreamCommand in a directory", 6, func() Case {
		return Case{Type: "ExecuteStreamCommand", Files: folder{"in/a": ""}, Inputs: inputs(), Properties: props{
			"Command Path": "sh", "Command Arguments": "-c;pwd && cat >kept", "Working Directory": pick(g, "{dir}/in", "{dir}/in/", "{dir}/new/${filename}"),
		}}
	})

	g.each("ExecuteProcess arguments", 40, func() Case {
		delimiter := pick(g, " ", " ", ";", ",")
		return Case{Type: "ExecuteProcess", Properties: props{"Command": "printf", "Argument Delimiter": delimiter, "Command Arguments": arguments(delimiter, "${literal('x y')}")}}
	})
	g.each("ExecuteProcess output", 25, func() Case {
		script := pick(g, "true", "exit 3", "echo half; exit 1", "echo a; echo b >&2; echo c", "printf %s $GREETING", `printf 'a\r\nb\377'`, "printf %70000s x")
		return Case{Type: "ExecuteProcess", Properties: g.some(props{"Command": "sh", "Command Arguments": `-c "` + script + `"`, "GREETING": "hello"},
			map[string][]string{"Redirect Error Stream": {"true", "false"}, "MIME Type": {"text/plain"}})}
	})
	g.add("ExecuteProcess with no arguments", Case{Type: "ExecuteProcess", Properties: props{"Command": "echo"}})
	g.add("ExecuteProcess with no program", Case{Type: "ExecuteProcess", Properties: props{"Command": "no-such-program"}})
	g.add("ExecuteProcess in a directory", Case{Type: "ExecuteProcess", Files: folder{"in/a": ""}, Properties: props{"Command": "ls", "Working Directory": "{dir}/in"}})

	g.load("ExecuteStreamCommand tiny", func() Case {
		return Case{Type: "ExecuteStreamCommand", Properties: props{"Command Path": "cat"}, Inputs: times(150, func(i int) file { return file{Content: strconv.Itoa(i)} })}
	})
	g.load("ExecuteStreamCommand large", func() Case {
		return Case{Type: "ExecuteStreamCommand", Files: folder{}, Properties: props{"Command Path": "cat"}, Inputs: []file{{Content: strings.Repeat("a line\n", 1<<20)}}}
	})
	// NiFi reads the output on a thread that is not timed.
	g.load("ExecuteProcess lines", func() Case {
		return Case{Type: "ExecuteProcess", Files: folder{}, Properties: props{"Command": "seq", "Command Arguments": "500000"}}
	})
})
