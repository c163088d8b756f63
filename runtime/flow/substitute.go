package flow

import (
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// maxSubstituted bounds the bytes that parameters add to one flow.
const maxSubstituted = 64 << 20

// An origin is one written value, and what parameters made of it.
type origin struct {
	raw      string
	inSource bool
	// value keeps raw as its text while it is unknown.
	value component.Value
	// unset marks a value that held only parameters with no value.
	unset bool
	uses  []parameter
}

// substitute resolves the parameters of a value written for u.
func (c *compiler) substitute(u *unit, raw string, expressions, inSource bool) origin {
	return c.substituteAs(u, raw, expressions, inSource, func(p parameter) string { return p.value.Text })
}

func (c *compiler) substituteAs(u *unit, raw string, expressions, inSource bool, text func(parameter) string) origin {
	o := origin{raw: raw, inSource: inSource, value: component.Value{Text: raw}}
	if !strings.Contains(raw, "#{") {
		return o
	}
	byName := map[string]parameter{}
	for _, r := range expression.ParameterReferences(raw, expressions) {
		p, seen := byName[r.Name]
		if !seen {
			p = c.parameters.lookup(reference{u.context(), r.Name, !inSource})
			byName[r.Name], o.uses = p, append(o.uses, p)
		}
		o.value.Sensitive = o.value.Sensitive || p.value.Sensitive
		o.value.Unknown = o.value.Unknown || p.value.Unknown
		before := c.substitutedBytes
		if c.substitutedBytes += len(p.value.Text); before <= maxSubstituted && c.substitutedBytes > maxSubstituted {
			c.report(component.Error, component.UnsupportedSetting, u.name,
				"parameters add more than the limit of %d MiB to the flow; mount large values as files", maxSubstituted>>20)
		}
	}
	if o.value.Unknown = o.value.Unknown || c.substitutedBytes > maxSubstituted; o.value.Unknown {
		return o
	}
	o.value.Text = expression.SubstituteParameters(raw, expressions, func(name string) (string, bool) { return text(byName[name]), true })
	o.unset = o.value.Text == "" && !slices.ContainsFunc(o.uses, func(p parameter) bool { return !p.valueless })
	return o
}

// reportParameters says what is wrong with the parameters that feed a property.
// refused tells that the property's value, as it came out, is not valid.
func (u *unit) reportParameters(property string, o origin, sensitive, refused bool) {
	for _, p := range o.uses {
		switch {
		case p.guarded && !sensitive:
			u.invalid(property, "is not sensitive, so it may not use the sensitive parameter %q; use another parameter, or supply it with propertyRefs", p.name)
		case p.lack != "":
			u.missing(property, "the parameter %q %s", p.name, p.lack)
		case p.valueless:
			severity := component.Warning
			if refused {
				severity = component.Error
			}
			u.report(severity, component.MissingValue, property,
				"the parameter %q has no value; set it under parameters, parametersFrom or parameterRefs", p.name)
		}
	}
}

// annotate settles the unit's annotation, which is XML with expressions in it.
func (c *compiler) annotate(u *unit, raw string, inSource bool) {
	o := c.substituteAs(u, c.variablesOf(u).hide(raw), true, inSource, func(p parameter) string {
		if p.value.Sensitive {
			// An annotation cannot be masked, but a parameter in an expression can.
			return "${#{'" + p.name + "'}}"
		}
		return html.EscapeString(p.value.Text)
	})
	u.reportParameters("annotationData", o, false, false)
	u.settings.Annotation = o.value.Text
	c.bindExpressions(u, html.UnescapeString(o.value.Text), inSource)
}

// bindExpressions gives the unit what the expressions in text may refer to.
func (c *compiler) bindExpressions(u *unit, text string, inSource bool) {
	if !strings.Contains(text, "${") {
		return
	}
	u.settings.Variables = c.variablesOf(u).plain
	for _, r := range expression.ParameterReferences(text, true) {
		if !r.InExpression {
			continue
		}
		if p := c.parameters.lookup(reference{u.context(), r.Name, !inSource}); !p.valueless && !p.value.Unknown {
			if u.settings.Parameters == nil {
				u.settings.Parameters = component.Properties{}
			}
			u.settings.Parameters[r.Name] = p.value
		}
	}
}

// variables are the NiFi 1.x variables in one scope, as the deployment overrides them.
type variables struct {
	plain map[string]string
	// hidden matches the uses of those whose value is sensitive or unknown.
	hidden map[string]*regexp.Regexp
}

func (c *compiler) variablesOf(u *unit) *variables {
	return c.overlay(c.variablesIn(u.group), u.spec.Variables)
}

func (c *compiler) variablesIn(s *scope) *variables {
	if s == nil {
		return &variables{}
	}
	if s.variables == nil {
		s.variables = c.overlay(c.variablesIn(s.group), s.saved.Variables)
	}
	return s.variables
}

func (c *compiler) overlay(outer *variables, own map[string]string) *variables {
	if len(own) == 0 {
		return outer
	}
	v := &variables{plain: map[string]string{}, hidden: map[string]*regexp.Regexp{}}
	maps.Copy(v.plain, outer.plain)
	maps.Copy(v.hidden, outer.hidden)
	for name, text := range own {
		switch value, supplied := c.parameters.supplied(name); {
		case !supplied:
			v.plain[name] = text
		case value.Sensitive || value.Unknown:
			v.hidden[name] = regexp.MustCompile(`\$\{\s*['"]?` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `['"]?\s*[:}]`)
		default:
			v.plain[name] = value.Text
		}
	}
	return v
}

// hide rewrites each use of a sensitive variable as a use of the parameter that
// overrides it, because a plan can mask a parameter and not a variable.
func (v *variables) hide(text string) string {
	for name, uses := range v.hidden {
		text = uses.ReplaceAllStringFunc(text, func(use string) string { return "${#{'" + name + "'}" + use[len(use)-1:] })
	}
	return text
}
