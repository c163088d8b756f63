package component

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/suggest"
)

// Configure validates migrated settings and compiles their expressions. The
// outcome is in [Config.Problems].
//
// With a nil host, as in the operator, it reads no file and no environment
// variable. With a host, as in a worker, it also evaluates the properties of
// scope [Environment] and checks that resources exist.
func (d *Definition) Configure(settings Settings, host *Host) *Config {
	c := &Config{Host: host, Annotation: settings.Annotation, definition: d, values: map[string]*setting{}}
	c.options.Variables = settings.Variables
	c.options.Parameters = make(map[string]string, len(settings.Parameters))
	for name, value := range settings.Parameters {
		c.options.Parameters[name] = value.Text
	}

	for i := range d.Properties {
		c.resolve(&d.Properties[i], settings.Properties)
	}
	for _, key := range slices.Sorted(maps.Keys(settings.Properties)) {
		if c.values[key] == nil {
			c.resolveDynamic(key, settings.Properties[key])
		}
	}
	if d.Check != nil && !c.problems.HasErrors() {
		d.Check(c)
	}
	return c
}

// resolve settles a declared property, after those that it depends on.
func (c *Config) resolve(p *Property, given Properties) *setting {
	if s := c.values[p.Name]; s != nil {
		return s
	}
	s := &setting{name: p.Name, property: p}
	c.values[p.Name] = s
	s.active = !slices.ContainsFunc(p.DependsOn, func(d Dependency) bool {
		other := c.resolve(c.definition.Property(d.Property), given)
		return !other.active || !other.set || len(d.Values) > 0 && !slices.Contains(d.Values, other.Text)
	})

	value, ok := given[p.Name]
	// An empty value for something optional is how an unset parameter arrives.
	blank := value.Text == "" && !value.Unknown && !p.Required && (p.Service != nil || p.Unsupported != "")
	switch {
	case ok && s.active && !blank:
		c.accept(s, value)
	case p.Default != "":
		c.accept(s, Value{Text: p.Default})
	case !s.active || !p.Required:
	case p.Sensitive:
		c.Missing(p.Name, "is required, and exports leave sensitive values out; supply it from a Secret with propertyRefs")
	default:
		c.Invalid(p.Name, "is required; set it")
	}
	return s
}

func (c *Config) resolveDynamic(key string, value Value) {
	d := c.definition
	if d.Dynamic == nil {
		var known []string
		for _, p := range d.Properties {
			known = append(append(known, p.Name), p.Aliases...)
		}
		hint := suggest.Hint(key, known)
		if hint == "" {
			hint = fmt.Sprintf("; remove it, or see `millrace explain %s`", d.Name())
		}
		c.Invalid(key, "is not a property of %s%s", d.Name(), hint)
		return
	}
	s := &setting{name: key, property: d.Dynamic, active: true}
	c.values[key], c.dynamic = s, append(c.dynamic, key)
	c.accept(s, value)
}

// accept gives s its value, and reports what is wrong with that.
func (c *Config) accept(s *setting, value Value) {
	p := s.property
	s.Value, s.set = value, true
	s.Sensitive = s.Sensitive || p.Sensitive
	s.template = expression.Literal(s.Text)
	if p.Unsupported != "" && s.active && !strings.EqualFold(s.Text, p.Default) {
		c.Unsupported(s.name, "is not supported: %s", p.Unsupported)
		return
	}
	if !s.Unknown && c.compile(s) {
		s.known = true
		if s.active {
			c.check(s)
		}
	}
}

// compile prepares s's expressions, and reports whether its text is now final.
func (c *Config) compile(s *setting) bool {
	scope := s.property.Expressions
	if scope == NoExpressions {
		if !s.Sensitive && expression.Present(s.Text) {
			c.Warn(s.name, "does not evaluate Expression Language, so ${...} is taken as plain text")
		}
		return true
	}
	template, err := c.Compile(s.Text)
	if err != nil {
		c.reject(s, fmt.Errorf("is not a valid expression: %w", err))
		return false
	}
	s.template = template
	if text, constant := template.Constant(); constant {
		s.Text = text
		return true
	}
	if scope != Environment || c.Host == nil {
		return false
	}
	text, err := template.Eval(nil)
	if err != nil {
		c.reject(s, fmt.Errorf("cannot be evaluated: %w", err))
		return false
	}
	s.Text = text
	return true
}

func (c *Config) check(s *setting) {
	p := s.property
	if len(p.Choices) > 0 {
		c.checkChoice(s)
	} else if p.Validate != nil {
		if err := p.Validate(s.Text); err != nil {
			c.reject(s, err)
		}
	}
	if p.Resource != 0 {
		if err := p.Resource.check(s.Text, c.Host != nil); err != nil {
			c.reject(s, err)
		}
	}
}

func (c *Config) checkChoice(s *setting) {
	choice := s.property.choice(s.Text)
	switch {
	case choice == nil:
		var allowed []string
		for _, choice := range s.property.Choices {
			if choice.Unsupported == "" {
				allowed = append(allowed, choice.Value)
			}
		}
		c.reject(s, fmt.Errorf("is not one of: %s", strings.Join(allowed, ", ")))
	case choice.Unsupported != "":
		c.Unsupported(s.name, "%s is not supported: %s", s.shown(), choice.Unsupported)
	default:
		s.Text, s.template = choice.Value, expression.Literal(choice.Value)
	}
}

// reject reports that err, a predicate such as "is not a number", holds of s.
func (c *Config) reject(s *setting, err error) {
	reason := err.Error()
	if s.Sensitive {
		// The detail after the colon may quote any part of the value.
		reason, _, _ = strings.Cut(reason, ":")
	}
	c.Invalid(s.name, "%s %s", s.shown(), reason)
}
