package python

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/services/lookup"
)

// volatile matches the expressions that may give another result each time.
var volatile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(UUID|nextInt|random|now|thread|evaluateELString)\s*\(`)
})

// settings are a processor's property values, as Python and its questions need them.
type settings struct {
	config     *component.Config
	properties []component.Property
	values     map[string]setting
	// templates holds every expression by its text. ahead are those that are
	// evaluated before Python asks, which saves a round trip for each FlowFile.
	templates map[string]*expression.Template
	ahead     []*expression.Template
	services  map[string]lookup.Service
	// incomplete says that the deployment has yet to supply a value.
	incomplete bool
}

func newSettings(properties []component.Property, config *component.Config) *settings {
	s := &settings{
		config: config, properties: properties, values: map[string]setting{},
		templates: map[string]*expression.Template{}, services: map[string]lookup.Service{},
	}
	for _, p := range properties {
		if p.Service != nil && config.Host != nil {
			s.services[p.Name] = component.Service[lookup.Service](config, p.Name)
		}
		value := setting{Active: config.Active(p.Name)}
		if template := config.Expression(p.Name); template != nil {
			text := template.Source()
			constant, isConstant := template.Constant()
			value.Text, value.Expression = &text, !isConstant || constant != text
			switch {
			case isConstant:
				value.Constant = &constant
				s.incomplete = s.incomplete || !config.Known(p.Name)
			case volatile().MatchString(text):
			case config.Known(p.Name):
				value.Constant = new(config.Text(p.Name))
			case value.Active && p.Expressions == component.FlowFileAttributes:
				s.ahead = append(s.ahead, template)
			}
			if !isConstant {
				s.templates[text] = template
			}
		}
		s.values[p.Name] = value
	}
	return s
}

// describe returns what Python is told of a FlowFile.
func (s *settings) describe(f *component.FlowFile) file {
	described := file{Attributes: maps.Collect(f.All()), Size: f.Content.Size()}
	if len(s.ahead) > 0 {
		described.Evaluated = make(map[string]string, len(s.ahead))
	}
	for _, template := range s.ahead {
		// One that fails is left out, so that it fails only code which evaluates it.
		if text, err := template.Eval(f); err == nil {
			described.Evaluated[template.Source()] = text
		}
	}
	return described
}

// validate calls customValidate, and returns what it refuses.
func (s *settings) validate(p *process, c *call) (problems component.Problems, err error) {
	m, _, err := p.request(c, startTimeout, contextRequest{Op: "validate", Settings: s.values})
	if err != nil {
		return nil, err
	}
	for _, refused := range m.Problems {
		problem := component.Problem{Severity: component.Error, Property: refused.Subject, Message: refused.Explanation}
		if refused.Subject != "" && !slices.ContainsFunc(s.properties, func(p component.Property) bool { return p.Name == refused.Subject }) {
			problem.Property, problem.Message = "", refused.Subject+": "+refused.Explanation
		}
		problems = append(problems, problem)
	}
	return problems, nil
}

// customValidate is a definition's Check. Where the flow is about to run, it
// leaves the work to the process that is started for that.
func customValidate(prog *program, properties []component.Property, config *component.Config) {
	s := newSettings(properties, config)
	if !prog.Inspect || s.incomplete {
		return
	}
	ctx := context.Background()
	var problems component.Problems
	p, _, err := prog.launch(ctx, "", slog.New(slog.DiscardHandler))
	if err == nil {
		defer p.close()
		c := &call{ctx: ctx, settings: s}
		problems, err = s.validate(p, c)
		if err = prog.explain(err); c.passing != nil {
			problems, err = nil, fmt.Errorf("%w: %w", component.ErrUnchecked, c.passing)
		}
	}
	if errors.Is(err, component.ErrUnchecked) {
		config.Warn("", "%s", s.masked(err.Error()))
	} else if err != nil {
		config.Invalid("", "customValidate failed: %s", s.masked(err.Error()))
	}
	for _, problem := range problems {
		config.Invalid(problem.Property, "%s", s.masked(problem.Message))
	}
}

// masked hides the sensitive values that the processor's own message may quote.
func (s *settings) masked(message string) string {
	for _, p := range s.properties {
		if text := s.config.Text(p.Name); text != "" && s.config.Sensitive(p.Name) {
			message = strings.ReplaceAll(message, text, component.Mask)
		}
	}
	return message
}
