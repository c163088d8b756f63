package flow

import (
	"cmp"
	"html"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// writeOut turns the compiled graph back into a Spec, in today's property names
// and without the settings that say what a default says.
func (e *exporter) writeOut() Spec {
	spec := Spec{
		Parameters: component.Properties{}, Processors: map[string]ProcessorSpec{},
		Services: map[string]ServiceSpec{}, Connections: map[string]ConnectionSpec{},
	}
	used := map[*unit]bool{}
	for _, u := range slices.Concat(e.nodes, e.ordered) {
		for _, service := range u.uses {
			used[service] = true
		}
	}
	for _, u := range e.ordered {
		// One that cannot start and that nothing refers to is a leftover.
		if u.inPlan() || used[u] || u.definition == nil {
			spec.Services[u.name] = ServiceSpec{Type: e.typeOf(u), Layer: e.propertiesOf(u), Variables: u.settings.Variables}
		}
	}
	for _, u := range e.nodes {
		spec.Processors[u.name] = e.processorOf(u)
	}
	for _, l := range e.links {
		spec.Connections[l.name] = connectionOf(l)
	}
	return spec
}

func (e *exporter) typeOf(u *unit) string {
	if name := u.kind.passageType(); name != "" {
		return name
	}
	if d := u.definition; d != nil {
		if _, class := e.registry.Find(d.Name()); class == d.Type {
			return d.Name()
		}
	}
	return u.typeName()
}

func (e *exporter) processorOf(u *unit) ProcessorSpec {
	spec := ProcessorSpec{Type: e.typeOf(u)}
	if u.node.Disabled {
		spec.Disabled = new(true)
	}
	if u.kind != Processor {
		return spec
	}
	spec.Layers, spec.Variables = []Layer{e.propertiesOf(u)}, u.settings.Variables
	if annotation := u.saved.Annotation; annotation != "" {
		spec.Annotation = new(e.refer(u, annotation))
		e.refer(u, html.UnescapeString(annotation))
	}
	spec.AutoTerminate, spec.Scheduling = u.node.Terminated, e.schedulingOf(u)
	retry := u.node.Retry
	if u.definition == nil {
		spec.AutoTerminate, retry = u.saved.AutoTerminated, e.retry(u, RetrySpec{}, u.saved.Retried)
	}
	if retry.Count > 0 {
		spec.Retry = &RetrySpec{
			Relationships: retry.Relationships, Count: &retry.Count, MaxBackoff: e.timeUnless(u, u.saved.MaxBackoff, defaultMaxBackoff),
		}
		if retry.Yield {
			spec.Retry.Backoff = "Yield"
		}
	}
	return spec
}

func (e *exporter) propertiesOf(u *unit) Layer {
	written := map[string]string{}
	if u.definition == nil {
		for key, text := range u.saved.Properties {
			if found := e.servicesCalled(u, text); len(found) == 1 {
				text = found[0].name
			}
			if !e.sensitive(&u.saved.Component, key) || !isSecret(text) {
				written[key] = e.refer(u, cmp.Or(e.file.External[text], text))
			}
		}
		return Layer{Properties: written}
	}

	for _, key := range sortedKeys(u.settings.Properties) {
		value, o := u.settings.Properties[key], u.origins[key]
		service := slices.IndexFunc(u.uses, func(used *unit) bool { return used.id == value.Text })
		switch {
		case service >= 0:
			written[key] = u.uses[service].name
		case value.Sensitive && (isSecret(cmp.Or(o.raw, value.Text)) || value.Unknown && o.raw == ""):
			e.withhold(u, key)
		case len(o.uses) > 0 || o.raw != "" && o.value.Text == value.Text:
			written[key] = e.refer(u, o.raw)
		case expression.Present(value.Text):
			written[key] = e.refer(u, value.Text)
		default:
			written[key] = strings.ReplaceAll(value.Text, "#{", "##{")
		}
	}
	// A parameter stays in place even if its present value changes nothing.
	for key, o := range u.origins {
		if _, set := u.settings.Properties[key]; !set && len(expression.ParameterReferences(o.raw, true)) > 0 {
			written[key] = e.refer(u, o.raw)
		}
	}
	return Layer{Properties: written}
}

func (e *exporter) schedulingOf(u *unit) SchedulingSpec {
	saved, d := &u.saved, cmp.Or(u.definition, &component.Definition{})
	spec := SchedulingSpec{
		Penalty: e.timeUnless(u, saved.Penalty, defaultPenalty),
		Yield:   e.timeUnless(u, saved.Yield, defaultYield),
	}
	switch saved.Strategy {
	case "CRON_DRIVEN":
		spec.Cron = cmp.Or(u.node.Schedule.Cron, saved.QuartzCron(saved.Period))
		// A parameter can stay only if its value reads the same in both dialects.
		if o := e.substitute(u, saved.Period, false, true); len(o.uses) > 0 && saved.QuartzCron(o.value.Text) == o.value.Text {
			spec.Cron = e.refer(u, saved.Period)
		}
	case "EVENT_DRIVEN":
		spec.Period = e.timeUnless(u, "0 sec", d.Period)
	default:
		spec.Period = e.timeUnless(u, saved.Period, d.Period)
	}
	if tasks, _ := component.ParseInt(saved.Concurrency.String()); tasks > 1 && !d.Serial {
		spec.Concurrency = tasks
	}
	if u.node.Schedule.PrimaryOnly && !d.PrimaryOnly || u.definition == nil && saved.ExecutionNode == "PRIMARY" {
		spec.PrimaryOnly = new(true)
	}
	return spec
}

func (e *exporter) timeUnless(u *unit, text string, usual time.Duration) string {
	if d, err := component.ParseDuration(text); err == nil && d == usual {
		return ""
	}
	return e.refer(u, text)
}

func connectionOf(l *link) ConnectionSpec {
	q := l.plan
	spec := ConnectionSpec{
		From: l.from.name, To: l.to.name, Relationships: q.Relationships, Expiration: durationUnless(q.Expiration, 0),
		LoadBalance: string(q.LoadBalance), PartitionAttribute: q.PartitionAttribute,
	}
	if q.MaxCount != defaultMaxCount {
		spec.MaxCount = &q.MaxCount
	}
	if q.MaxBytes != defaultMaxBytes {
		spec.MaxSize = component.FormatSize(q.MaxBytes)
	}
	for _, class := range l.saved.Prioritizers {
		spec.Prioritizers = append(spec.Prioritizers, component.ShortType(class))
	}
	return spec
}
