//go:build differential

package differential

import (
	"cmp"
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

// lines returns up to n lines that end alike, some of them blank, and the last perhaps not ended.
func (g *generator) lines(n int) string {
	ending := pick(g, "\n", "\n", "\r\n", "\r")
	lines := times(g.IntN(n+1), func(int) string {
		return pick(g, "", " ", "id,name,city,total", "7,Zoë,東京,1.50", "8,,Köln,", "# note", "ERROR disk full ", "  warning: 3 left", "Jurassic café", "éJurassic",
			`{"id":"", "n": NaN}{"rows":[ ]}`, "see https://example.com/a?b=1", "😀 x", "${name} ${missing} $${name}", strings.NewReplacer("\r", "", "\n", "").Replace(g.text(5)))
	})
	return strings.Join(lines, ending) + pick(g, "", ending, ending, ending+ending)
}

// encoded returns text in a character set, which must have all its characters.
func encoded(text, charset string) string {
	encoding, err := java.Charset(charset)
	if err == nil {
		text, err = encoding.NewEncoder().String(text)
	}
	if err != nil {
		panic(err)
	}
	return text
}

var _ = family("text", func(g *generator) {
	booleans := []string{"true", "false"}
	texts := func(start ...string) []file {
		return times(3, func(int) file {
			return file{Attributes: props{"filename": "a.txt", "name": pick(g, "Zoë", "a.b", "7")}, Content: pick(g, append(start, "", "", "")...) + g.lines(6)}
		})
	}
	const mark = "\ufeff"

	modes := map[string][]string{
		"Evaluation Mode":              {"Line-by-Line", "Entire text", "Entire text"},
		"Line-by-Line Evaluation Mode": {"All", "All", "First-Line", "Last-Line", "Except-First-Line", "Except-Last-Line"},
	}
	searches := []string{
		`(?s)(^.*$)`, `(?s:^.*$)`, `(?s)(.*)`, `(.*)`, `.*`, `(^.*$)`, `^(.*)$`, `(.*)\n`, `\n`, `\r?\n`, `..$`, `[}]`, `\[\s*\]`, `\bJurassic\b`, `\}(?=\s*[\{])`, `^#.*\n*$`,
		`(?s)^[^\r\n]*(\r?\n)`, `(.*?),(.*?),(.*?),(.*)`, `"(id|n)":""`, `(?<=: |, )(\s*NaN|\s*"NaN")(\s*|\s*})`, `^(\[[\s\S]*\])$`, `(?m)^\s*$`, `(?m)^(\d+)`, `\s+$`, `^`, `$`,
		`[^\x00-\x7F]`, `(?i)(error|warning)`, `\p{L}+`, `(\w+) (\w+)?`, `${name}`, `(?<n>\d)\.`, `\R`,
	}
	g.each("ReplaceText by regex", 400, func() Case {
		value := pick(g, "", "x", "$1", "[$1]", "$0$0", "$2,$1", `"$1":null`, `\n`, `\\n`, "a\nb", `\$1`, "${name}", `{"v": "${name}", "w": "$1"}`, "${'$1':toUpper()}", "${'$1':length()}", "5 $", "$x", "é😀")
		return Case{Type: "ReplaceText", Properties: g.some(props{"Search Value": pick(g, searches...), "Replacement Value": value}, modes), Inputs: texts(mark)}
	})
	g.each("ReplaceText otherwise", 200, func() Case {
		value := func() string { return pick(g, "", "x", "$1", `\n`, "a\n", "${name}", "é😀") }
		return Case{Type: "ReplaceText", Inputs: texts(mark), Properties: g.some(props{
			"Replacement Strategy": pick(g, "Prepend", "Append", "Surround", "Literal Replace", "Literal Replace", "Always Replace", "Substitute Variables"),
			"Search Value":         pick(g, ",", `\`, "\n", "${name}", `"`, "é", ".", " "), "Replacement Value": value(), "Text to Prepend": "<" + value(), "Text to Append": value() + ">",
		}, modes)}
	})
	g.each("ReplaceText in other character sets", 60, func() Case {
		charset := pick(g, "ISO-8859-1", "windows-1252", "UTF-16LE", "UTF-16BE", "UTF-16")
		return Case{Type: "ReplaceText", Inputs: []file{{Content: encoded("café,1\r\nKöln,2\r\n", charset)}}, Properties: g.some(props{
			"Replacement Strategy": pick(g, "Prepend", "Append", "Literal Replace", "Regex Replace", "Always Replace"), "Search Value": "é", "Replacement Value": "ß", "Character Set": charset,
		}, modes)}
	})
	g.each("ReplaceText past its buffer", 30, func() Case {
		return Case{Type: "ReplaceText", Inputs: []file{{Content: strings.Repeat("a", pick(g, 9, 10, 11, 9000)) + pick(g, "", "\nb")}}, Properties: g.some(props{
			"Replacement Strategy": pick(g, "Prepend", "Append", "Literal Replace", "Regex Replace", "Always Replace"), "Search Value": "a", "Replacement Value": "", "Maximum Buffer Size": "10 B",
		}, modes)}
	})

	g.add("SplitText of a header alone", Case{
		Type: "SplitText", Properties: props{"Line Split Count": "1", "Header Line Count": "1"}, Inputs: []file{{Content: "id\n"}}, Known: "no `fragment.count`",
	})
	counted := func(_ string, f *file) { f.Attributes["fragment.count"] = cmp.Or(f.Attributes["fragment.count"], "1") }
	g.each("SplitText", 250, func() Case {
		return Case{Type: "SplitText", Inputs: texts(mark), Normalize: counted, Properties: g.some(props{"Line Split Count": pick(g, "1", "1", "2", "3", "100")}, map[string][]string{
			"Header Line Count": {"0", "1", "2"}, "Remove Trailing Newlines": booleans, "Maximum Fragment Size": {"30 B", "60 B", "1 MB", "1 MB"},
		})}
	})
	g.each("SplitText by size or marker", 60, func() Case {
		return Case{Type: "SplitText", Inputs: []file{{Content: "#a\n" + pick(g, "", "#é\n") + "b\n" + strings.ReplaceAll(g.lines(8), "\r", "")}}, Properties: g.some(
			props{"Line Split Count": pick(g, "0", "2"), "Maximum Fragment Size": pick(g, "5 B", "40 B")}, map[string][]string{"Header Line Marker Characters": {"#"}, "Remove Trailing Newlines": booleans})}
	})

	captures := []string{
		`(.*)`, `(.+)`, `(?s)(^.*$)`, `^(.*)$`, `(\A.+\Z)`, `(.+),(.+),(.+),(.+)`, `"id":\s*"([\d.]*)"`, `(https?:\/\/[a-zA-Z0-9][a-zA-Z0-9-]+\.[^\s]{2,})`, `ERROR (.*)`, `\w+é`,
		`(\d+)(\.\d+)?`, `(error)|(warning)`, `(\w+)$`, `(ZOË)`, `\b(J\w+)\b`, `([^,]*),([^,]*)`, `(\d) , (\w)`,
	}
	g.each("ExtractText", 250, func() Case {
		p := props{"one": pick(g, captures...), "other": pick(g, captures...), "Maximum Capture Group Length": pick(g, "1024", "1024", "7"), "Maximum Buffer Size": pick(g, "1 MB", "1 MB", "1 MB", "3 B")}
		for range 3 {
			p[pick(g, "Enable Case-insensitive Matching", "Enable DOTALL Mode", "Enable Multiline Mode", "Enable Unicode-aware Case Folding", "Enable Unicode Predefined Character Classes",
				"Enable Unix Lines Mode", "Enable Repeating Capture Group", "Permit Whitespace and Comments in Pattern")] = "true"
		}
		if strings.Contains(p["one"], "(") && strings.Contains(p["other"], "(") {
			p["Include Capture Group 0"] = pick(g, booleans...)
		}
		return Case{Type: "ExtractText", Properties: p, Inputs: texts(mark)}
	})
	g.each("ExtractText by name", 30, func() Case {
		return Case{Type: "ExtractText", Inputs: texts(), Properties: g.some(
			props{"Enable Named Groups": "true", "one": pick(g, `(?<id>\d+),(?<name>[^,]*)`, `(?<a>ERROR)|(?<b>warning)`, `(?<word>\p{L}+)`)},
			map[string][]string{"Enable Repeating Capture Group": booleans, "Include Capture Group 0": booleans})}
	})

	g.each("RouteOnContent", 80, func() Case {
		tests := []string{`ERROR`, `\bJurassic\b`, `(?s).*café.*`, `.*`, `\s*`, `^$`, `\{\"id\":(.*?)]}`, `${name}`, `(?m)^\d`, `(?i)KÖLN`}
		return Case{Type: "RouteOnContent", Inputs: texts(mark), Properties: g.some(props{"one": pick(g, tests...)}, map[string][]string{
			"other": tests, "Match Requirement": {"content must match exactly", "content must contain match", "content must contain match"}, "Content Buffer Size": {"1 MB", "20 B"},
		})}
	})
	g.each("RouteText", 200, func() Case {
		strategy := pick(g, "Satisfies Expression", "Starts With", "Ends With", "Contains", "Equals", "Matches Regular Expression", "Contains Regular Expression")
		tests := []string{"#", "error", "# note", "É", "left", ",", "${name}", " "}
		if strings.Contains(strategy, "Regular") {
			tests = []string{`^(.*?),(.*?),(.*?),(..*)$`, `error.*`, `\d`, `.*É.*`, `\s*`, `left$`, `.*${name}.*`}
		} else if strategy == "Satisfies Expression" {
			tests = []string{"${lineNo:gt(1)}", "${line:contains(${name})}", "${line:isEmpty()}", "${line:length():gt(15)}", "${line:endsWith('left')}"}
		}
		return Case{Type: "RouteText", Inputs: texts(), Unordered: true, Properties: g.some(props{"Matching Strategy": strategy, "one": pick(g, tests...)}, map[string][]string{
			"other": tests, "Ignore Case": booleans, "Ignore Leading/Trailing Whitespace": booleans, "Grouping Regular Expression": {`(.*?),.*`, `(\w)(\w)?.*`, `(none)`},
			"Routing Strategy": {"Route to each matching Property Name", "Route to 'matched' if line matches all conditions", "Route to 'matched' if lines matches any condition"},
		})}
	})

	western := []string{"UTF-8", "utf8", "UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32", "ISO-8859-1", "latin1", "ISO-8859-15", "windows-1252", "Cp1252", "IBM850", "IBM037", "IBM1047"}
	g.each("ConvertCharacterSet", 120, func() Case {
		text, from, to := pick(g, "", "plain", "café Köln\r\n[ß]\n"), pick(g, western...), pick(g, western...)
		if g.IntN(3) == 0 {
			text, from = "日本, Привет\n", pick(g, "Shift_JIS", "EUC-JP", "GBK", "GB18030", "windows-31j", "EUC-KR", "UTF-8")
			to = pick(g, "UTF-8", "UTF-16", "Shift_JIS")
		}
		return Case{Type: "ConvertCharacterSet", Properties: props{"Input Character Set": from, "Output Character Set": to}, Inputs: []file{{Content: encoded(text, from)}}}
	})
	for i, c := range [][4]string{
		{"UTF-8", "UTF-16LE", mark + "a"}, {"UTF-8", "UTF-8", mark + "a"}, {"UTF-16", "UTF-8", "\xff\xfea\x00"}, {"UTF-16LE", "UTF-8", "\xff\xfea\x00"}, {"UTF-16", "UTF-8", "\x00a"},
		{"IBM037", "UTF-8", "\x15\x25"}, {"IBM1047", "UTF-8", "\x15\x25"}, {"UTF-8", "ISO-8859-1", mark + "a", "Drops the mark"},
		{"UTF-8", "UTF-16BE", "caf\xe9 a", "bytes that the old encoding lacks"}, {"UTF-16LE", "UTF-8", "a\x00b", "bytes that the old encoding lacks"},
	} {
		g.add(fmt.Sprint("ConvertCharacterSet odd ", i), Case{Type: "ConvertCharacterSet", Properties: props{"Input Character Set": c[0], "Output Character Set": c[1]}, Inputs: []file{{Content: c[2]}}, Known: c[3]})
	}

	g.each("GenerateFlowFile", 40, func() Case {
		return Case{Type: "GenerateFlowFile", Properties: g.some(nil, map[string][]string{
			"Custom Text": {"a\r\n", `{"n": "é"}`, "${literal(2):plus(3)} $${x}", " "}, "Batch Size": {"1", "3"}, "Mime Type": {"application/json"},
			"Character Set": {"UTF-8", "ISO-8859-1", "UTF-16"}, "filename": {"a.txt"}, "note": {"${literal('é'):toUpper()}", "${missing}"},
		})}
	})
	length := func(_ string, f *file) { f.Content = fmt.Sprint(len(f.Content)) }
	g.each("GenerateFlowFile at random", 12, func() Case {
		return Case{Type: "GenerateFlowFile", Normalize: length, Properties: g.some(nil, map[string][]string{
			"File Size": {"0B", "1 KB", "1.5 kb", "10b"}, "Data Format": {"Text", "Binary"}, "Unique FlowFiles": booleans, "Batch Size": {"2"},
		})}
	})

	rows := func(n int) string {
		return strings.Join(times(n, func(i int) string {
			return fmt.Sprintf("%d,Zoë Müller %d,東京,%s,{\"total\": %d.50}{\"url\": \"https://example.com/%d\"}\r\n", i, i, pick(g, "ok", "ok", "ok", "late", "ERROR"), i%97, i)
		}), "")
	}
	replace := func(search, value, mode string) props {
		return props{"Search Value": search, "Replacement Value": value, "Evaluation Mode": mode, "Maximum Buffer Size": "10 MB"}
	}
	for name, p := range map[string]props{
		"ReplaceText default":    replace(`(?s)(^.*$)`, "[$1]", "Entire text"),
		"ReplaceText all":        replace(`(?s)(.*)`, "[$1]", "Entire text"),
		"ReplaceText lines":      replace(`^(.*)$`, "[$1]", "Line-by-Line"),
		"ReplaceText columns":    replace(`(.*?),(.*?),(.*?),(.*)`, "$3,$1", "Line-by-Line"),
		"ReplaceText word":       replace(`\b(late|ERROR)\b`, "<$1>", "Entire text"),
		"ReplaceText lookahead":  replace(`\}(?=\s*[\{])`, "},", "Entire text"),
		"ReplaceText literal":    {"Replacement Strategy": "Literal Replace", "Search Value": ",", "Replacement Value": ";"},
		"SplitText":              {"Line Split Count": "2", "Header Line Count": "1"},
		"ExtractText columns":    {"csv": `(.+),(.+),(.+),(.+)`, "total": `"total":\s*([\d.]+)`, "Maximum Buffer Size": "4 MB"},
		"ExtractText absent":     {"mail": `(\w+)@(\w+\.com)`, "Maximum Buffer Size": "4 MB"},
		"RouteOnContent":         {"Match Requirement": "content must contain match", "one": `\bJurassic\b`, "other": `(?i)warning|fatal`, "Content Buffer Size": "4 MB"},
		"RouteOnContent exactly": {"one": `(?s).*ERROR.*`, "Content Buffer Size": "4 MB"},
		"RouteText regex":        {"Matching Strategy": "Matches Regular Expression", "one": `^(.*?),(.*?),(.*?),ok,(..*)$`},
		"RouteText contains":     {"Matching Strategy": "Contains", "one": "error", "Ignore Case": "true"},
		"ConvertCharacterSet":    {"Input Character Set": "UTF-8", "Output Character Set": "UTF-16LE"},
	} {
		g.loadsOf(name, Case{Properties: p}, rows, 5, 20_000)
	}
	for name, p := range map[string]props{"small": {"Batch Size": "5000", "File Size": "200 B"}, "large": {"File Size": "8 MB"}} {
		p["Unique FlowFiles"] = "true"
		g.load("GenerateFlowFile "+name, func() Case { return Case{Type: "GenerateFlowFile", Properties: p, Normalize: length} })
	}
})
