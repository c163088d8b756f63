package flow

import (
	"cmp"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/suggest"
)

// route settles where each of a node's relationships leads, and checks its input.
func (c *compiler) route(u *unit) {
	if u.kind != Processor {
		c.checkPassage(u)
		return
	}
	r := newRouter(u)
	connected := map[string]bool{}
	for _, l := range u.out {
		written, inSource := l.spec.Relationships, len(l.spec.Relationships) == 0
		if inSource {
			written = l.saved.Relationships
		}
		l.plan.Relationships = r.resolve(written, func(name string) {
			// NiFi keeps a connection when a change of settings takes its relationship away.
			severity := component.Error
			if inSource {
				severity = component.Warning
			}
			u.report(severity, component.Invalid, "", "the connection %q takes %s", l.name, r.unknown(name))
		})
		for _, name := range l.plan.Relationships {
			connected[name] = true
		}
		if len(written) == 0 && u.definition != nil {
			u.invalid("", "the connection %q takes no relationship; set connections[%q].relationships to some of %s", l.name, l.name, quoted(r.names))
			r.uncertain = true
		}
	}
	if u.definition != nil {
		r.terminate(connected)
		c.routeRetries(r)
		u.checkInput()
	}
}

// A router knows one processor's relationships.
type router struct {
	*unit
	relationships []component.Relationship
	names         []string
	current       map[string]string
	// uncertain is set when the processor may have others, or use these otherwise.
	uncertain bool
}

func newRouter(u *unit) *router {
	r := &router{unit: u, current: map[string]string{}, uncertain: u.definition == nil || u.unchecked != nil}
	if r.uncertain {
		return r
	}
	r.relationships = u.config.Relationships()
	for _, relationship := range r.relationships {
		for _, alias := range relationship.Aliases {
			r.current[alias] = relationship.Name
		}
		r.names = append(r.names, relationship.Name)
	}
	for _, name := range r.names {
		r.current[name] = name
	}
	if u.definition.Routes != nil {
		r.uncertain = u.config.Problems().HasErrors() || slices.ContainsFunc(u.definition.Properties, func(p component.Property) bool {
			return u.settings.Properties[p.Name].Unknown
		})
	}
	return r
}

// resolve returns the current names of written, sorted, and passes the ones
// that the processor does not have to lacking.
func (r *router) resolve(written []string, lacking func(name string)) (names []string) {
	for _, name := range written {
		switch current, ok := r.current[name]; {
		case ok:
			names = append(names, current)
		case r.uncertain:
			names = append(names, name)
		case lacking != nil:
			lacking(name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *router) unknown(name string) string {
	return `the relationship "` + name + `", which this processor does not have` + cmp.Or(suggest.Hint(name, r.names), "; it has "+quoted(r.names))
}

func (r *router) terminate(connected map[string]bool) {
	terminated := map[string]bool{}
	for _, name := range r.resolve(r.saved.AutoTerminated, nil) {
		terminated[name] = true
	}
	for _, name := range r.resolve(r.spec.AutoTerminate, func(name string) { r.invalid("", "autoTerminate lists %s", r.unknown(name)) }) {
		if terminated[name] = true; connected[name] {
			r.warn("", "autoTerminate has no effect on %q, which is connected; to drop its FlowFiles, disable the connection", name)
		}
	}
	if r.unchecked != nil {
		r.node.Terminated = slices.DeleteFunc(sortedKeys(terminated), func(name string) bool { return connected[name] })
	}
	for i, relationship := range r.relationships {
		switch name := relationship.Name; {
		case connected[name]:
		case terminated[name] || relationship.Optional:
			r.node.Terminated = append(r.node.Terminated, name)
		case !r.uncertain || i < len(r.definition.Relationships) && !slices.ContainsFunc(r.out, takesNothing):
			r.invalid("", "the relationship %q leads nowhere; connect it, or drop its FlowFiles with %s: %s",
				name, r.path("autoTerminate"), quoted([]string{name}))
		}
	}
	slices.Sort(r.node.Terminated)
	r.node.Terminated = slices.Compact(r.node.Terminated)
}

func takesNothing(l *link) bool { return len(l.plan.Relationships) == 0 }

func (c *compiler) routeRetries(r *router) {
	spec := *cmp.Or(r.spec.Retry, &RetrySpec{})
	retried := r.resolve(r.saved.Retried, nil)
	if len(spec.Relationships) > 0 {
		retried = r.resolve(spec.Relationships, func(name string) { r.invalid("", "retry lists %s", r.unknown(name)) })
	} else if r.spec.Retry != nil && len(retried) == 0 && (spec.Count == nil || *spec.Count > 0) {
		r.invalid("", "retry lists no relationship; set %s to some of %s", r.path("retry.relationships"), quoted(r.names))
	}
	r.node.Retry = c.retry(r.unit, spec, retried)
}

func (u *unit) checkInput() {
	switch d := u.definition; {
	case d.Input == component.InputForbidden && u.hasInput():
		var names []string
		for _, l := range u.in {
			names = append(names, l.name)
		}
		u.invalid("", "%s takes no incoming connections; remove or disable %s", d.Name(), quoted(names))
	case d.Input != component.InputRequired || u.hasInput():
	case u.connected():
		u.invalid("", "%s needs an incoming connection; add one under connections, or set %s: true", d.Name(), u.path("disabled"))
	default:
		u.node.Disabled = true
		if !u.disabled() {
			u.warn("", "has no incoming connection, so it does not run; connect it, or remove it")
		}
	}
}

// checkPassage checks a funnel or a port.
func (c *compiler) checkPassage(u *unit) {
	for _, l := range u.out {
		if l.to == u {
			u.invalid("", "the connection %q leads from here straight back; remove it", l.name)
		}
		if named := strings.Join(l.spec.Relationships, ""); named != "" {
			u.warn("", "only a processor has relationships; remove them from the connection %q", l.name)
		}
	}
	switch {
	case u.kind == Funnel || u.disabled():
	case len(u.in) > 0 && len(u.out) == 0:
		u.warn("", "nothing takes FlowFiles from this port, so they stay queued in front of it; add a connection from it to process them")
	case len(u.in) == 0 && len(u.out) > 0 && u.kind == InputPort && u.group == c.root:
		u.warn("", "nothing sends FlowFiles to this port; add a connection to it from a source, such as ListenHTTP")
	}
}
