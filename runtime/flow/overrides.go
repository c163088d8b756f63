package flow

import (
	"cmp"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/nifi"
)

// applyOverrides joins each entry of the manifest to the part of Source that
// its key names, or adds a part for it, and then wires the graph.
func (c *compiler) applyOverrides() {
	var nodes, services []*unit
	for _, key := range sortedKeys(c.spec.Processors) {
		nodes = append(nodes, c.overrideUnit(c.nodeKeys, Processor, key, c.spec.Processors[key])...)
	}
	for _, key := range sortedKeys(c.spec.Services) {
		services = append(services, c.overrideUnit(c.serviceKeys, service, key, c.spec.Services[key].asProcessor())...)
	}
	// Indexed only now, so that no key can override what another key added.
	for _, u := range nodes {
		c.nodeKeys.add(u, u.name)
	}
	for _, u := range services {
		c.serviceKeys.add(u, u.name)
	}
	c.nodes, c.services = append(c.nodes, nodes...), append(c.services, services...)

	linkKeys := index(c.links, c.root)
	for _, key := range sortedKeys(c.spec.Connections) {
		c.overrideLink(linkKeys, key, c.spec.Connections[key])
	}
	c.links = slices.DeleteFunc(c.links, func(l *link) bool { return l.spec.Disabled || !c.wire(l) })
}

func (s ServiceSpec) asProcessor() ProcessorSpec {
	return ProcessorSpec{Type: s.Type, Custom: s.Custom, Layers: []Layer{s.Layer}, Variables: s.Variables, ParameterContext: s.ParameterContext}
}

// claim returns the part of Source that key names, if it may override it.
func claim[T identified](c *compiler, keys directory[T], key string) (item T, ok bool) {
	item, whyNot := keys.find(key, &c.hints)
	switch {
	case whyNot != "":
		c.invalid(key, "this key %s", whyNot)
	case item.identify().key != "":
		c.invalid(key, "this key and %q both override %q; merge them into one", item.identify().key, item.identify().name)
	default:
		item.identify().key, ok = key, true
	}
	return item, ok
}

// overrideUnit returns the unit that the entry adds, if it adds one.
func (c *compiler) overrideUnit(keys directory[*unit], kind Kind, key string, spec ProcessorSpec) []*unit {
	switch {
	case strings.TrimSpace(key) == "":
		c.invalid(key, "a %s has an empty name; give it one", kind)
	case len(keys[key]) > 0:
		if u, ok := claim(c, keys, key); ok {
			u.spec = spec
			u.kind = u.kindOf(spec.Type)
		}
	case spec.Type == "" && c.spec.Source != nil:
		c.invalid(key, "the source has no %s with this name, path or id, and a new one needs a type%s", kind, c.hints.Hint(key, keys.keys))
	default:
		u := &unit{identity: identity{group: c.groupOf(key), id: deriveID(string(kind), key), name: key, key: key}, kind: kind, spec: spec}
		u.kind = u.kindOf(spec.Type)
		return []*unit{u}
	}
	return nil
}

// passages are the types by which a manifest adds a node that is not a processor.
var passages = map[string]Kind{"Funnel": Funnel, "InputPort": InputPort, "OutputPort": OutputPort}

// passageType returns the type that makes a node of this kind, or "" if it is no passage.
func (k Kind) passageType() string {
	for name, kind := range passages {
		if kind == k {
			return name
		}
	}
	return ""
}

// kindOf returns what a manifest's type makes of the unit.
func (u *unit) kindOf(typeName string) Kind {
	if u.kind == service || typeName == "" {
		return u.kind
	}
	return cmp.Or(passages[typeName], Processor)
}

// groupOf returns the group that a key such as "Billing/Call" lies in, and adds
// it if it is new. In a key such as "GET /orders" the slash is part of the name.
func (c *compiler) groupOf(key string) *scope {
	segments := strings.Split(key, "/")
	if len(segments) > nifi.MaxDepth || slices.ContainsFunc(segments, func(s string) bool { return s == "" || s != strings.TrimSpace(s) }) {
		return c.root
	}
	s := c.root
	for _, segment := range segments[:len(segments)-1] {
		path := s.within(segment)
		if c.groupsByPath[path] == nil {
			added := newScope(&nifi.Group{}, s)
			added.id, added.name = deriveID("group", path), path
			c.groups, c.groupsByPath[path] = append(c.groups, added), added
		}
		s = c.groupsByPath[path]
	}
	return s
}

func (c *compiler) overrideLink(keys directory[*link], key string, spec ConnectionSpec) {
	switch {
	case len(keys[key]) > 0:
		if l, ok := claim(c, keys, key); ok {
			l.spec = spec
		}
	case spec.From != "" && spec.To != "":
		name := cmp.Or(key, spec.From+" -> "+spec.To)
		c.links = append(c.links, &link{identity: identity{id: deriveID("connection", key), name: name, key: key}, spec: spec})
	case c.spec.Source != nil:
		c.invalid(key, "the source has no connection with this name, path or id, and a new one needs from and to%s", c.hints.Hint(key, keys.keys))
	default:
		c.invalid(key, "a connection needs both from and to")
	}
}

// wire joins a link to its nodes, and reports whether it has both. One that
// lacks an end still counts at the other, which would otherwise be reported too.
func (c *compiler) wire(l *link) bool {
	l.from = c.linkEnd(l, "from", l.spec.From, l.from, l.saved.From)
	l.to = c.linkEnd(l, "to", l.spec.To, l.to, l.saved.To)
	if l.from != nil {
		l.from.out = append(l.from.out, l)
	}
	if l.to != nil {
		l.to.in = append(l.to.in, l)
	}
	return l.from != nil && l.to != nil
}

func (c *compiler) linkEnd(l *link, field, key string, saved *unit, written nifi.Endpoint) *unit {
	if key == "" {
		if saved == nil {
			c.invalid(l.name, "the connection leads %s %q, which is not in the file; set connections[%q].%s, or disable it",
				field, cmp.Or(written.Name, written.ID), l.name, field)
		}
		return saved
	}
	u, whyNot := c.nodeKeys.find(key, &c.hints)
	if u == nil {
		c.invalid(l.name, "%s: %q %s", field, key, whyNot)
	}
	return u
}
