package xmlscan

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func trace(document string) (string, error) {
	var out strings.Builder
	s := New(strings.NewReader(document))
	for {
		switch kind, err := s.Next(); {
		case errors.Is(err, io.EOF):
			return out.String(), nil
		case err != nil:
			return "", err
		case kind == Start:
			fmt.Fprintf(&out, "(%s%q", s.Name, s.Attributes)
		case kind == End:
			fmt.Fprintf(&out, "%s)", s.Name)
		default:
			out.Write(s.Text)
		}
	}
}

const sample = "<?xml version='1.0'?>\r\n<!DOCTYPE a [<!-- it's --><!ENTITY e '>'>]><p:a xmlns:p='u' p:k = 'x\ny&#10;&lt;'>" +
	"1\r\n&amp;&#x4e2d;é<!-- c --><![CDATA[<&>]]><b/></p:a >\n"

func TestTokensAreTheSameWhereverTheBufferEnds(t *testing.T) {
	const want = `(a[{"k" "x y\n<"}]` + "1\n&中é<&>(b[]b)a)"
	for pad := 2048 - len(sample); pad <= 2048; pad++ {
		if got, err := trace(strings.Repeat(" ", pad) + sample); got != want || err != nil {
			t.Fatalf("after %d spaces: %q, %v", pad, got, err)
		}
	}
}

func TestFaultsNameTheLineAndTheCause(t *testing.T) {
	for document, want := range map[string]string{
		"<a>" + strings.Repeat("<b/>\n", 9000) + "</c>":            "line 9001: <a> is closed by </c>",
		`<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><a>&e;</a>`: "never expanded",
		"<a>\n<b>": "line 2: the document ends too soon", "<a>R & D</a>": "&amp;", "<a>1 < 2</a>": "&lt;", "<a k=1/>": `name="value"`,
		"id,name": "outside every element", "<a/><![CDATA[x]]>": "outside every element",
		"<a>\xe9</a>": "not UTF-8", strings.Repeat("<a>", MaxDepth+1): "deep",
	} {
		if _, err := trace(document); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", document, err, want)
		}
	}
}

func FuzzTextIsWhatTheStandardLibraryReads(f *testing.F) {
	f.Add("1\r\n&amp;&#x4e2d;é<!-- c --><![CDATA[<&>]]>")
	f.Add(sample)
	f.Fuzz(func(t *testing.T, inner string) {
		var want string
		document := "<a>" + inner + "</a>"
		got, err := trace(document)
		if err == nil && strings.Count(got, "(") == 1 && xml.Unmarshal([]byte(document), &want) == nil && got != "(a[]"+want+"a)" {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
