package merge_test

import (
	"slices"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/merge"
	"millrace.dev/millrace/runtime/services/json"
)

func TestMergeRecordVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/mergerecord.jsonl", merge.MergeRecord, json.TreeReader, json.Writer)
}

func mergeRecords(t *testing.T, key, value string) *componenttest.Harness {
	return componenttest.New(t, merge.MergeRecord, map[string]string{"record-reader": "in", "record-writer": "out", key: value},
		componenttest.Service("in", json.TreeReader, nil), componenttest.Service("out", json.Writer, nil))
}

func TestFragmentsKeepAllTheirFields(t *testing.T) {
	set := map[string]string{"fragment.identifier": "g", "fragment.count": "2"}
	out := mergeRecords(t, "merge-strategy", "Defragment").Run(
		componenttest.File{Attributes: set, Content: `{"a":1}`}, componenttest.File{Attributes: set, Content: `{"b":2}`})
	if want := []string{`[{"a":1,"b":null},{"a":null,"b":2}]`}; !slices.Equal(out.Contents("merged"), want) {
		t.Errorf("got %q", out)
	}
}

func TestARecordBinSurvivesARestartAndABrokenFlowFile(t *testing.T) {
	h := mergeRecords(t, "min-records", "3")
	out := h.Run(componenttest.File{Content: `[{"a":1},{"a":2}]`}, componenttest.File{Content: `[{"a":9},{`})
	if len(out) != 1 || len(out["failure"]) != 1 {
		t.Fatalf("got %q", out)
	}
	h.Restart()
	if out = h.Run(componenttest.File{Content: `{"a":3}`}); !slices.Equal(out.Contents("merged"), []string{`[{"a":1},{"a":2},{"a":3}]`}) {
		t.Errorf("got %q", out)
	}
}
