package xml_test

import (
	"slices"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/xml"
)

type (
	file  = componenttest.File
	props = map[string]string
)

const (
	declaration = `<?xml version="1.0" encoding="UTF-8"?>`
	orders      = "\ufeff" + declaration + `<orders xmlns="urn:o" xmlns:p="urn:p">` + "\r\n" +
		`<order id="1"><p:total>10</p:total><note>a &amp; <![CDATA[<b>]]></note></order><order id="2"><p:total>2.5</p:total></order></orders>`
)

func TestSplitXML(t *testing.T) {
	out := componenttest.New(t, xml.SplitXML, nil).Run(file{Content: orders})
	want := []string{
		declaration + `<order id="1" xmlns="urn:o" xmlns:p="urn:p"><p:total>10</p:total><note>a &amp; &lt;b&gt;</note></order>`,
		declaration + `<order id="2" xmlns="urn:o" xmlns:p="urn:p"><p:total>2.5</p:total></order>`,
	}
	if got := out.Contents("split"); !slices.Equal(got, want) || out["split"][1].Attributes["fragment.index"] != "1" {
		t.Errorf("got %q", out)
	}
	latin := `<?xml version="1.0" encoding="ISO-8859-1"?><a><b><c>` + "\xe9</c></b></a>"
	out = componenttest.New(t, xml.SplitXML, props{"Split Depth": "2"}).Run(file{Content: latin})
	if got := out.Contents("split"); !slices.Equal(got, []string{declaration + "<c>é</c>"}) {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsNotOneDocumentFails(t *testing.T) {
	bad := []file{{}, {Content: "<a><b/>"}, {Content: "<a/><a/>"}, {Content: `<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>`}}
	for _, h := range []*componenttest.Harness{
		componenttest.New(t, xml.SplitXML, nil), componenttest.New(t, xml.EvaluateXPath, props{"v": "/a", "Allow DTD": "true"}),
	} {
		if out := h.Run(bad...); len(out) != 1 || len(out["failure"]) != len(bad) {
			t.Errorf("got %q", out)
		}
	}
}

func TestEvaluateXPath(t *testing.T) {
	for path, want := range map[string]string{
		"/*:orders/*:order/@id": "1", "/orders": "", "//*[@id=1]/*:note": "a & <b>", "sum(//p:total)": "12.5", "count(//*:order) > 1": "true", "/none": "",
	} {
		out := componenttest.New(t, xml.EvaluateXPath, props{"Destination": "flowfile-attribute", "v": path}).Run(file{Content: orders})
		if got, set := out["matched"][0].Attributes["v"]; got != want || !set {
			t.Errorf("%s gives %q, want %q", path, got, want)
		}
	}
	for path, want := range map[string][2]string{
		"//*:order[2]/p:total": {"matched", declaration + "\n" + `<p:total xmlns="urn:o" xmlns:p="urn:p">2.5</p:total>` + "\n"},
		"count(/*)":            {"failure", orders},
		"//*:order":            {"failure", orders},
		"/none":                {"unmatched", orders},
	} {
		if out := componenttest.New(t, xml.EvaluateXPath, props{"v": path}).Run(file{Content: orders}); !slices.Equal(out.Contents(want[0]), want[1:]) {
			t.Errorf("%s gives %q", path, out)
		}
	}
}

func selects(t *testing.T, document, path, want string) {
	t.Helper()
	out := componenttest.New(t, xml.EvaluateXPath, props{"Destination": "flowfile-attribute", "v": path}).Run(file{Content: document})
	if len(out["matched"]) != 1 || out["matched"][0].Attributes["v"] != want {
		t.Errorf("%s gives %q, want %q", path, out, want)
	}
}

func TestXPathSeesTheWholeDocument(t *testing.T) {
	selects(t, `<a><![CDATA[<b>]]></a>`, "/a/text()", "<b>")
	selects(t, orders, "//*:note/text()", "a & <b>")
	selects(t, orders, "namespace-uri(//p:total)", "urn:p")
	selects(t, `<?xml version="1.0"?><?xml-stylesheet href="s"?><a/>`, "name(/*)", "a")
	selects(t, `<?xml version="1.0" encoding="ISO-8859-1"?><a xmlns:p="u"><p:b>`+"\xe9</p:b></a>", "//p:b", "é")
}

func TestXPathTakesTheFirstNodeInTheDocument(t *testing.T) {
	const document = `<r><a>1</a><b>2</b><c/></r>`
	selects(t, document, "//b | //a", "1")
	selects(t, document, "//c/preceding-sibling::*", "1")
	selects(t, document, "//c/preceding-sibling::*[1]", "2")
	out := componenttest.New(t, xml.EvaluateXPath, props{"v": "/"}).Run(file{Content: document})
	if !slices.Equal(out.Contents("matched"), []string{declaration + "\n" + document + "\n"}) {
		t.Errorf("/ gives %q", out)
	}
}

func TestXPathAddsNumbersThatAreIndented(t *testing.T) {
	selects(t, "<r><a>\n  1.5\n</a><a>2</a></r>", "sum(//a)", "3.5")
}

func TestXPathThatCannotBeEvaluated(t *testing.T) {
	out := componenttest.New(t, xml.EvaluateXPath, props{"v": "sum(//b)", "Return Type": "string"}).Run(file{Content: "<a><b>1</b><b>1,5</b></a>"})
	if len(out["failure"]) != 1 {
		t.Errorf("got %q", out)
	}
	for _, path := range []string{"/a eq 'x'", "//a except //b", "/a]"} {
		if len(componenttest.Problems(xml.EvaluateXPath, props{"v": path})) == 0 {
			t.Errorf("%s is accepted", path)
		}
	}
}

func TestUTF16(t *testing.T) {
	const document = `<?xml version="1.0" encoding="UTF-16"?><a><b>é</b></a>`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(document)
	for _, content := range []string{wide, document} {
		selects(t, content, "/a/b", "é")
		if out := componenttest.New(t, xml.SplitXML, nil).Run(file{Content: content}); !slices.Equal(out.Contents("split"), []string{declaration + "<b>é</b>"}) {
			t.Errorf("got %q", out)
		}
	}
}
