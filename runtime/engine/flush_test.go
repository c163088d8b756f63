package engine_test

import (
	"errors"
	"strconv"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/merge"
)

func TestUntilIdleKeepsASetWhoseLastFragmentIsStuck(t *testing.T) {
	simulate(t, func(r *rig) {
		fault := errors.New("the server is down")
		r.add("p", transformer(func(c ctx, s session, f *flowFile) error {
			index, _ := strconv.Atoi(contentOf(f))
			if index == 2 && fault != nil {
				return component.Retry(fault)
			}
			f.Set("fragment.identifier", "set")
			f.Set("fragment.index", strconv.Itoa(index))
			f.Set("fragment.count", "3")
			return forward(c, s, f)
		}))
		r.addType("merge", merge.MergeContent, map[string]string{"Merge Strategy": "Defragment"})
		r.connect("in", "feed", "", "p")
		r.connect("fragments", "p", "success", "merge")
		r.connect("out", "merge", "merged", "end")
		if r.untilIdle("0", "1", "2") == nil {
			r.Error("the first run did not fail")
		}
		fault = nil
		r.must(r.untilIdle())
		r.wantOut("012")
	})
}
