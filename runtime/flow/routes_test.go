package flow_test

import (
	"encoding/json"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/flow"
)

func TestRelationships(t *testing.T) {
	route := func(c connections, terminate ...string) flow.Spec {
		c["in"] = flow.ConnectionSpec{From: "A", To: "R", Relationships: []string{"success"}}
		return flow.Spec{Connections: c, Processors: processors{
			"A": {Type: "Make"}, "End": {Type: "Funnel"},
			"R": {Type: "Route", Layers: set(texts{"large": "x", "small": "y"}), AutoTerminate: terminate},
		}}
	}
	out := func(relationships ...string) connections {
		return connections{"out": {From: "R", To: "End", Relationships: relationships}}
	}
	equal(t, node(t, compile(t, route(out("large"), "small")), "R").Terminated, []string{"small"})
	compile(t, route(out("large")), `error invalid: R (Route): the relationship "small" leads nowhere…processors["R"].autoTerminate: ["small"]`)
	compile(t, route(out("large", "small", "smal"), "lage", "large"),
		`error invalid: …the connection "out" takes the relationship "smal"…did you mean "small"?`,
		`error invalid: …autoTerminate lists the relationship "lage"…did you mean "large"?`,
		`warning invalid: …autoTerminate has no effect on "large"`)
	compile(t, route(out()), `error invalid: …takes no relationship…["large", "small"]`)

	stale := making(nil, object{"autoTerminatedRelationships": list{"gone"}})
	stale["connections"] = list{queue("a", "out", "success", "gone")}
	plan := compile(t, flow.Spec{Source: file(stale)}, `warning invalid: …takes the relationship "gone"`)
	equal(t, plan.Connections[0].Relationships, []string{"success"})
}

func TestInputRequirements(t *testing.T) {
	compile(t, flow.Spec{Source: file(feeding(part("A", "Route", texts{"x": "y"}), "x"))}, "error invalid: A (Route): Route needs an incoming connection")
	compile(t, flow.Spec{Source: file(making(nil)), Processors: processors{"Out": {Type: "Make", AutoTerminate: []string{"success"}}}},
		`error invalid: Out (Make): Make takes no incoming connections; remove or disable ["A [success] -> Out"]`)
}

func TestATopLevelOutputPortHoldsItsData(t *testing.T) {
	spec := flow.Spec{Source: file(object{
		"processors": list{part("A", "Make", nil)}, "outputPorts": list{group("Done")}, "connections": list{queue("a", "done", "success")},
	})}
	compile(t, spec, "warning invalid: Done: nothing takes FlowFiles from this port")
	spec.Processors, spec.Connections = processors{"Sink/Save": {Type: "Write"}}, connections{"save": {From: "Done", To: "Sink/Save"}}
	plan := compile(t, spec)
	equal(t, plan.Groups, []flow.Group{{ID: node(t, plan, "Sink/Save").Group, Name: "Sink"}})
}

func TestQueues(t *testing.T) {
	contents := making(nil)
	plan := compile(t, flow.Spec{Source: file(contents)})
	want := flow.Connection{ID: "a-out", Name: "A [success] -> Out", From: "a", To: "out", Relationships: []string{"success"}, MaxCount: 10000, MaxBytes: 1 << 30}
	equal(t, plan.Connections, []flow.Connection{want})

	contents["connections"] = list{with(queue("a", "out", "success"), object{
		"backPressureObjectThreshold": json.Number("5.0"), "backPressureDataSizeThreshold": "1 0 GB", "flowFileExpiration": "2 weeks",
		"prioritizers": list{"org.apache.nifi.prioritizer.PriorityAttributePrioritizer"}, "loadBalanceStrategy": "ROUND_ROBIN",
	})}
	spec := flow.Spec{Source: file(contents)}
	compile(t, spec, `warning invalid: …"1 0 GB" is not a data size`)
	spec.Connections = connections{want.Name: {MaxSize: "1 KB", LoadBalance: "SingleNode"}}
	want.MaxCount, want.MaxBytes, want.Expiration = 5, 1024, 14*24*time.Hour
	want.Prioritizers, want.LoadBalance = []flow.Prioritizer{flow.PriorityAttribute}, flow.SingleNode
	equal(t, compile(t, spec).Connections, []flow.Connection{want})

	spec.Connections = connections{"a-out": {MaxSize: "big", Expiration: "soon", Prioritizers: []string{"OldestFlowFilePrioritizer"}, LoadBalance: "PartitionByAttribute"}}
	compile(t, spec, `error invalid: …"maxSize"`, `error invalid: …"expiration"`, `did you mean "OldestFlowFileFirstPrioritizer"?`, `"partitionAttribute": is required`)

	spec.Connections = connections{"a-out": {Disabled: true}}
	spec.Processors = processors{"A": {AutoTerminate: []string{"success"}}, "Out": {Disabled: new(true)}}
	equal(t, len(compile(t, spec).Connections), 0)
}

func TestSchedules(t *testing.T) {
	cron := func(version, text string) object {
		return object{"schedulingStrategy": "CRON_DRIVEN", "schedulingPeriod": text, "bundle": object{"version": version}}
	}
	for name, c := range map[string]struct {
		saved    object
		override flow.SchedulingSpec
		want     flow.Schedule
	}{
		"the type's default": {want: flow.Schedule{Period: time.Minute}},
		"timer":              {saved: object{"schedulingPeriod": "#{every}", "executionNode": "PRIMARY"}, want: flow.Schedule{Period: 5 * time.Minute, PrimaryOnly: true}},
		"events":             {saved: object{"schedulingStrategy": "EVENT_DRIVEN", "schedulingPeriod": "1 sec", "concurrentlySchedulableTaskCount": 0}},
		"Sundays in 1.x":     {saved: cron("1.28.1", " 0 0  9 ? * 1 2030"), want: flow.Schedule{Cron: "0 0 9 ? * 1 2030"}},
		"Mondays in 2.x":     {saved: cron("2.6.0", "0 0 9 * * 1"), want: flow.Schedule{Cron: "0 0 9 * * 2"}},
		"period over CRON":   {saved: cron("2.6.0", "bad"), override: flow.SchedulingSpec{Period: "1sec"}, want: flow.Schedule{Period: time.Second}},
	} {
		t.Run(name, func(t *testing.T) {
			plan := compile(t, flow.Spec{
				Source: parameterized(making(nil, c.saved), object{"name": "every", "value": "5 m"}), Processors: processors{"A": {Scheduling: c.override}},
			})
			c.want.Concurrency, c.want.Penalty, c.want.Yield = 1, 30*time.Second, time.Second
			equal(t, node(t, plan, "A").Schedule, c.want)
		})
	}
	for want, s := range map[string]flow.SchedulingSpec{
		`error invalid: …"scheduling.period": "5" is not a time period`: {Period: "5"},
		`error invalid: …did you mean "0 30 2 * * *"?`:                  {Cron: "30 2 * * *"},
		"error unsupported-setting: …restricts both":                    {Cron: "0 0 0 13 * FRI"},
		"error invalid: …has both period and cron":                      {Period: "1 s", Cron: "* * * * * ?"},
		`error missing-value: …"scheduling.cron"`:                       {Cron: "#{when}"},
		"error invalid: …would strand":                                  {PrimaryOnly: new(true)},
	} {
		compile(t, flow.Spec{Source: file(making(nil)), Processors: processors{"Out": {Scheduling: s}}}, want)
	}

	serial := file(feeding(part("A", "Listen", texts{"Port": "80"}, object{"concurrentlySchedulableTaskCount": 4}), "success"))
	equal(t, node(t, compile(t, flow.Spec{Source: serial}), "A").Schedule.Concurrency, 1)
}

func TestRetries(t *testing.T) {
	spec := flow.Spec{Source: file(calling(texts{"host": "h"}, object{"retriedRelationships": list{"reply", "gone"}, "backoffMechanism": "YIELD_PROCESSOR"}))}
	want := flow.Retry{Relationships: []string{"Response"}, Count: 10, Yield: true, MaxBackoff: 10 * time.Minute}
	equal(t, node(t, compile(t, spec), "A").Retry, want)
	spec.Processors = processors{"A": {Retry: &flow.RetrySpec{Count: new(0)}}}
	equal(t, node(t, compile(t, spec), "A").Retry, flow.Retry{})
	spec.Processors = processors{"A": {Retry: &flow.RetrySpec{Relationships: []string{"Respons"}, Backoff: "Wait"}}}
	compile(t, spec, `error invalid: …did you mean "Response"?`, `error invalid: …"Wait" is neither Penalize nor Yield`)
}
