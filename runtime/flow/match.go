package flow

import (
	"cmp"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// matchServices sets each unset reference that has a [component.Match].
func (c *compiler) matchServices(u *unit) {
	for _, p := range u.definition.Properties {
		if p.Match == nil || u.config.Has(p.Name) || !u.config.Known(p.Match.Own) {
			continue
		}
		if target := c.matching(u, &p); target != nil {
			u.settings.Properties.Set(p.Name, target.id)
			c.use(u, p.Name, p.Service, target)
			continue
		}
		types := c.registry.All()
		at := slices.IndexFunc(types, func(d *component.Definition) bool { return provides(d, p.Service) })
		u.missing(p.Match.Own, "needs a %s whose %s is %s, and the flow has none; add one under services, or create it as a ControllerService",
			types[at].Name(), p.Match.Theirs, component.Value{Text: u.config.Text(p.Match.Own), Sensitive: u.config.Sensitive(p.Match.Own)})
	}
}

// matching prefers the flow's own services to the namespace's.
func (c *compiler) matching(u *unit, p *component.Property) *unit {
	candidates := slices.Clone(c.services)
	for _, key := range sortedKeys(c.sharedKeys) {
		candidates = append(candidates, c.sharedKeys[key]...)
	}
	for _, s := range candidates {
		if d, _ := c.registry.Find(cmp.Or(s.spec.Type, s.saved.Type)); d == nil || !provides(d, p.Service) {
			continue
		}
		if c.configure(s); s.config != nil && strings.TrimSpace(s.config.Text(p.Match.Theirs)) == strings.TrimSpace(u.config.Text(p.Match.Own)) {
			return s
		}
	}
	return nil
}
