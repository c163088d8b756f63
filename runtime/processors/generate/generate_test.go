package generate_test

import (
	"strings"
	"testing"
	"unicode"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/generate"
)

type properties = map[string]string

func TestRandomData(t *testing.T) {
	for name, test := range map[string]struct {
		properties     properties
		size, distinct int
		ascii          bool
	}{
		"empty by default": {properties{}, 0, 1, true},
		"the same text":    {properties{"File Size": "300 KB"}, 300 << 10, 1, true},
		"unique bytes":     {properties{"File Size": "1001 b", "Data Format": "Binary", "Unique FlowFiles": "true"}, 1001, 4, false},
	} {
		t.Run(name, func(t *testing.T) {
			test.properties["Batch Size"] = "2"
			h := componenttest.New(t, generate.GenerateFlowFile, test.properties)
			contents, names := map[string]bool{}, map[string]bool{}
			for _, f := range append(h.Run()["success"], h.Run()["success"]...) {
				contents[f.Content], names[f.Attributes["filename"]] = true, true
				ascii := !strings.ContainsFunc(f.Content, func(c rune) bool { return c > unicode.MaxASCII })
				if len(f.Content) != test.size || ascii != test.ascii {
					t.Errorf("got %d bytes: %.20q", len(f.Content), f.Content)
				}
			}
			if len(contents) != test.distinct || len(names) != 4 {
				t.Errorf("got %d different contents under %d names", len(contents), len(names))
			}
		})
	}
}

func TestCustomTextAndAttributesAreEvaluatedOnceARun(t *testing.T) {
	h := componenttest.New(t, generate.GenerateFlowFile, properties{
		"generate-ff-custom-text": "é ${UUID()}", "character-set": "ISO-8859-1", "mime-type": "text/plain",
		"Batch Size": "2", "filename": "${UUID()}.txt",
	})
	first, second := h.Run()["success"], h.Run()["success"]
	if len(first) != 2 || len(second) != 2 {
		t.Fatalf("got %v and %v", first, second)
	}
	f := first[0]
	if !strings.HasPrefix(f.Content, "\xe9 ") || f.Attributes["mime.type"] != "text/plain" || !strings.HasSuffix(f.Attributes["filename"], ".txt") {
		t.Errorf("got %q", f)
	}
	if f.Content != first[1].Content || f.Attributes["filename"] != first[1].Attributes["filename"] {
		t.Errorf("one run gave %q", first)
	}
	if f.Content == second[0].Content || f.Attributes["filename"] == second[0].Attributes["filename"] {
		t.Errorf("two runs both gave %q", f)
	}
}

func TestCustomTextIsNotRandom(t *testing.T) {
	for key, value := range (properties{"Unique FlowFiles": "true", "Data Format": "Binary"}) {
		if !componenttest.Problems(generate.GenerateFlowFile, properties{"Custom Text": "x", key: value}).HasErrors() {
			t.Errorf("Custom Text was accepted with %s: %s", key, value)
		}
	}
}
