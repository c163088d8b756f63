package merge_test

import (
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/merge"
)

type (
	properties = map[string]string
	file       = componenttest.File
)

func TestVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/vectors.jsonl", merge.MergeContent)
}

// files makes a FlowFile of each character, which is also its attribute k.
func files(contents string) (inputs []file) {
	for _, c := range contents {
		inputs = append(inputs, file{Attributes: properties{"k": string(c)}, Content: string(c)})
	}
	return inputs
}

// expect compares the results, each as its content and the first word of its reason.
func expect(t *testing.T, out componenttest.Outputs, want ...string) {
	t.Helper()
	var got []string
	for _, f := range out["merged"] {
		reason, _, _ := strings.Cut(f.Attributes["merge.reason"], "_")
		got = append(got, f.Content+" "+reason)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %.80q, want %.80q", got, want)
	}
}

func TestBinPacking(t *testing.T) {
	for name, test := range map[string]struct {
		properties    properties
		inputs        string
		want, flushed []string
	}{
		"all that is queued goes in first": {
			properties{"Maximum Number of Entries": "2500"}, strings.Repeat("x", 4000),
			[]string{strings.Repeat("x", 2500) + " MAX", strings.Repeat("x", 1500) + " MIN"}, nil,
		},
		"the oldest bin makes room": {
			properties{"Correlation Attribute Name": "k", "Minimum Number of Entries": "9", "Maximum number of Bins": "2"}, "abacd",
			[]string{"aa BIN", "b BIN"}, []string{"c TIMEOUT", "d TIMEOUT"},
		},
		"an isolated terminator": {
			properties{"Bin Termination Check": "${k:equals('.')}", "FlowFile Insertion Strategy": "Isolated", "Minimum Number of Entries": "9"}, "ab.c",
			[]string{"ab BIN", ". BIN"}, []string{"c TIMEOUT"},
		},
		"1.x keys": {
			properties{"Delimiter Strategy": "Text", "Header File": "${k}:", "Demarcator File": ",", "Footer File": "."}, "ab",
			[]string{"a:a,b. MIN"}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := componenttest.New(t, merge.MergeContent, test.properties)
			expect(t, h.Run(files(test.inputs)...), test.want...)
			expect(t, h.Flush(), test.flushed...)
		})
	}
}

func TestAnOldBinIsMerged(t *testing.T) {
	h := componenttest.New(t, merge.MergeContent, properties{"Minimum Number of Entries": "9", "Max Bin Age": "1 sec"})
	out := h.Run(files("a")...)
	for deadline := time.Now().Add(time.Minute); len(out) == 0 && time.Now().Before(deadline); out = h.Run() {
		time.Sleep(50 * time.Millisecond)
	}
	expect(t, out, "a TIMEOUT")
}

func TestAnOpenBinSurvivesARestart(t *testing.T) {
	h := componenttest.New(t, merge.MergeContent, properties{"Minimum Number of Entries": "3"})
	expect(t, h.Run(files("ab")...))
	h.Restart()
	out := h.Run(files("c")...)
	expect(t, out, "abc MIN")
	for _, f := range out["original"] {
		if f.Attributes["merge.uuid"] != out["merged"][0].Attributes["uuid"] {
			t.Errorf("%v does not name the result", f)
		}
	}
}

func TestABinLargerThanItsShareOfMemory(t *testing.T) {
	var inputs []file
	var want strings.Builder
	for i := range 120 {
		inputs = append(inputs, file{Content: strings.Repeat(strconv.Itoa(1000+i), 50_000)})
		want.WriteString(inputs[i].Content)
	}
	h := componenttest.New(t, merge.MergeContent, properties{"Minimum Number of Entries": "120"})
	expect(t, h.Run(inputs[:50]...))
	expect(t, h.Run(inputs[50:100]...))
	h.Restart()
	expect(t, h.Run(inputs[100:]...), want.String()+" MIN")
}

func fragments(id string, count int, indexes string) []file {
	inputs := files(indexes)
	for _, f := range inputs {
		f.Attributes["fragment.identifier"], f.Attributes["fragment.index"], f.Attributes["fragment.count"] = id, f.Content, strconv.Itoa(count)
	}
	return inputs
}

func TestDefragment(t *testing.T) {
	const replayed = "5a1f0d1e-0000-5000-8000-000000000001"
	settings := properties{"Merge Strategy": "Defragment", "Maximum Number of Bins": "2"}
	expectFailure := func(t *testing.T, h *componenttest.Harness, out componenttest.Outputs, cause string, want ...string) {
		t.Helper()
		if got := out.Contents("failure"); !slices.Equal(got, want) || !strings.Contains(h.Log(), cause) {
			t.Errorf("failure has %q, want %q; the log is:\n%s", got, want, h.Log())
		}
	}
	t.Run("a repeated fragment is merged once", func(t *testing.T) {
		h := componenttest.New(t, merge.MergeContent, settings)
		expect(t, h.Run(fragments(replayed, 4, "12234")...), "1234 MAX")
		expectFailure(t, h, h.Flush(), "are repeats", "2")
	})
	t.Run("a late repeat gives way to other sets", func(t *testing.T) {
		h := componenttest.New(t, merge.MergeContent, settings)
		expect(t, h.Run(slices.Concat(fragments("a", 2, "5"), fragments(replayed, 2, "21"))...), "12 MAX")
		expect(t, h.Run(fragments(replayed, 2, "2")...))
		expectFailure(t, h, h.Run(fragments("b", 2, "7")...), "are repeats", "2")
		expect(t, h.Run(slices.Concat(fragments("a", 2, "6"), fragments("b", 2, "8"))...), "56 MAX", "78 MAX")
	})
	t.Run("an identifier may serve set after set", func(t *testing.T) {
		expect(t, componenttest.New(t, merge.MergeContent, settings).Run(fragments("join", 2, "1122")...), "12 MAX", "12 MAX")
	})
	t.Run("an incomplete set fails", func(t *testing.T) {
		h := componenttest.New(t, merge.MergeContent, settings)
		h.Run(fragments("a", 3, "12")...)
		expectFailure(t, h, h.Flush(), "has 2 fragments, and its fragment.count is 3", "1", "2")
	})
	t.Run("so does one with a bad index", func(t *testing.T) {
		h := componenttest.New(t, merge.MergeContent, settings)
		expectFailure(t, h, h.Run(fragments("a", 2, "1x")...), "not a whole number", "1", "x")
	})
}

func TestInvalidSettings(t *testing.T) {
	for property, settings := range map[string]properties{
		"Minimum Number of Entries": {"Minimum Number of Entries": "1001"},
		"Minimum Group Size":        {"Minimum Group Size": "2 KB", "Maximum Group Size": "1 KB"},
		"Max Bin Age":               {"Max Bin Age": "500 ms"},
		"Bin Termination Check":     {"Bin Termination Check": "${last}"},
	} {
		if problems := componenttest.Problems(merge.MergeContent, settings); len(problems) != 1 || problems[0].Property != property {
			t.Errorf("%v gave %v", settings, problems)
		}
	}
}

// replay is a session that gives the same FlowFiles again and again, and keeps
// nothing, which leaves the processor's own cost.
type replay struct {
	component.Session
	inputs, copies []component.FlowFile
	queue          []*component.FlowFile
}

type nowhere struct{ io.Writer }

func (nowhere) WriteString(s string) (int, error)  { return len(s), nil }
func (nowhere) Finish() (component.Content, error) { return component.Content{}, nil }
func (nowhere) Release()                           {}

func (*replay) Transfer(*component.FlowFile, string) {}
func (*replay) NewWriter() component.Writer          { return nowhere{io.Discard} }

func (r *replay) Get(limit int) (batch []*component.FlowFile) {
	n := min(limit, len(r.queue))
	batch, r.queue = r.queue[:n], r.queue[n:]
	return batch
}

func (r *replay) refill() {
	r.copies = append(r.copies[:0], r.inputs...)
	r.queue = make([]*component.FlowFile, len(r.copies))
	for i := range r.copies {
		r.queue[i] = &r.copies[i]
	}
}

func BenchmarkMergeContent(b *testing.B) {
	p, err := merge.MergeContent.NewProcessor(merge.MergeContent.Configure(component.Settings{}, &component.Host{Log: slog.Default()}))
	if err != nil {
		b.Fatal(err)
	}
	parent, s := component.NewFlowFile(), &replay{}
	for i := range 12 {
		parent.Set("shared."+strconv.Itoa(i), "value")
	}
	for i := range 1000 {
		f := parent.Child()
		f.Content = component.ContentOf(make([]byte, 400))
		for _, key := range []string{"fragment.size", "fragment.index", "id", "kind", "amount", "derived"} {
			f.Set(key, strconv.Itoa(i))
		}
		f.Set("mime.type", "application/json")
		s.inputs = append(s.inputs, *f)
	}
	for b.Loop() {
		s.refill()
		if err := p.Trigger(b.Context(), s); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(s.inputs)), "ns/FlowFile")
}
