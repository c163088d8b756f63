package xpath_test

import (
	"os"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/xmlscan"
	"millrace.dev/millrace/runtime/xpath"
)

func read(t testing.TB, text string) *xpath.Node {
	t.Helper()
	document, err := xmlscan.OpenDocument(strings.NewReader(text), true)
	if err != nil {
		t.Fatal(err)
	}
	root, err := xpath.Read(document)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func file(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func answer(root *xpath.Node, source string) string {
	e, err := xpath.Compile(source)
	if err != nil {
		return "error"
	}
	value, err := e.Evaluate(root)
	if err != nil {
		return "error"
	}
	return strings.ReplaceAll(xpath.String(value), "\n", `\n`)
}

// saxon.tsv has the answers of Saxon-HE 12.9, which NiFi uses, for orders.xml.
func TestAgreesWithSaxon(t *testing.T) {
	root := read(t, file(t, "orders.xml"))
	for line := range strings.Lines(file(t, "saxon.tsv")) {
		source, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if got := answer(root, source); got != want {
			t.Errorf("%s gives %q, want %q", source, got, want)
		}
	}
}

func TestXPath1AnswersWhereSaxonHasNone(t *testing.T) {
	root := read(t, file(t, "orders.xml"))
	for source, want := range map[string]string{
		"name(//item/following-sibling::*[2])": "p:note", "contains(//div, 4)": "true", "//order[@state > 1]": "", "//p:note/@p:by": "é",
	} {
		if got := answer(root, source); got != want {
			t.Errorf("%s gives %q, want %q", source, got, want)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for source, want := range map[string]string{
		"/a eq 'x'":               `"eq 'x'" where the end should be`,
		"/a[1":                    "ends where ] should be",
		"'a":                      "closing quote",
		"tokenize(/a, ',')":       "no function tokenize()",
		"/a/string()":             "string() as a step",
		"namespace::*":            "no axis namespace::",
		"count()":                 "does not take 0 arguments",
		strings.Repeat("(", 1000): "levels deep",
	} {
		if _, err := xpath.Compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s gives %v, want %s", source, err, want)
		}
	}
}

func TestXMLIsReadBackTheSame(t *testing.T) {
	const document = `<?a b?><r xmlns="u" k="&#34;&#xA;&lt;'"><!--c--> x &amp; &lt;y&gt;&#xD;<e/></r>`
	if got := read(t, document).XML(); got != document {
		t.Errorf("got %s", got)
	}
}

// Each of these would take hours if it looked at every pair of nodes.
func TestManySiblings(t *testing.T) {
	root := read(t, "<r>"+strings.Repeat("<a>1</a>", 200_000)+"</r>")
	for source, want := range map[string]string{
		"sum(//a)": "200000", "count(//a/following-sibling::a[1])": "199999", "count(/r/a[position() = last()])": "1", "count(//a/..)": "1",
	} {
		if got := answer(root, source); got != want {
			t.Errorf("%s gives %s", source, got)
		}
	}
}

func FuzzExpression(f *testing.F) {
	root := read(f, `<a b="1"><c>2</c>x</a>`)
	for line := range strings.Lines(file(f, "saxon.tsv")) {
		source, _, _ := strings.Cut(line, "\t")
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if first := answer(root, source); answer(root, source) != first {
			t.Error("evaluating changed the document")
		}
	})
}
