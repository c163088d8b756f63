package manifest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/suggest"
)

// Checked is the outcome of checking an object.
type Checked struct {
	// Refs lists the objects that were used or missed, sorted. A change to one
	// may change the outcome. For a flow, so may a ControllerService that is not
	// listed, if it is new or has taken another display name.
	Refs []Ref
	// Problems holds all that is wrong.
	Problems component.Problems
	// Stateful marks a valid ControllerService that keeps data across restarts.
	Stateful bool
}

// CheckProcessorConfig checks a ProcessorConfig by itself. It may leave
// required properties to the flow, so only the settings that it has are judged.
// It returns an error only if the Getter failed.
func CheckProcessorConfig(ctx context.Context, getter Getter, config *v1alpha1.ProcessorConfig, registry *component.Registry) (*Checked, error) {
	r, spec := newReader(ctx, getter).resolver("/"), config.Spec
	at := place{component: config.Name, class: spec.Type}
	if spec.Python != nil {
		r.python(at, spec.Python)
	}
	if spec.Python != nil || spec.Custom && lacks(registry, spec.Type) {
		// Only its references can be judged without a flow and a worker.
		r.layer(at, spec.PropertySet)
	} else if d, properties := r.properties(at, spec.PropertySet, registry, false); d != nil {
		partial := *d
		partial.Check, partial.Properties = nil, slices.Clone(d.Properties)
		for i := range partial.Properties {
			partial.Properties[i].Required = false
		}
		r.configure(at, &partial, properties)
		r.relationships(at, d, spec.AutoTerminate)
		if spec.Retry != nil {
			r.relationships(at, d, spec.Retry.Relationships)
		}
	}
	r.times(at, spec.ProcessorSettings)
	return r.checked()
}

// CheckControllerService checks a ControllerService by itself. Its parameters,
// and the services that it refers to, are judged with each flow that uses it.
// It returns an error only if the Getter failed.
func CheckControllerService(ctx context.Context, getter Getter, service *v1alpha1.ControllerService, registry *component.Registry) (*Checked, error) {
	r := newReader(ctx, getter).resolver("/")
	at := place{component: cmp.Or(service.Spec.DisplayName, service.Name), class: service.Spec.Type}
	stateful := false
	if service.Spec.Custom && lacks(registry, service.Spec.Type) {
		r.layer(at, service.Spec.PropertySet)
	} else if d, properties := r.properties(at, service.Spec.PropertySet, registry, true); d != nil {
		config := r.configure(at, d, properties)
		stateful = d.Stateful != nil && !r.problems.HasErrors() && d.Stateful(config)
	}
	checked, err := r.checked()
	if err == nil {
		checked.Stateful = stateful
	}
	return checked, err
}

func lacks(registry *component.Registry, class string) bool {
	d, _ := registry.Find(class)
	return d == nil
}

func (r *resolver) checked() (*Checked, error) {
	if r.err != nil {
		return nil, r.err
	}
	return &Checked{Refs: sortedRefs(r.refs), Problems: r.problems}, nil
}

// properties returns the definition that at names, or nil, and the migrated
// properties of set. One that refers to a parameter is unknown.
func (r *resolver) properties(at place, set v1alpha1.PropertySet, registry *component.Registry, service bool) (*component.Definition, component.Properties) {
	layer := r.layer(at, set)
	d, class := registry.Find(at.class)
	switch {
	case d == nil:
		r.report(at, component.UnsupportedType, "Millrace has no type %q%s", at.class,
			cmp.Or(suggest.Type(at.class, registry.Names()), "; `millrace explain` lists those that it has"))
		return nil, nil
	case d.IsService() && !service:
		r.report(at, component.Invalid, "%s is a controller service; declare it in a ControllerService", d.Name())
		return nil, nil
	case !d.IsService() && service:
		r.report(at, component.Invalid, "%s is a processor; declare it in a ProcessorConfig", d.Name())
		return nil, nil
	}

	written := component.Properties{}
	for key, text := range layer.Properties {
		p := d.Describe(key)
		expressions := p != nil && p.Expressions != component.NoExpressions
		written[key] = component.Value{
			Text:    expression.SubstituteParameters(text, expressions, func(string) (string, bool) { return "", false }),
			Unknown: len(expression.ParameterReferences(text, expressions)) > 0,
		}
	}
	properties := d.Renamed(written)
	maps.Copy(properties, d.Renamed(layer.Resolved))
	return d, d.Migrated(class, properties)
}

func (r *resolver) configure(at place, d *component.Definition, properties component.Properties) *component.Config {
	config := d.Configure(component.Settings{Properties: properties}, nil)
	for _, problem := range config.Problems() {
		problem.Component = at.component
		r.problems = append(r.problems, problem)
	}
	return config
}

// relationships checks names, unless the flow's own properties could add some.
func (r *resolver) relationships(at place, d *component.Definition, names []string) {
	var known []string
	for _, relationship := range d.Relationships {
		known = append(append(known, relationship.Name), relationship.Aliases...)
	}
	for _, name := range names {
		if d.Routes == nil && !slices.Contains(known, name) {
			r.report(at, component.Invalid, "has no relationship %q%s", name,
				cmp.Or(suggest.Hint(name, known), "; see `millrace explain "+d.Name()+"`"))
		}
	}
}

func (r *resolver) times(at place, settings v1alpha1.ProcessorSettings) {
	literal := func(text string) bool { return text != "" && len(expression.ParameterReferences(text, false)) == 0 }
	schedule := settings.Scheduling
	durations := map[string]string{
		"scheduling.period": schedule.Period, "scheduling.penalty": schedule.Penalty, "scheduling.yield": schedule.Yield,
	}
	if settings.Retry != nil {
		durations["retry.maxBackoff"] = settings.Retry.MaxBackoff
	}
	for _, name := range sortedKeys(durations) {
		if _, err := component.ParseDuration(durations[name]); err != nil && literal(durations[name]) {
			r.report(at, component.Invalid, "%s %q %v", name, durations[name], err)
		}
	}
	if literal(schedule.Cron) {
		if _, err := flow.ParseCron(schedule.Cron, time.UTC); err != nil {
			r.report(at, component.Invalid, "scheduling.cron %v", err)
		}
	}
}
