package flow

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/nifi"
)

// Unchecked marks a component whose definition the compiler did not have: a
// Python class, which the operator must not run, or a type of a custom worker.
// Its settings are as the flow wrote them, until [Plan.Complete] checks them.
type Unchecked struct {
	// Services holds, by key, the ID of each service that a property's value
	// happens to name, in case the property is a reference.
	Services map[string]string `json:"services,omitempty"`
	// DefaultPeriod says that the flow leaves the schedule to the definition.
	DefaultPeriod bool `json:"defaultPeriod,omitempty"`
}

// unknownPeriod is the default period of a stand-in.
const unknownPeriod = -1

// findForeignType is findType for a unit whose type is not the registry's to
// know. It reports whether the unit is one of those.
func (c *compiler) findForeignType(u *unit) bool {
	name, code := cmp.Or(u.spec.Type, u.saved.Type), u.spec.Python
	known, _ := c.registry.Find(name)
	switch {
	case name == "" || u.refusal != "" && u.spec.Type == "":
		return false
	case code != nil:
		u.class = component.PythonPrefix + component.ShortType(name)
	case strings.HasPrefix(name, component.PythonPrefix) || u.spec.Type == "" && u.saved.Bundle.Artifact == nifi.PythonBundle:
		u.class = name
		u.report(component.Error, component.UnsupportedType, "",
			"is a Python processor, and the flow does not hold its source; supply that with %s", u.path("python"))
		return true
	case u.spec.Custom && known == nil:
		u.class = name
	default:
		return false
	}
	if component.ShortType(name) != component.ShortType(u.saved.Type) {
		u.saved.Component, u.refusal = nifi.Component{Bundle: u.saved.Bundle, Type: u.saved.Type}, ""
	}

	keys := u.writtenKeys()
	if load := c.registry.Python(); load != nil && code != nil && (len(code.Files) > 0 || code.Path != "") {
		var err error
		if u.definition, err = load(component.ShortType(name), code, keys); !errors.Is(err, component.ErrUnchecked) {
			if err != nil {
				u.invalid("", "%v", err)
			}
			return true
		}
		u.warn("", "%v", err)
	}
	u.unchecked = &Unchecked{}
	u.definition = &component.Definition{Type: u.class, Input: component.InputAllowed, Period: unknownPeriod}
	for _, key := range keys {
		u.definition.Properties = append(u.definition.Properties, component.Property{Name: key, Expressions: component.FlowFileAttributes})
	}
	return true
}

// writtenKeys returns the keys that have a value once every layer is applied.
func (u *unit) writtenKeys() []string {
	keys := map[string]bool{}
	add := func(names []string) {
		for _, key := range names {
			keys[key] = true
		}
	}
	add(sortedKeys(u.saved.Properties))
	for _, layer := range u.spec.Layers {
		maps.DeleteFunc(keys, func(key string, _ bool) bool { return slices.Contains(layer.Unset, key) })
		add(sortedKeys(layer.Properties))
		add(sortedKeys(layer.Resolved))
	}
	return sortedKeys(keys)
}

// passThrough takes the place of validate for an unchecked unit. Any property
// may turn out to be sensitive, to hold expressions or to name a service.
func (c *compiler) passThrough(u *unit) {
	u.settings.Properties = c.layerProperties(u)
	for _, key := range sortedKeys(u.origins) {
		u.reportParameters(key, u.origins[key], true, false)
	}
	for _, key := range sortedKeys(u.settings.Properties) {
		value := u.settings.Properties[key]
		c.bindExpressions(u, value.Text, u.origins[key].inSource)
		if found, _ := c.servicesMeant(u, value.Text); len(found) == 1 && !value.Sensitive && found[0].progress != configuring {
			target := c.actual(found[0])
			c.configure(target)
			u.uses, u.broken = append(u.uses, target), u.broken || target.broken
			if u.unchecked.Services == nil {
				u.unchecked.Services = map[string]string{}
			}
			u.unchecked.Services[key] = target.id
		}
	}
	c.annotate(u, *cmp.Or(u.spec.Annotation, &u.saved.Annotation), u.spec.Annotation == nil)
	for _, values := range []component.Properties{u.settings.Properties, u.settings.Parameters} {
		for key, value := range values {
			value.Withheld = true
			values[key] = value
		}
	}
	u.config = u.definition.Configure(component.Settings{}, nil)
	u.warnOfStripped()
}

// planned returns the unit as a plan holds it, if it is to run.
func (u *unit) planned() Component {
	c := Component{ID: u.id, Name: u.name, Type: u.typeName(), Settings: u.settings, Python: u.spec.Python, Unchecked: u.unchecked}
	if u.unchecked == nil && u.spec.Python != nil {
		c.Definition = u.definition
	}
	return c
}
