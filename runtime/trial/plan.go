package trial

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/suggest"
)

// A planner builds the plan around a subject. It takes properties as they are,
// with no parameters, and so needs little of the compiler.
type planner struct {
	registry *component.Registry
	services map[string]Subject
	plan     flow.Plan
	problems component.Problems
}

func compile(registry *component.Registry, subject Subject, fed bool) (*flow.Plan, component.Problems) {
	p := planner{registry: registry, services: maps.Clone(subject.Services)}
	planned, d, config := p.configure(subjectID, subject)
	if d == nil {
		return nil, p.problems
	}
	if d.IsService() {
		p.report(planned, "", component.Invalid, "is a service; try a processor that uses it")
	}
	// Services that no property names may still be looked up.
	for _, id := range slices.Sorted(maps.Keys(p.services)) {
		p.addService(id)
	}
	if p.problems.HasErrors() {
		return nil, p.problems
	}

	p.plan.Nodes = []flow.Node{
		// With so long a penalty, an input that is put back stays pending.
		{Component: planned, Kind: flow.Processor, Schedule: flow.Schedule{Penalty: time.Hour}, Terminated: subject.Terminated},
		{Component: flow.Component{ID: feedID}, Kind: flow.Funnel},
		{Component: flow.Component{ID: drainID}, Kind: flow.Funnel},
	}
	if d.Input == component.InputRequired || d.Input == component.InputAllowed && fed {
		p.plan.Connections = []flow.Connection{{ID: inputID, From: feedID, To: subjectID}}
	}
	for _, r := range config.Relationships() {
		if slices.Contains(subject.Terminated, r.Name) {
			continue
		}
		p.plan.Connections = append(p.plan.Connections,
			flow.Connection{ID: outPrefix + r.Name, From: subjectID, To: drainID, Relationships: []string{r.Name}})
	}
	return &p.plan, p.problems
}

// Validate returns the problems with a processor's or a service's own settings.
func Validate(d *component.Definition, subject Subject) component.Problems {
	return d.Configure(subject.settings(d, subject.Type), nil).Problems()
}

func (s Subject) settings(d *component.Definition, class string) component.Settings {
	properties := component.Properties{}
	for key, text := range s.Properties {
		properties.Set(key, text)
	}
	properties = d.Migrated(class, properties)
	for key, value := range properties {
		if p := d.Describe(key); p != nil && p.Sensitive {
			value.Sensitive = true
			properties[key] = value
		}
	}
	return component.Settings{Properties: properties, Annotation: s.Annotation}
}

// configure validates a subject, and plans the services that it refers to.
func (p *planner) configure(id string, subject Subject) (flow.Component, *component.Definition, *component.Config) {
	planned := flow.Component{ID: id, Name: id, Type: subject.Type}
	d, class := p.registry.Find(subject.Type)
	if d == nil {
		p.report(planned, "", component.UnsupportedType, "is not a type that Millrace has"+suggest.Type(subject.Type, p.registry.Names()))
		return planned, nil, nil
	}
	planned.Type, planned.Settings = d.Type, subject.settings(d, class)
	config := d.Configure(planned.Settings, nil)
	for _, problem := range config.Problems() {
		problem.Component = id
		p.problems = append(p.problems, problem)
	}
	for _, key := range slices.Sorted(maps.Keys(planned.Properties)) {
		if property := d.Describe(key); property != nil && property.Service != nil && config.Active(key) && config.Text(key) != "" {
			p.bind(planned, key, property)
		}
	}
	return planned, d, config
}

func (p *planner) bind(user flow.Component, key string, property *component.Property) {
	id := user.Properties[key].Text
	p.addService(id)
	at := slices.IndexFunc(p.plan.Services, func(s flow.Service) bool { return s.ID == id })
	if at < 0 {
		p.report(user, key, component.MissingValue, fmt.Sprintf("there is no service %q", id))
	} else if d, _ := p.registry.Find(p.plan.Services[at].Type); d != nil && !slices.Contains(d.Provides, property.Service) {
		p.report(user, key, component.Invalid, fmt.Sprintf("service %q is not a %v", id, property.Service))
	}
}

func (p *planner) addService(id string) {
	if subject, ok := p.services[id]; ok {
		delete(p.services, id)
		planned, _, _ := p.configure(id, subject)
		p.plan.Services = append(p.plan.Services, flow.Service{Component: planned})
	}
}

func (p *planner) report(c flow.Component, property string, code component.Code, message string) {
	p.problems = append(p.problems, component.Problem{
		Severity: component.Error, Code: code, Component: c.Name, Type: c.Type, Property: property, Message: message,
	})
}
