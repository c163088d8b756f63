// Package reference documents components from their definitions: as text for
// `millrace explain`, and as Markdown for docs/components.
//
// A definition first becomes a page, which decides what is said. The two
// formats decide only how it looks.
package reference

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// A page describes one component. Its text marks names and values with `.
type page struct {
	name, summary string
	facts         []string
	sections      []section
}

type section struct {
	title, column string
	items         []item
}

type item struct {
	name string
	// lines holds a description, then further facts.
	lines []string
}

func describe(registry *component.Registry, d *component.Definition) page {
	properties := section{title: "Properties", column: "Name"}
	for i := range d.Properties {
		properties.add(d.Properties[i].Name, propertyLines(registry, &d.Properties[i])...)
	}
	dynamic := section{title: "Properties that you name", column: "The name is"}
	if d.Dynamic != nil {
		dynamic.add(d.Dynamic.Name, propertyLines(registry, d.Dynamic)...)
	}
	relationships := section{title: "Relationships", column: "Name"}
	for _, r := range d.Relationships {
		relationships.add(r.Name, r.Description, when(r.Optional, "Terminated unless connected."), list("Also named", r.Aliases))
	}
	attributes := section{title: "Attributes written", column: "Name"}
	for _, name := range slices.Sorted(maps.Keys(d.Attributes)) {
		attributes.add(name, d.Attributes[name])
	}
	return page{
		name: d.Name(), summary: d.Summary, facts: facts(d),
		sections: slices.DeleteFunc([]section{properties, dynamic, relationships, attributes},
			func(s section) bool { return len(s.items) == 0 }),
	}
}

func (s *section) add(name string, lines ...string) {
	s.items = append(s.items, item{name, nonEmpty(lines...)})
}

func facts(d *component.Definition) []string {
	kind, input := "Controller service", ""
	if !d.IsService() {
		kind, input = "Processor", map[component.InputRequirement]string{
			component.InputRequired:  "Needs an incoming connection.",
			component.InputAllowed:   "Runs with or without an incoming connection.",
			component.InputForbidden: "Takes no incoming connection.",
		}[d.Input]
	}
	return nonEmpty(
		fmt.Sprintf("%s `%s`.", kind, d.Type),
		list("Also serves", d.FormerTypes),
		input,
		when(d.Routes != nil, "Its properties can add relationships."),
		when(d.Period > 0, fmt.Sprintf("Runs every %g sec unless scheduled otherwise.", d.Period.Seconds())),
		when(d.Serial, "Runs one task at a time."),
		when(d.PrimaryOnly, "Runs on the primary worker only."),
		when(d.Stateful != nil, "Can keep data of its own across restarts."),
		when(d.Standalone, "Starts even if nothing refers to it."),
		list("Properties that are accepted and have no effect:", d.Ignored),
	)
}

func propertyLines(registry *component.Registry, p *component.Property) []string {
	if p.Unsupported != "" {
		return []string{p.Description, "Not supported: " + sentence(p.Unsupported), defaultValue(p), list("Also named", p.Aliases)}
	}
	lines := []string{p.Description, strings.Join(nonEmpty(
		when(p.Required && p.Default == "", "Required."),
		defaultValue(p),
		when(p.Sensitive, "Sensitive."),
		when(p.Expressions == component.Environment, "Evaluates expressions, without a FlowFile."),
		when(p.Expressions == component.FlowFileAttributes, "Evaluates expressions for each FlowFile."),
		when(p.Listens != "", fmt.Sprintf("Opens a %s port.", p.Listens)),
		when(p.WritesPath, "On a cluster, has to be on a lasting volume."),
	), " ")}
	lines = append(lines, choices(p.Choices)...)
	lines = append(lines, services(registry, p), resources(p.Resource))
	for _, dependency := range p.DependsOn {
		values := "set"
		if len(dependency.Values) > 0 {
			values = "`" + strings.Join(dependency.Values, "` or `") + "`"
		}
		lines = append(lines, fmt.Sprintf("Applies when `%s` is %s.", dependency.Property, values))
	}
	return append(lines, list("Also named", p.Aliases))
}

func defaultValue(p *component.Property) string {
	text := p.Default
	if text != strings.TrimSpace(text) || strings.ContainsAny(text, "\r\n\t") {
		text = fmt.Sprintf("%q", text)
	}
	return when(text != "", "Default `"+text+"`.")
}

func choices(all []component.Choice) []string {
	var values, notes []string
	for _, c := range all {
		if c.Unsupported != "" {
			notes = append(notes, fmt.Sprintf("`%s` is not supported: %s", c.Value, sentence(c.Unsupported)))
			continue
		}
		values = append(values, c.Value)
		notes = append(notes, when(c.Description != "", fmt.Sprintf("`%s`: %s", c.Value, sentence(c.Description))))
	}
	return append([]string{list("One of", values)}, notes...)
}

func services(registry *component.Registry, p *component.Property) string {
	var names []string
	for _, d := range registry.All() {
		if slices.Contains(d.Provides, p.Service) {
			names = append(names, d.Name())
		}
	}
	return list("Names a controller service of type", names)
}

func resources(kind component.ResourceKind) string {
	kinds := nonEmpty(
		when(kind&component.File != 0, "a file"),
		when(kind&component.Directory != 0, "a directory"),
		when(kind&component.URL != 0, "a URL"),
		when(kind&component.Text != 0, "the text itself"),
	)
	return when(len(kinds) > 0, "Takes "+strings.Join(kinds, " or ")+when(kind&component.Many != 0, "; several are separated by commas")+".")
}

// groups returns the processors and the services, each with its summary.
func groups(registry *component.Registry) []section {
	processors, services := section{title: "Processors"}, section{title: "Controller services"}
	for _, d := range registry.All() {
		group := &processors
		if d.IsService() {
			group = &services
		}
		group.items = append(group.items, item{d.Name(), []string{d.Summary}})
	}
	return []section{processors, services}
}

func when(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}

func list(lead string, names []string) string {
	return when(len(names) > 0, lead+" `"+strings.Join(names, "`, `")+"`.")
}

func sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }

func nonEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}
