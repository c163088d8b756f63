package flow_test

import (
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/processors/generate"
)

func TestARepeatingSourceMustSayWhereItRuns(t *testing.T) {
	for _, c := range []struct {
		workers         int
		primaryOnly     *bool
		refused, single bool
	}{{1, nil, false, true}, {2, nil, true, true}, {2, new(true), false, false}, {2, new(false), false, false}} {
		plan, problems := flow.Compile(flow.Spec{MaxWorkers: c.workers, Processors: map[string]flow.ProcessorSpec{
			"Make": {Type: "GenerateFlowFile", AutoTerminate: []string{"success"}, Scheduling: flow.SchedulingSpec{PrimaryOnly: c.primaryOnly}},
		}}, component.NewRegistry(generate.GenerateFlowFile))
		if problems.HasErrors() != c.refused || plan.SingleWorker != c.single {
			t.Errorf("%+v: got SingleWorker %t and %v", c, plan.SingleWorker, problems)
		}
	}
}

func TestAGroupKeepsItsLimits(t *testing.T) {
	limited := group("Batch", object{"flowFileConcurrency": "SINGLE_BATCH_PER_NODE", "flowFileOutboundPolicy": "BATCH_OUTPUT"})
	plan := compile(t, flow.Spec{Source: file(with(making(nil), object{"processGroups": list{limited}}))})
	if g := plan.Groups[0]; g.Concurrency != flow.SingleBatch || !g.BatchOutput {
		t.Errorf("got %+v", g)
	}
}
