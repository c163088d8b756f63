package flow

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/suggest"
)

// indexShared makes a unit of each ControllerService. One is configured only
// once something refers to it.
func (c *compiler) indexShared() {
	c.sharedKeys = directory[*unit]{}
	units := make([]*unit, len(c.spec.Shared))
	for i := range c.spec.Shared {
		shared := &c.spec.Shared[i]
		u := &unit{identity: identity{id: deriveID("shared", shared.Name), name: shared.Name}, kind: service, spec: shared.asProcessor(), shared: shared}
		if len(c.serviceKeys[u.name]) > 0 {
			u.name = "ControllerService/" + u.name
		}
		c.sharedKeys.add(u, shared.Name, u.name)
		units[i] = u
	}
	for _, u := range units {
		if named := c.sharedKeys[u.shared.DisplayName]; len(named) == 0 || named[0].shared.Name != u.shared.DisplayName {
			c.sharedKeys.add(u, u.shared.DisplayName)
		}
	}
	c.indexDefaultSSL(units)
}

// bindServices replaces each of the unit's references with the service's ID.
func (c *compiler) bindServices(u *unit) {
	properties := u.settings.Properties
	for _, key := range sortedKeys(properties) {
		p, value := u.definition.Describe(key), properties[key]
		if p == nil || p.Service == nil || value.Unknown {
			continue
		}
		if !u.counts(key) || value.Text == "" && !p.Required {
			delete(properties, key)
			continue
		}
		if target := c.findService(u, key, value); target != nil {
			target = c.actual(target)
			properties.Set(key, target.id)
			c.use(u, key, p.Service, target)
		}
	}
}

func (c *compiler) use(u *unit, key string, wanted reflect.Type, target *unit) {
	if target.progress == configuring {
		u.invalid(key, "refers to %q, which in turn needs this service, so neither can start first; remove one of the references", target.name)
		return
	}
	c.configure(target)
	u.uses = append(u.uses, target)
	u.broken = u.broken || target.broken
	if d := target.definition; d != nil && target.unchecked == nil && !provides(d, wanted) {
		var fitting []string
		for _, other := range c.registry.All() {
			if provides(other, wanted) {
				fitting = append(fitting, other.Name())
			}
		}
		u.invalid(key, "refers to %q, a %s, which is not a %s; use a service of one of the types %s", target.name, d.Name(), wanted.Name(), quoted(fitting))
	}
}

func provides(d *component.Definition, wanted reflect.Type) bool {
	return slices.ContainsFunc(d.Provides, func(t reflect.Type) bool { return t.AssignableTo(wanted) })
}

// servicesMeant returns those that a reference could mean, and the name that it
// has in Source if the service lies outside the export.
func (c *compiler) servicesMeant(u *unit, reference string) (found []*unit, external string) {
	found, external = c.servicesCalled(u, reference), c.file.External[reference]
	if len(found) == 0 && external != "" {
		// The flow's own service of that name is another one, so it comes last.
		found = slices.DeleteFunc(slices.Clone(c.serviceKeys[external]), func(s *unit) bool { return s.inSource })
		if len(found) == 0 {
			found = c.sharedKeys[external]
		}
		if len(found) == 0 {
			found = c.servicesCalled(u, external)
		}
	}
	return found, external
}

func (c *compiler) findService(u *unit, key string, value component.Value) *unit {
	switch found, external := c.servicesMeant(u, value.Text); {
	case len(found) == 1:
		return found[0]
	case len(found) > 1:
		u.invalid(key, "%q %s", value, ambiguous(found))
	case value.Text == "":
		u.invalid(key, "is empty; set it to the name of a service")
	case isInboundSSL(cmp.Or(external, value.Text)):
		u.settings.Properties.Set(key, InboundSSLDisplayName)
		u.missing(key, "needs the service %q; set inbound.tls.secretName to a Secret with the listener's certificate", InboundSSLDisplayName)
	case external != "":
		u.settings.Properties.Set(key, external)
		u.missing(key, "needs the service %q, which the export leaves out; add it under services, or create a ControllerService with that displayName%s",
			external, suggest.Near(external, sortedKeys(c.sharedKeys)))
	case uuid.Validate(value.Text) == nil:
		u.missing(key, "refers to a service (%s) that is not in the file; set the property to the name of a service under %s", value, u.path("properties"))
	default:
		u.missing(key, "%s", c.noSuchService(u, value))
	}
	return nil
}

func (c *compiler) noSuchService(u *unit, value component.Value) string {
	names, fix := c.sharedKeys.keys, "create a ControllerService with that name"
	if u.shared == nil {
		names = func() []string { return append(c.serviceKeys.keys(), c.sharedKeys.keys()...) }
		fix = "add it under services, or " + fix
	}
	return fmt.Sprintf("no service is called %q; %s%s", value, fix, c.hints.Hint(value.String(), names))
}

// servicesCalled returns the nearest services that an identifier or a name could
// mean. A ControllerService sees only others of its kind.
func (c *compiler) servicesCalled(u *unit, key string) []*unit {
	for s := u.group; s != nil; s = s.group {
		if found := s.services[key]; len(found) > 0 {
			return found
		}
	}
	if found := c.serviceKeys[key]; len(found) > 0 && u.shared == nil {
		return found
	}
	return c.sharedKeys[key]
}
