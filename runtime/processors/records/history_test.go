package records_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/records"
	"millrace.dev/millrace/runtime/services/cache/cachetest"
	"millrace.dev/millrace/runtime/services/csv"
)

// A lostResult forgets what a transformer made.
type lostResult struct{ component.Session }

func (lostResult) Transfer(*component.FlowFile, string) {}

func TestDeduplicateAcrossFlowFilesAndReplays(t *testing.T) {
	twice := *records.DeduplicateRecord
	twice.NewTransformer = func(c *component.Config) (component.Transformer, error) {
		p, err := records.DeduplicateRecord.NewTransformer(c)
		return component.TransformFunc(func(ctx context.Context, s component.Session, f *component.FlowFile) error {
			_ = p.Transform(ctx, lostResult{s}, new(*f))
			return p.Transform(ctx, s, f)
		}), err
	}
	m := cachetest.Server(t, nil)
	h := componenttest.New(t, &twice, map[string]string{
		"deduplication-strategy": "multiple", "distributed-map-cache": "cache", "put-cache-identifier": "true",
		"record-hashing-algorithm": "none", "cache-identifier": "seen:${record.hash.value}", "id": "/id", "Record Reader": "in", "Record Writer": "out",
	}, cachetest.Share(m), componenttest.Service("in", csv.Reader, nil), componenttest.Service("out", csv.Writer, nil))
	cachetest.Put(t, m, "seen:id~z", "before")
	var many strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&many, "k%d\n", i)
	}
	got := h.Run(componenttest.File{Content: "id\na\nz\n" + many.String() + "a\n"}, componenttest.File{Content: "id\nb\nk1400\nb\n"})
	firsts, repeats := got.Contents("non-duplicate"), got.Contents("duplicate")
	if fmt.Sprint(firsts) != fmt.Sprint([]string{"id\na\n" + many.String(), "id\nb\n"}) || fmt.Sprint(repeats) != fmt.Sprint([]string{"id\nz\na\n", "id\nk1400\nb\n"}) {
		t.Errorf("got %.40q and the repeats %.40q", firsts, repeats)
	}
}
