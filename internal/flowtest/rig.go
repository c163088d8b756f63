package flowtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/suggest"
	"millrace.dev/millrace/runtime/trial"
)

// A rig changes a compiled plan into the one that a case runs.
type rig struct {
	*suite
	registry *component.Registry
	plan     *flow.Plan
	// abort ends the run as a failure.
	abort context.CancelCauseFunc

	// real holds the ids that the case lets reach outside, and running those that run as themselves.
	real, running map[string]bool
	queues        trial.Queues
	// taps holds, for each expectation, the connections that collect for it.
	taps [][]string
}

// The ids of what a rig adds start with this.
const added = "test/"

func (r *rig) build(c *testCase) error {
	r.real, r.running, r.queues = map[string]bool{}, map[string]bool{}, trial.Queues{}
	var errs []error
	for _, key := range slices.Concat(r.Real, c.Real) {
		if found, err := r.plan.Find(key); err != nil {
			errs = append(errs, r.errorf(c.Line, "real: %q %w", key, err))
		} else {
			r.real[found.ID] = true
		}
	}
	stubs := map[string]*component.Definition{}
	for _, layer := range []map[string]stubbed{r.Stubs, c.Stubs} {
		for _, key := range slices.Sorted(maps.Keys(layer)) {
			n, err := r.node(key, layer[key].Line)
			if err == nil {
				stubs[n.ID], err = r.stub(n, layer[key])
			}
			errs = append(errs, err)
		}
	}

	// The connections that inputs come in by are there before the taps, which see them too.
	origins := make([]place, len(c.Input))
	for i, in := range c.Input {
		var err error
		origins[i], err = r.origin(in)
		errs = append(errs, err)
	}
	for _, e := range c.Expect {
		errs = append(errs, r.tap(e))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	for i, in := range c.Input {
		errs = append(errs, r.put(in, origins[i]))
	}
	r.isolate(stubs)
	return errors.Join(errs...)
}

func (r *rig) node(key string, line int) (*flow.Node, error) {
	found, err := r.plan.Find(key)
	if err != nil {
		return nil, r.errorf(line, "%q %w", key, err)
	}
	at := slices.IndexFunc(r.plan.Nodes, func(n flow.Node) bool { return n.ID == found.ID })
	if at < 0 {
		return nil, r.errorf(line, "%q is a service; name a processor that uses it", key)
	}
	return &r.plan.Nodes[at], nil
}

// relationship returns the node's spelling of name. For "" it picks the usual outcome.
func (r *rig) relationship(n *flow.Node, name string, line int) (string, error) {
	names := slices.Clone(n.Terminated)
	for _, c := range r.plan.Connections {
		if c.From == n.ID {
			names = append(names, c.Relationships...)
		}
	}
	slices.Sort(names)
	switch names = slices.Compact(names); {
	case len(names) == 0:
		return "", r.errorf(line, "%q has no relationships", n.Name)
	case slices.Contains(names, name):
		return name, nil
	case name == "" && len(names) == 1:
		return names[0], nil
	}
	if at := slices.IndexFunc(names, func(have string) bool { return strings.EqualFold(have, cmp.Or(name, "success")) }); at >= 0 {
		return names[at], nil
	}
	if name == "" {
		return "", r.errorf(line, "%q has several relationships; set relationship to one of %s", n.Name, strings.Join(names, ", "))
	}
	return "", r.errorf(line, "%q has no relationship %q%s", n.Name, name, cmp.Or(suggest.Hint(name, names), "; it has "+strings.Join(names, ", ")))
}

func (r *rig) isSource(n *flow.Node) bool {
	return n.Kind == flow.Processor && !slices.ContainsFunc(r.plan.Connections, func(c flow.Connection) bool { return c.To == n.ID && c.From != n.ID })
}

// origin returns the id and relationship that an input is to seem to come from.
func (r *rig) origin(in input) (place, error) {
	n, err := r.node(in.At, in.Line)
	if err != nil {
		return place{}, err
	}
	if in.Relationship != "" || r.isSource(n) {
		name, err := r.relationship(n, in.Relationship, in.Line)
		return place{n.ID, name}, err
	}
	id := added + "into/" + n.ID
	if !slices.ContainsFunc(r.plan.Connections, func(c flow.Connection) bool { return c.ID == id }) {
		r.plan.Connections = append(r.plan.Connections, flow.Connection{ID: id, Name: "the test's input", From: id, To: n.ID})
		r.addFunnel(id)
	}
	return place{At: id}, nil
}

func (r *rig) addFunnel(id string) {
	r.plan.Nodes = append(r.plan.Nodes, flow.Node{Component: flow.Component{ID: id, Name: id}, Kind: flow.Funnel})
}

func (r *rig) put(in input, from place) error {
	content, err := r.content(in.flowFile)
	file := trial.File{Attributes: in.Attributes, Content: *cmp.Or(content, new(string))}
	for _, c := range r.plan.Connections {
		if c.From == from.At && (from.Relationship == "" || slices.Contains(c.Relationships, from.Relationship)) {
			r.queues[c.ID] = append(r.queues[c.ID], file)
		}
	}
	return err
}

// tap adds the connections that get a copy of what an expectation is about.
func (r *rig) tap(e expectation) error {
	n, err := r.node(e.At, e.Line)
	if err != nil {
		return err
	}
	var beside []flow.Connection
	if e.Relationship != "" {
		name, err := r.relationship(n, e.Relationship, e.Line)
		if err != nil {
			return err
		}
		n.Terminated = slices.DeleteFunc(n.Terminated, func(terminated string) bool { return terminated == name })
		beside = []flow.Connection{{From: n.ID, Relationships: []string{name}}}
	} else if r.isSource(n) {
		return r.errorf(e.Line, "nothing can arrive at the source %q; name one of its relationships", n.Name)
	} else {
		beside = slices.DeleteFunc(slices.Clone(r.plan.Connections), func(c flow.Connection) bool { return c.To != n.ID })
	}
	end := fmt.Sprintf("%stap/%d", added, len(r.taps))
	r.addFunnel(end)
	var ids []string
	for i, c := range beside {
		id := fmt.Sprintf("%s/%d", end, i)
		r.plan.Connections, ids = append(r.plan.Connections, flow.Connection{ID: id, Name: id, From: c.From, To: end, Relationships: c.Relationships}), append(ids, id)
	}
	r.taps = append(r.taps, ids)
	return nil
}

// isolate leaves nothing in the plan that could reach outside unasked, or wait.
func (r *rig) isolate(stubs map[string]*component.Definition) {
	for i := range r.plan.Nodes {
		n := &r.plan.Nodes[i]
		if n.Kind != flow.Processor || n.Disabled {
			continue
		}
		n.Schedule, n.Retry.MaxBackoff = flow.Schedule{Penalty: time.Millisecond, Yield: time.Millisecond}, time.Millisecond
		bare := flow.Component{ID: n.ID, Name: n.Name, Type: n.Type, Definition: stubs[n.ID]}
		switch how := r.reach(&n.Component); {
		case r.isSource(n):
			n.Component, n.Disabled = bare, true
		case bare.Definition != nil:
			n.Component = bare
		case how != "":
			bare.Definition = r.guard(n.Name, how)
			n.Component = bare
		default:
			r.keep(&n.Component)
			// What fails back into the same processor would only fail again, so it rests.
			if n.Retry.Count == 0 && slices.ContainsFunc(r.plan.Connections, func(c flow.Connection) bool { return c.From == n.ID && c.To == n.ID }) {
				n.Schedule.Penalty = time.Hour
			}
		}
	}
	var services []flow.Service
	for i, s := range r.plan.Services {
		if r.real[s.ID] {
			r.keep(&r.plan.Services[i].Component)
		}
	}
	for _, s := range r.plan.Services {
		// One that nothing refers to may still be looked up by name.
		if r.running[s.ID] || s.OnDemand && r.reach(&s.Component) == "" {
			services = append(services, s)
		}
	}
	r.plan.Services = services
	for i := range r.plan.Connections {
		c := &r.plan.Connections[i]
		c.MaxCount, c.MaxBytes, c.Expiration, c.LoadBalance = 0, 0, 0, ""
	}
}

func (r *rig) keep(c *flow.Component) {
	if !r.running[c.ID] {
		r.running[c.ID] = true
		for _, service := range r.servicesOf(c) {
			r.keep(service)
		}
	}
}

// blocking returns the problems of the compiled plan that matter to this case.
// What does not run needs no secret, nor even a type that this program has.
func (r *rig) blocking(compiled *flow.Plan, problems component.Problems) error {
	lacking := false
	note := func(c flow.Component) {
		for _, values := range []component.Properties{c.Properties, c.Parameters} {
			for _, value := range values {
				lacking = lacking || value.Unknown && r.running[c.ID]
			}
		}
	}
	for _, n := range r.plan.Nodes {
		note(n.Component)
	}
	for _, s := range r.plan.Services {
		note(s.Component)
	}
	// Most problems give a whole name, which spares a search of the plan for each.
	ids := map[string]string{}
	for _, part := range compiled.ComponentParts() {
		ids[part.Name] = part.ID
	}
	return slices.DeleteFunc(slices.Clone(problems), func(p component.Problem) bool {
		if p.Code == component.Invalid || p.Code == component.Malformed {
			return false
		}
		if id, named := ids[p.Component]; named {
			return !r.running[id]
		}
		if c, err := compiled.Find(p.Component); err == nil {
			return !r.running[c.ID]
		}
		return p.Code == component.MissingValue && !lacking
	}).Err()
}
