package text_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/text"
)

type (
	properties = map[string]string
	file       = componenttest.File
)

func TestVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/vectors.jsonl", text.SplitText, text.ReplaceText, text.ExtractText)
}

func TestSplitText(t *testing.T) {
	long := strings.Repeat("x", 300_000)
	for name, test := range map[string]struct {
		properties properties
		content    string
		want       []string
	}{
		"mixed endings cost no text":   {properties{"Line Split Count": "2"}, "ab\n\r\ncd", []string{"ab", "cd"}},
		"a size limit costs no text":   {properties{"Line Split Count": "0", "Maximum Fragment Size": "4 B"}, "ab\ncd\r\n", []string{"ab", "cd\r\n"}},
		"a marker that finds nothing":  {properties{"Line Split Count": "1", "Header Line Marker Characters": "#"}, "a\nb\n", []string{"a", "b"}},
		"lines longer than the window": {properties{"Line Split Count": "1", "Header Line Count": "1"}, "h\n" + long + "\r" + long, []string{"h\n" + long, "h\n" + long}},
	} {
		t.Run(name, func(t *testing.T) {
			got := componenttest.New(t, text.SplitText, test.properties).Run(file{Content: test.content}).Contents("splits")
			if !slices.Equal(got, test.want) {
				t.Errorf("got %.40q, want %.40q", got, test.want)
			}
		})
	}
}

func TestSplitTextNumbersManyPieces(t *testing.T) {
	const count = 30_000
	var content strings.Builder
	for i := range count {
		fmt.Fprintf(&content, "this is line %d\n", i+1)
	}
	out := componenttest.New(t, text.SplitText, properties{"Line Split Count": "1"}).Run(file{Content: content.String()})
	if len(out["splits"]) != count || len(out["original"]) != 1 {
		t.Fatalf("got %d pieces and %d originals", len(out["splits"]), len(out["original"]))
	}
	for i, piece := range out["splits"] {
		index := strconv.Itoa(i + 1)
		if a := piece.Attributes; piece.Content != "this is line "+index || a["fragment.index"] != index ||
			a["fragment.count"] != strconv.Itoa(count) || a["fragment.identifier"] != out["original"][0].Attributes["fragment.identifier"] {
			t.Fatalf("piece %s is %v", index, piece)
		}
	}
}

// discard is a session that keeps nothing, which leaves a processor's own cost.
type discard struct{ component.Session }

func (discard) Transfer(*component.FlowFile, string) {}
func (discard) Publish() error                       { return nil }

func BenchmarkSplitText(b *testing.B) {
	const lines = 50_000
	settings := component.Settings{Properties: component.Properties{"Line Split Count": {Text: "1"}}}
	p, err := text.SplitText.NewTransformer(text.SplitText.Configure(settings, &component.Host{Log: slog.Default()}))
	if err != nil {
		b.Fatal(err)
	}
	content := component.ContentOf([]byte(strings.Repeat(strings.Repeat("x", 399)+"\n", lines)))
	for b.Loop() {
		f := component.NewFlowFile()
		f.Content = content
		if err := p.Transform(b.Context(), discard{}, f); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lines), "ns/FlowFile")
}
