package text_test

import (
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/text"
)

const (
	strategy    = "Replacement Strategy"
	search      = "Search Value"
	replacement = "Replacement Value"
	mode        = "Evaluation Mode"
	entire      = "Entire text"

	// runaway needs the backtracking engine, whose stack it exhausts on runawayText.
	runaway = `(?=a)(?:(a)|(b))*\1c`
)

var (
	runawayText = strings.Repeat("a", 1<<20)
	attributes  = properties{
		"dir": `C:\temp\new`, "quoted": `say \"hi\"`, "price": "US$ 5 or $1", "dots": "a.b", "outer": "<${dots}>", "loop": "${loop}", "han": "字",
	}
)

func TestReplaceText(t *testing.T) {
	big := strings.Repeat("a line\n", 200_000)
	for name, test := range map[string]struct {
		properties    properties
		content, want string
	}{
		"an attribute keeps its backslashes": {properties{search: "(DIR)", replacement: "${dir}", mode: entire}, "in DIR", `in C:\temp\new`},
		"and its escaped quotes":             {properties{replacement: `{"msg":"${quoted}"}`, mode: entire}, "old", `{"msg":"say \"hi\""}`},
		"and its dollars":                    {properties{replacement: "$1: ${price}", mode: entire}, "tea", "tea: US$ 5 or $1"},
		"a backslash before an expression":   {properties{replacement: `\${dots}\\${dots}`}, "x", `a.b\a.b`},
		"numbers that name no group":         {properties{search: "(x)", replacement: "$1 is $8 or $9"}, "x", "x is $8 or $9"},
		"a dollar before a letter":           {properties{search: "(x)", replacement: `$.a\$1`}, "x", `$.a\$1`},
		"an attribute is searched as text":   {properties{search: "^${dots}", replacement: "!"}, "a.b\naxb", "!\naxb"},
		".* replaces once":                   {properties{"Regular Expression": ".*", replacement: "$1"}, "a\r\nb", "$1\r\n$1"},
		"append":                             {properties{strategy: "Append", replacement: ";"}, "a\r\n\nb", "a;\r\n;\nb;"},
		"the last line":                      {properties{strategy: "Append", replacement: ";", "Line-by-Line Evaluation Mode": "Last-Line"}, "a\nb\n", "a\nb;\n"},
		"surround has no size limit":         {properties{strategy: "Surround", "Text to Prepend": "[", "Text to Append": "]", mode: entire}, big, "[" + big + "]"},
		"nor have lines":                     {properties{search: "line", replacement: "row"}, big, strings.ReplaceAll(big, "line", "row")},
		"variables":                          {properties{strategy: "Substitute Variables"}, "${outer} ${no:-none} $${dots} ${open", "<a.b> none ${dots} ${open"},
		"bytes that are not UTF-8":           {properties{search: "a(?=.)", replacement: "b"}, "a\xe9a\xff", "b\xe9b\xff"},
		"Latin-1":                            {properties{search: "é", replacement: "ü", "Character Set": "ISO-8859-1", mode: entire}, "caf\xe9", "caf\xfc"},
		"UTF-16 by lines":                    {properties{search: "^a", replacement: "b", "Character Set": "UTF-16LE"}, "a\x00\n\x00a\x00", "b\x00\n\x00b\x00"},
	} {
		t.Run(name, func(t *testing.T) {
			h := componenttest.New(t, text.ReplaceText, test.properties)
			if got := h.Run(file{Attributes: attributes, Content: test.content}).Contents("success"); !slices.Equal(got, []string{test.want}) {
				t.Errorf("got %.80q, want %.80q\n%s", got, test.want, h.Log())
			}
		})
	}
}

func TestReplaceTextFails(t *testing.T) {
	for cause, test := range map[string]struct {
		properties properties
		content    string
	}{
		"line 2 is 9000 bytes": {properties{"Maximum Buffer Size": "1 KB"}, "a\n" + strings.Repeat("x", 9000)},
		"U+5B57":               {properties{replacement: "${han}", "Character Set": "ISO-8859-1"}, "a"},
		"refers to itself":     {properties{strategy: "Substitute Variables"}, "${loop}"},
		"backtracks too much":  {properties{search: runaway}, runawayText},
	} {
		t.Run(cause, func(t *testing.T) {
			h := componenttest.New(t, text.ReplaceText, test.properties)
			got := h.Run(file{Attributes: attributes, Content: test.content}).Contents("failure")
			if !slices.Equal(got, []string{test.content}) || !strings.Contains(h.Log(), cause) {
				t.Errorf("failure has %.40q, and the log is:\n%s", got, h.Log())
			}
		})
	}
}

func TestReplaceTextKeepsTheFlowFileWhenAGroupIsMissing(t *testing.T) {
	settings := properties{search: "a"}
	if problems := componenttest.Problems(text.ReplaceText, settings); len(problems) != 1 || problems[0].Severity != component.Warning {
		t.Errorf("want one warning, got %v", problems)
	}
	h := componenttest.New(t, text.ReplaceText, settings)
	if out := h.Run(file{Content: "a"}); len(out) > 0 || h.Pending() != 1 {
		t.Errorf("got %v, with %d pending", out, h.Pending())
	}
}
