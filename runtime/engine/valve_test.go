package engine_test

import (
	"testing"
	"time"

	"millrace.dev/millrace/runtime/flow"
)

// grouped puts a step that doubles each FlowFile, and then one that takes a second for each, in a group.
func (r *rig) grouped(group flow.Group) {
	r.add("double", transformer(func(_ ctx, s session, f *flowFile) error {
		s.Transfer(f.Clone(), "success")
		s.Transfer(f, "success")
		return nil
	}))
	slow, _ := r.add("slow", forward)
	slow.Schedule.Period = time.Second
	r.connect("in", "feed", "", "entrance")
	r.connect("a", "entrance", "", "double")
	r.connect("b", "double", "success", "slow")
	r.connect("c", "slow", "success", "exit").MaxCount = 1
	r.connect("out", "exit", "", "end")
	group.ID, group.Name = "g", "g"
	r.plan.Groups = []flow.Group{group, {ID: "inner", Parent: "g"}}
	for i := range r.plan.Nodes {
		switch n := &r.plan.Nodes[i]; n.ID {
		case "entrance":
			n.Group, n.Kind = "g", flow.InputPort
		case "exit":
			n.Group, n.Kind = "g", flow.OutputPort
		case "double", "slow":
			n.Group = "inner"
		}
	}
}

func TestAGroupTakesOneFlowFileAtATime(t *testing.T) {
	simulate(t, func(r *rig) {
		r.grouped(flow.Group{Concurrency: flow.SingleFlowFile})
		r.start("1", "2", "3")
		r.wantLen("in", 2)
		r.wantLen("out", 1)
		r.pass(1500 * time.Millisecond)
		r.wantLen("in", 1)
		r.pass(time.Minute)
		r.wantLen("out", 6)
	})
}

func TestAGroupReleasesABatchWhole(t *testing.T) {
	simulate(t, func(r *rig) {
		r.grouped(flow.Group{Concurrency: flow.SingleBatch, BatchOutput: true})
		r.start("1", "2", "3")
		r.put("in", "later")
		r.pass(4500 * time.Millisecond)
		r.wantLen("in", 1)
		r.wantLen("out", 0)
		r.pass(time.Second)
		r.wantLen("in", 0)
		r.wantLen("out", 6)
		r.pass(time.Minute)
		files, _ := r.take("out")
		for i, want := range "66666622" {
			if got, _ := files[i].Attribute("batch.output.exit"); got != string(want) {
				r.Errorf("FlowFile %d is of a batch of %s", i, got)
			}
		}
	})
}

func TestABatchCrossesWholeToTheNextGroup(t *testing.T) {
	simulate(t, func(r *rig) {
		r.grouped(flow.Group{Concurrency: flow.SingleFlowFile, BatchOutput: true})
		r.plan.Groups = append(r.plan.Groups, flow.Group{ID: "next", Name: "next", Concurrency: flow.SingleBatch, BatchOutput: true})
		slower, _ := r.add("slower", forward)
		slower.Group, slower.Schedule.Period = "next", time.Minute
		r.connect("d", "end", "", "slower")
		r.connect("e", "slower", "success", "last")
		r.connect("done", "last", "", "outside")
		for i := range r.plan.Nodes {
			if kind, ok := map[string]flow.Kind{"end": flow.InputPort, "last": flow.OutputPort}[r.plan.Nodes[i].ID]; ok {
				r.plan.Nodes[i].Group, r.plan.Nodes[i].Kind = "next", kind
			}
		}
		r.start("1", "2", "3", "4")
		r.pass(time.Hour)
		r.wantLen("done", 8)
		files, _ := r.take("done")
		for i, f := range files {
			if got, _ := f.Attribute("batch.output.last"); got != "2" {
				r.Errorf("FlowFile %d is of a batch of %s", i, got)
			}
		}
	})
}
