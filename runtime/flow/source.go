package flow

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/nifi"
)

// An end is a key by which a connection of Source names a node. Either part may be "".
type end struct{ group, id string }

// omittedGroup is the type of the stand-in for a group whose contents are not in Source.
const omittedGroup = "VersionedProcessGroup"

// loadSource flattens Source into units and links, and reports whether it could.
func (c *compiler) loadSource() bool {
	if c.spec.Source != nil {
		file, err := nifi.Read(c.spec.Source)
		if err != nil {
			c.report(component.Error, component.Malformed, "", "%v", err)
			return false
		}
		c.file = file
	}
	if !c.selectGroup() {
		return false
	}

	var all []*identity
	var outer []*unit
	for s := c.root; s.group != nil; s = s.group {
		all = append(all, &s.identity)
		outer = append(outer, loadServices(s.group)...)
	}
	slices.Reverse(all)
	for _, s := range slices.Concat([]*scope{c.root}, c.groups) {
		c.loadGroup(s)
	}
	all = slices.Concat(all, identities(c.groups), identities(c.nodes), identities(c.services), identities(outer), identities(c.links))
	assignIDs(all)

	c.nodeKeys = index(c.nodes, c.root)
	c.serviceKeys = index(slices.Concat(c.services, outer), c.root)
	for _, l := range c.links {
		c.attach(l)
	}
	return true
}

// savedCount reads a count in Source. Like NiFi it drops a fraction, which some
// JSON tools add to every number.
func savedCount(n json.Number, otherwise int64) int64 {
	count, err := component.ParseFloat(n.String())
	if err != nil {
		return otherwise
	}
	return java.DoubleToLong(count)
}

func identities[T identified](items []T) []*identity {
	all := make([]*identity, len(items))
	for i, item := range items {
		all[i] = item.identify()
	}
	return all
}

// selectGroup finds the group to compile and those inside it, and gives them
// their paths from there.
func (c *compiler) selectGroup() bool {
	c.root = newScope(c.file.Root, nil)
	c.groups = c.root.descendants(nil)
	if key := c.spec.Group; key != "" {
		keys := index(c.groups, c.root)
		top := c.root.element
		c.root.id, c.root.name = top.ID, top.Name
		keys.add(c.root, top.ID, top.InstanceID, top.Name)
		selected, whyNot := keys.find(key, &c.hints)
		if selected == nil {
			c.invalid("", "the process group %q %s", key, whyNot)
			return false
		}
		c.root.id, c.root.name, selected.name = "", "", ""
		c.root, c.groups = selected, selected.descendants(nil)
	}
	c.groupsByPath = map[string]*scope{}
	for _, s := range slices.Backward(c.groups) {
		c.groupsByPath[s.name] = s
	}
	return true
}

func newScope(saved *nifi.Group, parent *scope) *scope {
	return &scope{
		identity: identity{element: saved.Element, group: parent, inSource: true},
		saved:    saved, ends: map[end][]*unit{}, services: directory[*unit]{},
	}
}

// descendants appends the groups inside s, parents first.
func (s *scope) descendants(all []*scope) []*scope {
	for i := range s.saved.Groups {
		if s.saved.Groups[i].ContentsOmitted() {
			continue
		}
		child := newScope(&s.saved.Groups[i], s)
		child.id, child.name = child.element.ID, s.within(child.element.Name)
		all = child.descendants(append(all, child))
	}
	return all
}

// holds returns the identity of an element of the group.
func (s *scope) holds(e nifi.Element, unnamed string) identity {
	return identity{element: e, group: s, name: s.within(cmp.Or(e.Name, unnamed)), inSource: true}
}

func loadServices(s *scope) (services []*unit) {
	for _, saved := range s.saved.Services {
		u := &unit{identity: s.holds(saved.Element, component.ShortType(saved.Type)), kind: service}
		u.saved.Component = saved
		s.services.add(u, saved.ID, saved.InstanceID, saved.Name)
		services = append(services, u)
	}
	return services
}

func (c *compiler) loadGroup(s *scope) {
	g := s.saved
	c.checkGroup(s)
	c.services = append(c.services, loadServices(s)...)
	for _, p := range g.Processors {
		c.loadNode(s, Processor, p.Element, component.ShortType(p.Type)).saved = p
	}
	for _, p := range g.InputPorts {
		c.loadNode(s, InputPort, p.Element, "InputPort").saved.State = p.State
	}
	for _, p := range g.OutputPorts {
		c.loadNode(s, OutputPort, p.Element, "OutputPort").saved.State = p.State
	}
	for _, e := range g.Funnels {
		c.loadNode(s, Funnel, e, "Funnel")
	}
	for _, e := range g.RemoteGroups {
		c.standIn(s, e, "RemoteProcessGroup", "a remote process group needs NiFi's site-to-site protocol, which Millrace does not have")
	}
	for i := range g.Groups {
		if g.Groups[i].ContentsOmitted() {
			c.standIn(s, g.Groups[i].Element, omittedGroup,
				`the file only points at this process group in a registry; use NiFi's "Download flow definition", which includes its contents`)
		}
	}
	for _, saved := range g.Connections {
		c.links = append(c.links, &link{identity: s.holds(saved.Element, ""), saved: saved})
	}
}

func (c *compiler) loadNode(s *scope, kind Kind, e nifi.Element, unnamed string) *unit {
	u := &unit{identity: s.holds(e, unnamed), kind: kind}
	c.nodes = append(c.nodes, u)
	seenFrom := []*scope{s}
	if (kind == InputPort || kind == OutputPort) && s != c.root {
		seenFrom = append(seenFrom, s.group)
	}
	for _, from := range seenFrom {
		for _, key := range []end{{s.element.ID, e.ID}, {"", e.ID}, {"", e.InstanceID}} {
			if key.id != "" {
				from.ends[key] = append(from.ends[key], u)
			}
		}
	}
	return u
}

// standIn adds one processor for a whole group that cannot run. Its connections
// then stay intact, and an override can replace or disable it.
func (c *compiler) standIn(s *scope, e nifi.Element, class, refusal string) {
	u := c.loadNode(s, Processor, e, class)
	u.saved.Type, u.refusal = class, refusal
	s.ends[end{group: e.ID}] = []*unit{u}
}

// attach finds the ends of a connection of Source, and names it if it has no name.
func (c *compiler) attach(l *link) {
	l.from, l.to = c.endpoint(l.group, l.saved.From), c.endpoint(l.group, l.saved.To)
	if strings.TrimSpace(l.element.Name) != "" {
		return
	}
	from, to := cmp.Or(l.saved.From.Name, l.saved.From.ID), cmp.Or(l.saved.To.Name, l.saved.To.ID)
	if l.from != nil {
		from = l.from.name
	}
	if l.to != nil {
		to = l.to.name
	}
	if l.from != nil && l.from.kind == Processor && len(l.saved.Relationships) > 0 {
		from += " [" + strings.Join(slices.Sorted(slices.Values(l.saved.Relationships)), ", ") + "]"
	}
	l.name = from + " -> " + to
}

func (c *compiler) endpoint(s *scope, e nifi.Endpoint) *unit {
	for _, found := range [][]*unit{
		s.ends[end{e.GroupID, e.ID}], s.ends[end{group: e.GroupID}], s.ends[end{id: e.InstanceID}], s.ends[end{id: e.ID}],
	} {
		if len(found) == 0 {
			continue
		}
		// Where an identifier repeats within a group, the rest of the endpoint decides.
		i := slices.IndexFunc(found, func(u *unit) bool { return e.InstanceID != "" && u.element.InstanceID == e.InstanceID })
		if i < 0 {
			i = slices.IndexFunc(found, func(u *unit) bool { return u.element.Name == e.Name })
		}
		return found[max(i, 0)]
	}
	if found := c.nodeKeys[e.ID]; len(found) == 1 {
		return found[0]
	}
	return nil
}
