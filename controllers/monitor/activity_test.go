package monitor

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/flow"
)

func orders() (*v1alpha1.FlowDefinition, *flow.Plan) {
	def := &v1alpha1.FlowDefinition{}
	def.Name, def.Namespace, def.Status.Replicas, def.Status.ReadyReplicas = "orders", "shop", 1, 1
	def.Spec.KPIs = map[string]v1alpha1.KPI{
		"backlog": {Processor: "Send", Metric: "queuedFlowFiles", Above: new(intstr.FromInt32(5000)), For: "1 min"},
		"quiet":   {Group: `{{ "G`, Metric: "flowFilesOut", Below: new(intstr.FromInt32(1)), Window: "2 min"},
	}
	return def, &flow.Plan{
		Name: "orders", Groups: []flow.Group{{ID: "g", Name: `{{ "G`}},
		Nodes: []flow.Node{
			{Component: flow.Component{ID: "take", Name: "Take"}, Kind: flow.Funnel},
			{Component: flow.Component{ID: "send", Name: `{{ "G/Send`}, Kind: flow.Funnel, Group: "g"},
		},
		Connections: []flow.Connection{{ID: "q.1", Name: "to\nsend", From: "take", To: "send"}},
	}
}

func TestOnlyConclusionsChangeTheStatus(t *testing.T) {
	def, plan := orders()
	a, now, sent := &activity{plan: plan}, time.Now(), int64(0)
	started := now
	a.track(def)
	// pass checks what is announced in d, and returns how often the status changed.
	pass := func(d time.Duration, queued, rate int64, want ...string) (writes int) {
		t.Helper()
		var got []string
		for i := range int64(d / poll) {
			now, sent = now.Add(poll), sent+rate
			before := def.DeepCopy()
			for _, n := range a.update(def, now, map[string]admin.Status{"orders-0": {
				Time: now, Started: started, Components: map[string]admin.Component{"send": {In: admin.Volume{FlowFiles: sent}}},
				Connections: map[string]admin.Connection{"q.1": {Queued: admin.Volume{FlowFiles: queued + i%7*queued/10}}},
			}}, true) {
				got = append(got, n.reason+" "+n.kpi)
			}
			if !reflect.DeepEqual(before, def) {
				writes++
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("announced %q, want %q", got, want)
		}
		return writes
	}
	if writes := pass(time.Hour, 1000, 10); writes != 1 {
		t.Errorf("a busy, steady flow was written %d times", writes)
	}
	pass(50*time.Second, 9000, 0)
	pass(5*time.Minute, 9000, 0, "KPIBreached backlog", "KPIBreached quiet")
	if got := def.Status.Activity.Problem; got != `KPI "quiet" is breached` {
		t.Errorf("the newest problem is %s", got)
	}

	a = &activity{plan: plan} // the operator restarts
	a.track(def)
	if writes := pass(5*time.Minute, 9000, 0); writes != 0 {
		t.Errorf("a new operator wrote %d times", writes)
	}
	started, sent = now, 0 // and so does the worker
	pass(5*time.Minute, 0, 10, "KPIRecovered backlog", "KPIRecovered quiet")
	if got := def.Status.Activity; *got.QueuedFlowFiles != 0 || got.Problem != "" {
		t.Errorf("after recovery the activity is %+v", got)
	}
}
