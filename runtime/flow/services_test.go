package flow_test

import (
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

func pooled(reference string, defined ...any) object {
	return with(making(texts{"Pool": reference}), object{"controllerServices": defined})
}

func database(properties texts) flow.ServiceSpec {
	return flow.ServiceSpec{Type: "Database", Layer: flow.Layer{Properties: properties}}
}

func serviceNames(plan *flow.Plan) (names []string) {
	for _, s := range plan.Services {
		names = append(names, s.Name)
	}
	return names
}

func TestServicesAreFoundByEitherIdentifierOrByName(t *testing.T) {
	for _, reference := range []string{"db", "instance", "DB"} {
		plan := compile(t, flow.Spec{Source: file(pooled(reference,
			part("DB", "Database", texts{"Upstream": "base"}, object{"instanceIdentifier": "instance"}), part("Base", "Database", nil)))})
		equal(t, node(t, plan, "A").Properties["Pool"].Text, "db")
		equal(t, serviceNames(plan), []string{"Base", "DB"})
	}
}

func TestEachCopyOfAGroupUsesItsOwnService(t *testing.T) {
	copyOf := func(name string) object { return group(name, pooled("db", part("DB", "Database", nil))) }
	plan := compile(t, flow.Spec{Source: file(object{"processGroups": list{copyOf("EU"), copyOf("US")}})})
	equal(t, serviceNames(plan), []string{"EU/DB", "US/DB"})
	equal(t, node(t, plan, "US/A").Properties["Pool"].Text, plan.Services[1].ID)
}

func TestExternalServicesBindByName(t *testing.T) {
	spec := flow.Spec{Source: file(pooled("x"), object{"externalControllerServices": object{"x": object{"name": "Warehouse Pool"}}})}
	compile(t, spec, `error missing-value: A (Make): property "Pool": needs the service "Warehouse Pool"`)

	unresolved := component.Problems{{Severity: component.Error, Code: component.MissingValue, Message: "no such Secret"}}
	spec.Shared = []flow.SharedService{
		{Name: "warehouse", DisplayName: "Warehouse Pool", ServiceSpec: database(texts{"Upstream": "base"})},
		{Name: "base", ServiceSpec: database(nil)},
		{Name: "unused", ServiceSpec: flow.ServiceSpec{Type: "Nope"}, Problems: unresolved},
	}
	plan := compile(t, spec)
	equal(t, []any{serviceNames(plan), plan.Services[1].Shared}, []any{[]string{"base", "warehouse"}, "warehouse"})
	spec.Shared[1].Problems = unresolved
	compile(t, spec, "error missing-value: base (Database): no such Secret")

	spec.Services = services{"Warehouse Pool": database(nil)}
	equal(t, serviceNames(compile(t, spec)), []string{"Warehouse Pool"})
}

func TestBadReferences(t *testing.T) {
	for want, contents := range map[string]object{
		`error missing-value: …no service is called "Databse"…did you mean "Database"?`: pooled("Databse", part("Database", "Database", nil)),
		"error missing-value: …that is not in the file":                                 pooled("6ba7b810-9dad-11d1-80b4-00c04fd430c8"),
		`error invalid: A…a CSV, which is not a Pool…["Database"]`:                      pooled("x", part("X", "CSV", nil)),
		`error unsupported-type: X (Hive): …services["X"].type`:                         pooled("x", part("X", "Hive", nil)),
		`error invalid: Y…refers to "X", which in turn needs this service`: pooled("x",
			part("X", "Database", texts{"Upstream": "y"}), part("Y", "Database", texts{"Upstream": "x"})),
		`error invalid: …"X" is ambiguous`: pooled("X", part("X", "Database", nil), part("X", "Database", nil, object{"identifier": "y"})),
	} {
		compile(t, flow.Spec{Source: file(contents)}, want)
	}
}

func TestAStandaloneServiceStartsUnasked(t *testing.T) {
	plan := compile(t, flow.Spec{Source: file(pooled("", part("Cache", "Server", texts{"Port": "4557"})))})
	equal(t, []any{plan.Services[0].OnDemand, plan.Ports}, []any{false, []flow.Port{{Number: 4557, Protocol: component.TCP}}})
}

func TestPorts(t *testing.T) {
	listen := func(port string) flow.ProcessorSpec {
		return flow.ProcessorSpec{Type: "Listen", Layers: set(texts{"Port": port}), AutoTerminate: []string{"success"}, Variables: texts{"port": "81"}}
	}
	plan := compile(t, flow.Spec{Processors: processors{"A": listen("90"), "B": listen("90"), "C": listen("9477"), "D": listen("${port}"), "E": listen("${PORT}")}},
		`error invalid: B…90 is also the port of "A"`, "error unsupported-setting: C…health and metrics", "warning invalid: E…depends on the environment")
	equal(t, plan.Ports, []flow.Port{{Number: 81, Protocol: component.TCP}, {Number: 90, Protocol: component.TCP}})
}

func TestWritingNeedsALastingVolume(t *testing.T) {
	for dir, want := range map[string][]string{
		"/mnt/out":            nil,
		"/mnt/out/${a}/b":     nil,
		"${base}/${filename}": nil,
		"${#{base}}/x":        nil,
		"/mnt/outer":          {`error missing-value: …volumes: [{name: output, mountPath: "/mnt/outer", claim: {size: 1Gi}}]`},
		"/mnt/out/../x":       {`error missing-value: …"/mnt/x" is on no lasting volume`},
		"/srv/day-${a}":       {`error missing-value: …mountPath: "/srv"`},
		"out":                 {"error missing-value: …make it a path under /data"},
		"${a}":                {"warning missing-value: …depends on an expression"},
	} {
		spec := flow.Spec{
			Source:      file(with(making(nil), object{"variables": texts{"base": "/mnt/out"}})),
			Environment: []component.Properties{values(texts{"base": "/mnt/out"})},
			Processors:  processors{"Out": {Layers: set(texts{"Directory": dir})}},
		}
		compile(t, spec)
		spec.Volumes = &flow.Volumes{Lasting: []string{"/mnt/out/"}}
		compile(t, spec, want...)
	}
}
