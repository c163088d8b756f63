package flow

import (
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/nifi"
)

// assemble decides what runs, and fills in the plan.
//
// Real exports carry half-configured leftovers, which NiFi simply does not start.
// So an error blocks the flow only on a unit that has to run. Elsewhere it
// becomes a warning, and the unit is switched off or left out.
func (c *compiler) assemble(plan *Plan) {
	taken := listeners{}
	units := slices.Concat(c.nodes, c.ordered)
	// What has to run gets its ports first.
	for _, u := range units {
		if u.mustRun() {
			u.start(taken)
		}
	}
	for _, u := range units {
		if u.mayRun() {
			if taken.claim(u); !u.broken {
				u.startServices(taken)
			}
		}
	}
	for _, u := range c.nodes {
		c.checkRepeats(plan, u)
		c.addNode(plan, u)
	}
	for _, u := range c.ordered {
		c.addService(plan, u)
	}
	for _, l := range c.links {
		plan.Connections = append(plan.Connections, l.plan)
	}
	for _, s := range c.groups {
		g := Group{ID: s.id, Name: s.name, Parent: c.groupID(s.group), Position: position(s.element)}
		g.Concurrency, g.BatchOutput = s.limits()
		plan.Groups = append(plan.Groups, g)
	}
	plan.Ports = taken.ports()
}

// mustRun reports whether the flow evidently means the unit to run by itself.
func (u *unit) mustRun() bool {
	if u.kind == service {
		return u.standalone() && u.key != ""
	}
	return !u.disabled() && (u.connected() || u.key != "" || u.saved.Type == omittedGroup)
}

// mayRun reports whether the unit is a leftover that runs because it can.
func (u *unit) mayRun() bool {
	if u.mustRun() || u.broken {
		return false
	}
	if u.kind == service {
		return u.standalone() && !u.needed
	}
	return !u.disabled() && !u.node.Disabled
}

func (u *unit) standalone() bool { return u.definition != nil && u.definition.Standalone }

func (u *unit) start(taken listeners) {
	if !u.needed {
		taken.claim(u)
		u.startServices(taken)
	}
}

func (u *unit) startServices(taken listeners) {
	u.needed = true
	for _, used := range u.uses {
		used.start(taken)
	}
}

func (c *compiler) addNode(plan *Plan, u *unit) {
	n := u.node
	if !u.needed || n.Disabled {
		n, u.node.Disabled = Node{Disabled: true}, true
	} else {
		n.Component = u.planned()
	}
	n.ID, n.Name, n.Type = u.id, u.name, u.typeName()
	n.Kind, n.Group, n.Position = u.kind, c.groupID(u.group), position(u.element)
	plan.Nodes = append(plan.Nodes, n)

	switch {
	case u.needed:
		c.problems = append(c.problems, u.problems...)
	case u.disabled():
		c.excuse(u, "it is disabled")
	default:
		if u.broken && !u.problems.HasErrors() {
			u.invalid("", "uses a service that cannot start")
		}
		c.excuse(u, "it has no connection, and does not run")
	}
}

func (c *compiler) addService(plan *Plan, u *unit) {
	if u.needed {
		c.problems = append(c.problems, u.problems...)
	} else {
		c.excuse(u, "nothing that runs uses this service")
	}
	if !u.needed && u.broken {
		return
	}
	s := Service{Component: u.planned(), OnDemand: !u.needed}
	if u.shared != nil {
		s.Shared = u.shared.Name
	}
	plan.Services = append(plan.Services, s)
}

// excuse reports the problems of a unit that does not run as warnings.
func (c *compiler) excuse(u *unit, reason string) {
	for _, p := range u.problems {
		if p.Severity == component.Error {
			p.Severity, p.Message = component.Warning, p.Message+" (only a warning: "+reason+")"
		}
		c.problems = append(c.problems, p)
	}
}

func (c *compiler) groupID(s *scope) string {
	if s == c.root {
		return ""
	}
	return s.id
}

func position(e nifi.Element) *Position { return (*Position)(e.Position) }
