package flow

import (
	"cmp"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/nifi"
	"millrace.dev/millrace/runtime/suggest"
)

// configure settles a unit's type and settings, and those of the services that it uses.
func (c *compiler) configure(u *unit) {
	if u.progress != unconfigured {
		return
	}
	u.progress = configuring
	switch {
	case u.kind != Processor && u.kind != service:
		if slices.ContainsFunc(u.spec.Layers, func(l Layer) bool { return len(l.Properties)+len(l.Resolved) > 0 }) {
			u.invalid("", "only a processor has properties; remove them, or set %s", u.path("type"))
		}
	case !c.findType(u):
		c.noteParameters(u)
	case u.unchecked != nil:
		c.passThrough(u)
	default:
		c.validate(u)
		c.deferToDefaultSSL(u)
		c.deferToInboundSSL(u)
		c.checkInbound(u)
	}
	if u.shared != nil {
		for _, p := range u.shared.Problems {
			u.record(p)
		}
	}
	if u.progress = configured; u.kind == service && u.standsFor == nil {
		c.ordered = append(c.ordered, u)
	}
}

// findType finds the unit's definition, and reports whether it has one.
func (c *compiler) findType(u *unit) bool {
	if c.findForeignType(u) {
		return u.definition != nil
	}
	name := cmp.Or(u.spec.Type, u.saved.Type)
	d, class := c.registry.Find(name)
	if saved, savedClass := c.registry.Find(u.saved.Type); u.spec.Type != "" {
		if d != nil && d == saved {
			// Naming the type that it already has, as a ProcessorConfig does, replaces nothing.
			class = savedClass
		} else {
			u.saved.Component, u.refusal = nifi.Component{Bundle: u.saved.Bundle, Type: u.saved.Type}, ""
		}
	}
	u.class = cmp.Or(class, name)

	fix := "replace it by setting " + u.path("type")
	if u.kind == Processor {
		fix += ", or switch it off with disabled: true"
	}
	switch {
	case name == "":
		u.invalid("", "has no type; set %s", u.path("type"))
	case u.refusal != "":
		u.report(component.Error, component.UnsupportedType, "", "%s; or %s", u.refusal, fix)
	case d == nil:
		u.report(component.Error, component.UnsupportedType, "", "Millrace has no %s %q; %s%s", u.kind, name, fix, c.typeHint(u))
	case d.IsService() && u.kind != service:
		u.invalid("", "%s is a service, not a processor; move it under services", d.Name())
	case !d.IsService() && u.kind == service:
		u.invalid("", "%s is a processor, not a service; move it under processors", d.Name())
	default:
		u.definition = d
	}
	return u.definition != nil
}

func (c *compiler) typeHint(u *unit) string {
	var names []string
	for _, d := range c.registry.All() {
		if d.IsService() == (u.kind == service) {
			names = append(names, d.Name())
		}
	}
	return suggest.Type(u.class, names)
}

// noteParameters counts the parameters of a unit of unknown type as used.
func (c *compiler) noteParameters(u *unit) {
	for _, raw := range u.saved.Properties {
		c.substitute(u, raw, false, true)
	}
	for _, layer := range u.spec.Layers {
		for _, raw := range layer.Properties {
			c.substitute(u, raw, false, false)
		}
	}
}

func (c *compiler) validate(u *unit) {
	d := u.definition
	properties := c.layerProperties(u)
	c.supplyHadoop(u, properties)
	u.settings.Properties = properties
	for key, value := range properties {
		if p := d.Describe(key); p != nil && p.Expressions != component.NoExpressions {
			c.bindExpressions(u, value.Text, u.origins[key].inSource)
		}
	}
	// A default such as ${schema.name} may name a variable too.
	for _, p := range d.Properties {
		if _, set := properties[p.Name]; !set && p.Expressions != component.NoExpressions {
			c.bindExpressions(u, p.Default, true)
		}
	}
	if u.spec.Annotation != nil {
		c.annotate(u, *u.spec.Annotation, false)
	} else {
		c.annotate(u, u.saved.Annotation, true)
	}

	u.config = d.Configure(u.settings, nil)
	refused := map[string]bool{}
	for _, p := range u.config.Problems() {
		// What a parameter is to blame for is reported once, as that parameter's lack.
		valueless := slices.ContainsFunc(u.origins[p.Property].uses, func(p parameter) bool { return p.valueless })
		unknown := properties[p.Property].Unknown && d.Describe(p.Property) != nil
		if p.Severity == component.Error && p.Code != component.UnsupportedSetting && (valueless || unknown) {
			refused[p.Property] = true
			continue
		}
		u.record(p)
	}
	for _, key := range sortedKeys(u.origins) {
		if p := d.Describe(key); p != nil && p.Unused {
			delete(u.origins, key)
			delete(properties, key)
		} else if p != nil && u.counts(key) {
			u.reportParameters(key, u.origins[key], p.Sensitive || u.savedSensitive(key), refused[key])
		}
	}
	u.warnOfStripped()
	c.bindServices(u)
	c.matchServices(u)
	c.checkVolumes(u)
	u.normalize()
}

// counts reports whether a property's dependencies hold.
func (u *unit) counts(key string) bool {
	return u.definition.Property(key) == nil || u.config.Active(key)
}

// savedSensitive reports whether the NiFi that saved Source held the property to be sensitive.
func (u *unit) savedSensitive(key string) bool {
	if p := u.definition.Property(key); p != nil &&
		slices.ContainsFunc(p.Aliases, func(alias string) bool { return u.saved.Descriptors[alias].Sensitive }) {
		return true
	}
	return u.saved.Descriptors[key].Sensitive
}

// normalize leaves the properties as the plan holds them: marked if they are
// sensitive, in one spelling, and without those that say what the default says.
// A required secret that is missing is there as an unknown one.
func (u *unit) normalize() {
	for _, p := range u.definition.Properties {
		if _, written := u.origins[p.Name]; !written && p.Sensitive && p.Required && u.counts(p.Name) && !u.config.Has(p.Name) {
			u.settings.Properties[p.Name] = component.Value{Unknown: true}
		}
	}
	for key, value := range u.settings.Properties {
		p := u.definition.Describe(key)
		if p == nil {
			continue
		}
		value.Sensitive = value.Sensitive || p.Sensitive || u.savedSensitive(key)
		if len(p.Choices) > 0 && u.counts(key) && u.config.Known(key) && !strings.Contains(value.Text, "$") {
			value.Text = u.config.Text(key)
		}
		u.settings.Properties[key] = value
		if p != u.definition.Dynamic && p.Default != "" && value == (component.Value{Text: p.Default}) {
			delete(u.settings.Properties, key)
		}
	}
}

// constantPrefix returns as much of a property's value as is known before the
// flow runs, and whether that is all of it.
func (u *unit) constantPrefix(key string) (prefix string, whole bool) {
	text := u.config.Text(key)
	if u.config.Known(key) {
		return text, true
	}
	for {
		before, after, found := strings.Cut(text, "${")
		if prefix += before; !found {
			return prefix, true
		}
		name, rest, _ := strings.Cut(after, "}")
		value, isVariable := u.settings.Variables[name]
		if inner := strings.TrimPrefix(name, "#{"); inner != name && strings.HasPrefix(rest, "}") {
			var p component.Value
			p, isVariable = u.settings.Parameters[strings.Trim(inner, "'")]
			value, rest = p.Text, rest[1:]
		}
		if !isVariable {
			return prefix, false
		}
		prefix, text = prefix+value, rest
	}
}

// marked returns the unit's properties that have a mark, count, and have a value.
func (u *unit) marked(has func(*component.Property) bool) (properties []*component.Property) {
	for i := range u.definition.Properties {
		p := &u.definition.Properties[i]
		if has(p) && u.config.Active(p.Name) && u.config.Has(p.Name) && !u.settings.Properties[p.Name].Unknown {
			properties = append(properties, p)
		}
	}
	return properties
}
