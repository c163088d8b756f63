//go:build differential

package differential

import (
	"fmt"
	"strings"
)

var _ = family("xpath", func(g *generator) {
	text := func() string {
		return pick(g, "7", "Zoë 😀", "a &amp; b &lt; c &gt; d", " padded ", "<![CDATA[<b> & ]]>", "two\r\nlines", "&#233;&#13;", `"q" 'a'`, "", "a<!-- note -->b")
	}
	documents := func() []file {
		return times(3, func(int) file {
			gap := pick(g, "", "\n  ", "\r\n\t")
			items := times(g.IntN(4), func(i int) string {
				return fmt.Sprintf(`<item id="%d" note=%s><name>%s</name><price>%s</price>%s</item>`, i, pick(g, `"é"`, `'"&lt;&amp;>'`, `""`, "'a\nb'"), text(), pick(g, "3", "8.5", "12"), pick(g, "", "<none/>", "<x:tag x:k='v'>t</x:tag>"))
			})
			return file{Attributes: props{"filename": "a.xml"}, Content: pick(g, "", "", `<?xml version="1.0"?>`+"\n", "\ufeff"+`<?xml version='1.0' encoding='utf-8'?>`, "<!-- top -->") +
				`<order xmlns:x="urn:x" id="7">` + gap + "<title>" + text() + "</title>" + gap + strings.Join(items, gap) + "</order>" + pick(g, "", "\n")}
		})
	}
	values := []string{
		"/order/title/text()", "/order/@id", "//item[1]/@note", "//item/@id", "/order/missing", "count(//item)", "sum(//price)", "string(/order/title)", "//item[price > 5][1]/name/text()",
		"normalize-space(/order/title)", "concat(/order/@id, '-', count(//name))", "boolean(//none)", "local-name(/*)", "//*[local-name()='tag']/text()", "//item[last()]/price/text()",
		"string-length(/order/title)", "//comment()", "/order/@id * 1.5", "upper-case(/order/title)", "string-join(//price, ',')", "//*:tag/@*",
	}
	texts := []string{"/order/title/text()", "//item[last()]/price/text()", "/comment()", "/order/missing", "count(//item)", "string(/order/title)"}
	elements := []string{"/order/title", "//item[@id='1']/name", "//item/price", "//none", "//*:tag"}
	g.each("EvaluateXPath as text", 120, func() Case {
		p := props{"Destination": pick(g, "flowfile-attribute", "flowfile-content"), "Return Type": "string", "one": pick(g, append(values, append(elements, "/", "/order/item[1]")...)...)}
		return Case{Type: "EvaluateXPath", Properties: p, Inputs: documents()}
	})
	g.each("EvaluateXPath as nodes", 120, func() Case {
		p := props{"Destination": pick(g, "flowfile-attribute", "flowfile-content"), "Return Type": pick(g, "auto-detect", "nodeset"), "one": pick(g, append(elements, texts...)...)}
		return Case{Type: "EvaluateXPath", Properties: p, Inputs: documents()}
	})
	g.each("SplitXml", 80, func() Case {
		inputs := documents()
		for i := range inputs {
			inputs[i].Content = strings.NewReplacer("<!-- note -->", "", "&#13;", "").Replace(inputs[i].Content)
		}
		return Case{Type: "SplitXml", Properties: props{"Split Depth": pick(g, "1", "1", "2", "3")}, Inputs: inputs}
	})
	odd := []string{
		"", "text", "<a><b>1</b>", "<a><b>1</c></a>", "<a><b>1</b></a><a/>", "<a><b>1</b></a>text", "text<a><b>1</b></a>", "<a><b>&nbsp;</b></a>", "<a><b>x & y</b></a>",
		`<?xml version="1.1"?><a><b>1</b></a>`, "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><a><b>caf\xe9</b></a>", "<a><b>caf\xe9</b></a>",
		encoded(`<?xml version="1.0" encoding="UTF-16"?><a><b>é</b></a>`, "UTF-16"), "<!DOCTYPE a><a><b>1</b></a>", "<a><b>\x01</b></a>", "<a><b k=1>1</b></a>",
		`<a xmlns:xsi="urn:i" xmlns="urn:a" xmlns:p="urn:p" xmlns:c="urn:c"><b k="1" xmlns:p="urn:q">1</b></a>`,
		`<a xmlns="urn:a"><b>1</b><b xmlns="urn:b"><c/></b></a>`, `<a><b xmlns:p="urn:p" p:k="1">1</b><b>2</b></a>`, "<a><b>x<!-- note -->y<?pi data?></b></a>", "<a><b>&#13;</b></a>",
	}
	known := map[string]string{}
	for _, content := range []string{"<a><p:b>1</p:b></a>", "\n<?xml version=\"1.0\"?><a><b>1</b></a>", `<a><b k="1" k="2">1</b></a>`} {
		known[content] = "a prefix that is not declared"
	}
	g.odd(Case{Type: "EvaluateXPath", Properties: props{"Destination": "flowfile-attribute", "b": "/a/b"}}, odd, known)
	known["<a><b>x<!-- note -->y<?pi data?></b></a>"], known["<a><b>&#13;</b></a>"] = "Drops comments and instructions", "Drops comments and instructions"
	g.odd(Case{Type: "SplitXml"}, odd, known)
	for path, row := range map[string]string{"/a": "indents a node", "/a/@k": "an attribute as a node"} {
		g.add("EvaluateXPath of "+row, Case{Type: "EvaluateXPath", Properties: props{"v": path}, Inputs: []file{{Content: `<a k="v"><b/></a>`}}, Known: row})
	}

	order := func(n int) string {
		return "<order>" + strings.Join(times(n, func(i int) string {
			return fmt.Sprintf("\n  <item id=\"%d\"><name>Zoë &amp; 東京 %d</name><price currency=\"EUR\">%d.50</price></item>", i, i, i%97)
		}), "") + "</order>"
	}
	g.loadsOf("EvaluateXPath", Case{Properties: props{"Destination": "flowfile-attribute", "name": "/order/item[@id='3']/name", "n": "count(//price[. > 50])"}}, order, 10, 20_000)
	g.loadsOf("SplitXml", Case{}, order, 10, 20_000)
})
