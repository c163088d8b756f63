package flow_test

import (
	"fmt"
	"slices"
	"testing"

	"millrace.dev/millrace/runtime/flow"
)

// stage is a group that passes its input to a Write. Copies share their identifiers.
func stage(name string, more ...object) object {
	return with(group(name, object{
		"inputPorts":  list{object{"identifier": "in", "name": "In"}},
		"processors":  list{part("Save", "Write", nil)},
		"connections": list{queue("in", "save")},
	}), more...)
}

func staged(names ...string) object {
	var groups, queues list
	for _, name := range names {
		g := stage(name)
		groups = append(groups, g)
		queues = append(queues, with(queue("a", name, "success"), object{"destination": object{"id": "in", "groupId": g["identifier"]}}))
	}
	return object{"processors": list{part("A", "Make", nil)}, "processGroups": groups, "connections": queues}
}

func TestCopiesOfAGroupGetStableIDsOfTheirOwn(t *testing.T) {
	plan := compile(t, flow.Spec{Source: file(staged("EU", "US"))})
	var names []string
	for _, c := range plan.Connections {
		names = append(names, c.Name)
	}
	equal(t, names, []string{"A [success] -> EU/In", "A [success] -> US/In", "EU/In -> EU/Save", "US/In -> US/Save"})
	eu, us := node(t, plan, "EU/Save"), node(t, plan, "US/Save")
	equal(t, []string{node(t, plan, "A").ID, eu.Group, plan.Connections[3].To}, []string{"a", "eu", us.ID})
	if eu.ID == us.ID || plan.Connections[2].ID == plan.Connections[3].ID {
		t.Error("the copies share an ID")
	}
	equal(t, node(t, compile(t, flow.Spec{Source: file(staged("Asia", "US", "EU"))}), "EU/Save").ID, eu.ID)
}

func TestAnIDIsSafeAsAFileName(t *testing.T) {
	plan := compile(t, flow.Spec{Source: file(object{"funnels": list{object{"identifier": "../x"}, object{}, object{}}})})
	ids := map[string]bool{}
	for _, n := range plan.Nodes {
		ids[n.ID] = true
		equal(t, len(n.ID), 36)
	}
	equal(t, len(ids), 3)
}

func TestKeys(t *testing.T) {
	source := file(staged("EU", "US"))
	to := func(dir string) flow.ProcessorSpec { return flow.ProcessorSpec{Layers: set(texts{"Directory": dir})} }
	us := node(t, compile(t, flow.Spec{Source: source}), "US/Save").ID

	plan := compile(t, flow.Spec{Source: source, Processors: processors{"EU/Save": to("/eu"), us: to("/us")}})
	equal(t, node(t, plan, "EU/Save").Properties, values(texts{"Directory": "/eu"}))
	equal(t, node(t, plan, "US/Save").Properties, values(texts{"Directory": "/us"}))

	compile(t, flow.Spec{
		Source:      source,
		Processors:  processors{"Save": to("/"), "EU/Sve": to("/"), "US/Save": to("/"), "Top/US/Save": to("/")},
		Connections: connections{"Extra": {From: "A", To: "US/Safe", Relationships: []string{"success"}}, "Other": {}},
	},
		`error invalid: EU/Sve: …needs a type; did you mean "EU/Save"?`,
		`error invalid: Save: this key is ambiguous…"EU/Save" (id …"US/Save" (id `+us,
		`error invalid: US/Save: this key and "Top/US/Save" both override`,
		`error invalid: Other: the source has no connection`,
		`error invalid: Extra: to: "US/Safe" names nothing in the flow; did you mean "US/Save"?`)
}

func TestRepeatedNamesBecomeKeys(t *testing.T) {
	contents := making(nil)
	contents["processors"] = append(contents["processors"].(list), part("A", "Make", nil, object{"identifier": "0123456789", "scheduledState": "DISABLED"}))
	plan := compile(t, flow.Spec{Source: file(contents), Processors: processors{"A (01234567)": {Disabled: new(false), AutoTerminate: []string{"success"}}}})
	equal(t, node(t, plan, "A (01234567)").Disabled, false)
}

func TestSelectingOneGroup(t *testing.T) {
	source := file(object{
		"variables":          texts{"region": "eu"},
		"controllerServices": list{part("DB", "Database", nil), part("Unused", "Nope", nil)},
		"processors":         list{part("Other", "Nope", nil)},
		"processGroups":      list{group("Team", object{"processGroups": list{group("Job", making(texts{"Pool": "db", "Text": "${region}"}))}})},
	})
	for _, key := range []string{"Job", "Team/Job", "job"} {
		plan := compile(t, flow.Spec{Source: source, Group: key})
		a := node(t, plan, "A")
		equal(t, []any{len(plan.Nodes), len(plan.Groups), len(plan.Services), a.Group, a.Variables}, []any{2, 0, 1, "", texts{"region": "eu"}})
	}
	compile(t, flow.Spec{Source: source, Group: "Jobs"}, `error invalid: the process group "Jobs" names nothing in the flow; did you mean "Job"?`)
}

func TestWhatCannotRunIsRefusedByName(t *testing.T) {
	compile(t, flow.Spec{Source: []byte("{\n,")}, "error malformed: line 2, column 1")
	compile(t, flow.Spec{Source: file(making(nil)), TimeZone: "Mars/Olympus"}, `error invalid: timeZone "Mars/Olympus"`)
	compile(t, flow.Spec{Source: file(with(making(nil), object{"flowFileConcurrency": "TWO_AT_A_TIME", "flowFileOutboundPolicy": "WEEKLY"}))},
		`error unsupported-setting: Top (ProcessGroup): property "FlowFile Concurrency"`, `error unsupported-setting: …"Outbound Policy"`)
	compile(t, flow.Spec{Source: file(with(making(nil), object{"processGroups": list{group("Far", object{"versionedFlowCoordinates": object{"version": 3}})}}))},
		"error unsupported-type: Far (VersionedProcessGroup): the file only points at")

	remote := file(object{
		"processors": list{part("A", "Make", nil)}, "remoteProcessGroups": list{group("HQ")},
		"connections": list{with(queue("a", "", "success"), object{"destination": object{"id": "port", "groupId": "hq"}})},
	})
	compile(t, flow.Spec{Source: remote}, `error unsupported-type: HQ (RemoteProcessGroup): a remote process group…processors["HQ"].type`)
	compile(t, flow.Spec{Source: remote, Processors: processors{"HQ": {Type: "Write"}}})
}

func TestReplacingAnUnknownType(t *testing.T) {
	source := file(feeding(part("A", "Groovy", texts{"Script": "x"}, object{"annotationData": "x", "autoTerminatedRelationships": list{"failure"}}), "success"))
	compile(t, flow.Spec{Source: source}, `error unsupported-type: A (Groovy): Millrace has no processor "test.Groovy"; …processors["A"].type…disabled: true`)
	compile(t, flow.Spec{Source: source, Processors: processors{"A": {Type: "Mke"}}}, `error unsupported-type: …did you mean "Make"?`)
	compile(t, flow.Spec{Source: source, Processors: processors{"A": {Type: "Database"}}}, `error invalid: …is a service, not a processor`)
	compile(t, flow.Spec{Source: source, Processors: processors{"A": {Disabled: new(true)}}}, `warning unsupported-type: …it is disabled`)

	a := node(t, compile(t, flow.Spec{Source: source, Processors: processors{"A": {Type: "Make", Layers: set(texts{"Text": "hi"})}}}), "A")
	equal(t, []any{a.ID, a.Properties, a.Annotation}, []any{"a", values(texts{"Text": "hi"}), ""})
}

func TestLeftoversDoNotBlock(t *testing.T) {
	done := object{"autoTerminatedRelationships": list{"success"}}
	contents := feeding(part("A", "Listen", texts{"Port": "80"}), "success")
	contents["controllerServices"] = list{part("Bad", "Database", texts{"Size": "x"}), part("Spare", "CSV", nil)}
	contents["processors"] = slices.Concat(list{
		part("Clash", "Listen", texts{"Port": "80"}, done),
		part("Idle", "Write", nil),
		part("Lone", "Make", nil, done),
		part("Needy", "Make", texts{"Pool": "bad"}, done),
		part("Odd", "Nope", nil),
	}, contents["processors"].(list))
	plan := compile(t, flow.Spec{Source: file(contents)},
		`warning invalid: Clash…is also the port of "A"`, "warning invalid: Idle…has no incoming connection", "warning invalid: Needy…uses a service that cannot start",
		"warning unsupported-type: Odd", "warning invalid: Bad…nothing that runs uses this service")
	var running []string
	for _, n := range plan.Nodes {
		if !n.Disabled {
			running = append(running, n.Name)
		}
	}
	equal(t, running, []string{"Lone", "A", "Out"})
	equal(t, []any{len(plan.Services), plan.Services[0].OnDemand, plan.Ports}, []any{1, true, []flow.Port{{Number: 80, Protocol: "TCP"}}})

	// What a manifest spells out is meant to run.
	compile(t, flow.Spec{Processors: processors{"Odd": {Type: "Nope"}}}, "error unsupported-type: Odd")
}

func manyStages(n int) []byte {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("Stage", i)
	}
	return file(staged(names...))
}

func TestWorkGrowsLinearly(t *testing.T) {
	allocations := func(n int) float64 {
		spec := flow.Spec{Source: manyStages(n)}
		return testing.AllocsPerRun(1, func() { compile(t, spec) })
	}
	if small, large := allocations(100), allocations(1000); large > 12*small {
		t.Errorf("ten times the flow takes %.1f times the allocations", large/small)
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, n := range []int{300, 3000, 30000} {
		spec := flow.Spec{Source: manyStages(n)}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				flow.Compile(spec, registry)
			}
		})
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(file(staged("EU", "US")), "EU", "Save", "x")
	f.Add(parameterized(calling(texts{"host": "#{a}", "X": "${#{b}}"}), object{"name": "a", "value": "#{b}"}, object{"name": "b"}), "", "A", "#{a}")
	f.Fuzz(func(t *testing.T, source []byte, group, key, value string) {
		spec := flow.Spec{Source: source, Group: group, Volumes: &flow.Volumes{}, Processors: processors{
			key: {Layers: set(texts{"Directory": value}), Scheduling: flow.SchedulingSpec{Cron: value}},
		}}
		plan, problems := flow.Compile(spec, registry)
		again, sameProblems := flow.Compile(spec, registry)
		equal(t, []any{again, sameProblems, describe(t, again)}, []any{plan, problems, describe(t, plan)})
		seen := map[string]bool{}
		for _, n := range plan.Nodes {
			if seen[n.ID] {
				t.Fatalf("the ID %q repeats", n.ID)
			}
			seen[n.ID] = true
		}
	})
}
