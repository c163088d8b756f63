package text_test

import (
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/text"
)

func TestRouteVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/route.jsonl", text.RouteText, text.RouteOnContent)
}

func TestRouteTextKeepsItsEncoding(t *testing.T) {
	h := componenttest.New(t, text.RouteText, map[string]string{"Matching Strategy": "Contains", "Character Set": "ISO-8859-1", "x": "é"})
	if got := h.Run(componenttest.File{Content: "caf\xe9\r\ntea\n"}).Contents("x"); !slices.Equal(got, []string{"caf\xe9\r\n"}) {
		t.Errorf("got %q", got)
	}
}

func TestConvertCharacterSetNeverDropsACharacter(t *testing.T) {
	h := componenttest.New(t, text.ConvertCharacterSet, map[string]string{"Input Character Set": "UTF-8", "Output Character Set": "latin1"})
	got := h.Run(componenttest.File{Content: "café"}, componenttest.File{Content: "東京"}).Contents("success")
	if !slices.Equal(got, []string{"caf\xe9"}) || h.Pending() != 1 || !strings.Contains(h.Log(), "U+6771") {
		t.Errorf("got %q, with %d pending", got, h.Pending())
	}
}

func TestRouteTextLooksPastAByteOrderMark(t *testing.T) {
	h := componenttest.New(t, text.RouteText, map[string]string{"Matching Strategy": "Starts With", "x": "ERROR"})
	if got := h.Run(componenttest.File{Content: "\ufeffERROR a\nok\n"}).Contents("x"); !slices.Equal(got, []string{"\ufeffERROR a\n"}) {
		t.Errorf("got %q", got)
	}
}
