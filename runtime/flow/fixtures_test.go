package flow_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

type (
	Pool   interface{ Borrow() }
	Reader interface{ Next() }
)

func newService(*component.Config) (any, error) { return nil, nil }

var (
	success = []component.Relationship{{Name: "success"}}
	el      = component.FlowFileAttributes
)

var registry = component.NewRegistry(
	&component.Definition{
		Type: "test.Make", Input: component.InputForbidden, Relationships: success, Period: time.Minute,
		Properties: []component.Property{
			{Name: "Text", Aliases: []string{"text-1x"}, Expressions: el},
			{Name: "Plain"},
			{Name: "Batch Size", Default: "1", Validate: component.PositiveInteger},
			{Name: "Pool", Service: component.Interface[Pool]()},
		},
	},
	&component.Definition{
		Type: "test.Listen", Input: component.InputForbidden, Relationships: success, Serial: true,
		Properties: []component.Property{{Name: "Port", Required: true, Listens: component.TCP, Expressions: component.Environment}},
	},
	&component.Definition{
		Type: "test.Call", FormerTypes: []string{"old.Fetch"}, Input: component.InputAllowed,
		Relationships: []component.Relationship{{Name: "Response", Aliases: []string{"reply"}}, {Name: "Trace", Optional: true}},
		Properties: []component.Property{
			{Name: "URL", Required: true, Expressions: el, Validate: component.AbsoluteURL},
			{Name: "Method", Default: "GET", Choices: component.OneOf("GET", "POST")},
			{Name: "Body Pool", Service: component.Interface[Pool](), DependsOn: component.When("Method", "POST")},
			{Name: "Request Username"},
			{Name: "Request Password", Sensitive: true},
		},
		Dynamic: &component.Property{Name: "a header", Expressions: el},
		Ignored: []string{"Driver"},
		Migrate: func(_ string, p component.Properties) {
			if host, ok := p.Take("host"); ok {
				p.Set("URL", "http://"+host.Text)
			}
			p.Rename("verb", "Method")
		},
	},
	&component.Definition{
		Type: "test.Route", Dynamic: &component.Property{Name: "a relationship", Expressions: el},
		Routes: func(c *component.Config) (routes []component.Relationship) {
			for _, name := range c.Dynamic() {
				routes = append(routes, component.Relationship{Name: name})
			}
			return routes
		},
	},
	&component.Definition{
		Type:       "test.Write",
		Properties: []component.Property{{Name: "Directory", Default: "/data", WritesPath: true, Expressions: el}},
	},
	&component.Definition{
		Type: "test.Database", Provides: component.Interfaces[Pool](), NewService: newService,
		Properties: []component.Property{
			{Name: "Size", Validate: component.PositiveInteger},
			{Name: "Upstream", Service: component.Interface[Pool]()},
		},
	},
	&component.Definition{Type: "test.CSV", Provides: component.Interfaces[Reader](), NewService: newService},
	&component.Definition{
		Type: "test.Server", Standalone: true, NewService: newService,
		Properties: []component.Property{{Name: "Port", Required: true, Listens: component.TCP}},
	},
)

// These build exports.
type (
	object = map[string]any
	list   = []any
	texts  = map[string]string
)

func with(o object, more ...object) object {
	for _, m := range more {
		maps.Copy(o, m)
	}
	return o
}

// part is a processor or service whose identifier is its name in lower case.
func part(name, typeName string, properties texts, more ...object) object {
	return with(object{"identifier": strings.ToLower(name), "name": name, "type": "test." + typeName, "properties": properties}, more...)
}

func queue(from, to string, relationships ...string) object {
	return object{
		"identifier": from + "-" + to, "source": object{"id": from}, "destination": object{"id": to}, "selectedRelationships": relationships,
	}
}

func group(name string, contents ...object) object {
	return with(object{"identifier": strings.ToLower(name), "name": name}, contents...)
}

// feeding is a group's contents in which first, whose identifier is a, sends to Out.
func feeding(first object, relationship string) object {
	return object{"processors": list{first, part("Out", "Write", nil)}, "connections": list{queue("a", "out", relationship)}}
}

func making(properties texts, more ...object) object {
	return feeding(part("A", "Make", properties, more...), "success")
}

func calling(properties texts, more ...object) object {
	return feeding(part("A", "Call", properties, more...), "Response")
}

func file(contents object, more ...object) []byte {
	data, err := json.Marshal(with(object{"flowContents": group("Top", contents)}, more...))
	if err != nil {
		panic(err)
	}
	return data
}

// parameterized is a file whose top group has a context with these parameters.
func parameterized(contents object, parameters ...any) []byte {
	return file(with(contents, object{"parameterContextName": "Main"}), object{"parameterContexts": object{"Main": object{"parameters": parameters}}})
}

// These build manifests.
type (
	processors  = map[string]flow.ProcessorSpec
	services    = map[string]flow.ServiceSpec
	connections = map[string]flow.ConnectionSpec
)

func set(properties texts) []flow.Layer { return []flow.Layer{{Properties: properties}} }

func values(plain texts) component.Properties {
	p := component.Properties{}
	for key, text := range plain {
		p.Set(key, text)
	}
	return p
}

func secret(text string) component.Value { return component.Value{Text: text, Sensitive: true} }

// compile checks that the flow has exactly the problems wanted, in order. Each
// is a pattern for "severity code: problem", in which … stands for any text.
func compile(t *testing.T, spec flow.Spec, want ...string) *flow.Plan {
	t.Helper()
	plan, problems := flow.Compile(spec, registry)
	var got []string
	ok := len(problems) == len(want)
	for i, p := range problems {
		got = append(got, string(p.Severity)+" "+string(p.Code)+": "+p.String())
		ok = ok && matches(got[i], want[i])
	}
	if !ok {
		t.Fatalf("problems:\n  %s\nwant:\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
	return plan
}

func matches(text, pattern string) bool {
	for piece := range strings.SplitSeq(pattern, "…") {
		var found bool
		if _, text, found = strings.Cut(text, piece); !found {
			return false
		}
	}
	return true
}

func node(t *testing.T, plan *flow.Plan, name string) flow.Node {
	t.Helper()
	for _, n := range plan.Nodes {
		if n.Name == name {
			return n
		}
	}
	t.Fatalf("no node %q in:\n%s", name, describe(t, plan))
	return flow.Node{}
}

func describe(t *testing.T, plan *flow.Plan) string {
	t.Helper()
	var b strings.Builder
	if err := plan.Describe(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}
