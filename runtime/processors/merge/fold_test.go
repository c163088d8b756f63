package merge_test

import (
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/merge"
)

func TestALargeBinIsFoldedAndMergesTheSame(t *testing.T) {
	properties := map[string]string{
		"Minimum Number of Entries": "3000", "Maximum Number of Entries": "3000",
		"Delimiter Strategy": "Text", "Header": "[", "Demarcator": ",", "Footer": "]",
	}
	var inputs []componenttest.File
	for i := range 3000 {
		inputs = append(inputs, componenttest.File{Content: strconv.Itoa(i), Attributes: map[string]string{
			"same": "x", "mostly": strconv.FormatBool(i == 700), "mime.type": "text/plain", "segment.original.filename": strconv.Itoa(i),
		}})
	}
	want := componenttest.New(t, merge.MergeContent, properties).Run(inputs...)["merged"]

	h := componenttest.New(t, merge.MergeContent, properties, componenttest.Terminate("original"))
	h.Run(inputs[:1000]...)
	h.Restart()
	if h.Run(inputs[1000:2999]...); h.Pending() > 300 {
		t.Errorf("the bin holds %d FlowFiles", h.Pending())
	}
	got := h.Run(inputs[2999])["merged"]
	for _, f := range append(got, want...) {
		delete(f.Attributes, "uuid")
		delete(f.Attributes, "merge.bin.age")
	}
	if diff := cmp.Diff(want, got); diff != "" || len(got) != 1 {
		t.Error(len(got), diff)
	}
}
