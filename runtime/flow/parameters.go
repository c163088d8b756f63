package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/nifi"
	"millrace.dev/millrace/runtime/suggest"
)

// A parameter is what a #{reference} means in one place.
type parameter struct {
	name  string
	value component.Value
	// guarded marks one that Source calls sensitive.
	guarded bool
	// valueless marks one that exists and has no value. As in NiFi it stands for
	// nothing, and a property that holds only such references is unset.
	valueless bool
	// lack says why the deployment has to supply it, if it has to.
	lack string
}

// parameters resolves references, against the deployment and then Source.
type parameters struct {
	spec     Spec
	contexts map[string]*nifi.ParameterContext
	// folded holds the keys of each layer of the environment, by their folded form.
	folded []map[string][]string
	// definitions holds Source's parameters by name, and then by context.
	definitions map[string]map[string]*nifi.Parameter
	resolved    map[reference]parameter
	// asked holds every name that was looked up, and clashes the environment's
	// keys that match one of them equally well.
	asked   map[string]bool
	clashes map[string][]string
	hints   suggest.Budget
}

type reference struct {
	context, name string
	inManifest    bool
}

func newParameters(spec Spec, contexts map[string]*nifi.ParameterContext) *parameters {
	ps := &parameters{
		spec: spec, contexts: contexts, definitions: map[string]map[string]*nifi.Parameter{},
		resolved: map[reference]parameter{}, asked: map[string]bool{}, clashes: map[string][]string{},
	}
	for _, layer := range spec.Environment {
		folded := map[string][]string{}
		for _, key := range sortedKeys(layer) {
			folded[fold(key)] = append(folded[fold(key)], key)
		}
		ps.folded = append(ps.folded, folded)
	}
	for name, context := range contexts {
		for i, p := range context.Parameters {
			if ps.definitions[p.Name] == nil {
				ps.definitions[p.Name] = map[string]*nifi.Parameter{}
			}
			ps.definitions[p.Name][name] = &context.Parameters[i]
		}
	}
	return ps
}

// context returns the name of the parameter context that applies to a unit.
func (u *unit) context() string {
	if u.spec.ParameterContext != "" {
		return u.spec.ParameterContext
	}
	for s := u.group; s != nil; s = s.group {
		if s.saved.ParameterContext != "" {
			return s.saved.ParameterContext
		}
	}
	return ""
}

func (ps *parameters) lookup(ref reference) parameter {
	p, ok := ps.resolved[ref]
	if !ok {
		// A parameter whose whole value refers to another takes that one's value,
		// though only over one step.
		p = ps.resolve(ref, func(other string) parameter { return ps.resolve(reference{ref.context, other, ref.inManifest}, nil) })
		ps.resolved[ref] = p
	}
	return p
}

func (ps *parameters) resolve(ref reference, follow func(name string) parameter) parameter {
	saved, owner := ps.definition(ref)
	p := parameter{name: ref.name, guarded: saved != nil && saved.Sensitive}
	value, supplied := ps.supplied(ref.name, ref.context, owner)
	switch {
	case supplied:
		p.value = value
	case ref.name == hadoopParameter:
		p.value.Text, p.guarded = ps.spec.Platform.hadoopValue(cmp.Or(saved, &nifi.Parameter{}).Value), false
	case saved == nil && (slices.Contains(ps.spec.Optional, ref.name) || slices.Contains(ps.spec.Optional, ref.context+"/"+ref.name)):
		p.valueless = true
	case saved == nil:
		p.lack = "is not defined; set it under parameters, parametersFrom or parameterRefs"
		if ps.hints.Spend() {
			p.lack += suggest.Near(ref.name, ps.names())
		}
	case saved.Value != nil:
		p.value.Text = *saved.Value
		if other, whole := wholeReference(p.value.Text); whole && follow != nil && ps.definitions[other] != nil {
			target := follow(other)
			target.guarded = target.guarded || p.guarded
			p = target
		}
	case saved.Sensitive:
		p.lack = "is sensitive, so the export leaves its value out; supply it from a Secret with parameterRefs or parametersFrom"
	case saved.Provided:
		p.lack = "came from a parameter provider; supply it under parameters, parametersFrom or parameterRefs"
	default:
		p.valueless = true
	}
	p.value.Sensitive = p.value.Sensitive || p.guarded
	p.value.Unknown = p.value.Unknown || p.lack != ""
	return p
}

func wholeReference(text string) (name string, ok bool) {
	references := expression.ParameterReferences(text, false)
	if len(references) != 1 || expression.SubstituteParameters(text, false, func(string) (string, bool) { return "", true }) != "" {
		return "", false
	}
	return references[0].Name, true
}

// definition finds a parameter in a context or in those that it inherits. A
// manifest may also use one from elsewhere in Source, if no other has its name.
func (ps *parameters) definition(ref reference) (saved *nifi.Parameter, context string) {
	byContext := ps.definitions[ref.name]
	seen := map[string]bool{}
	for pending := []string{ref.context}; len(pending) > 0 && byContext != nil; {
		context, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if saved := byContext[context]; saved != nil {
			return saved, context
		}
		if c := ps.contexts[context]; c != nil && !seen[context] {
			seen[context] = true
			for _, inherited := range slices.Backward(c.Inherited) {
				pending = append(pending, inherited)
			}
		}
	}
	if ref.inManifest && len(byContext) == 1 {
		context = sortedKeys(byContext)[0]
		return byContext[context], context
	}
	return nil, ""
}

// supplied returns the deployment's value. Context/Name wins over Name.
func (ps *parameters) supplied(name string, contexts ...string) (component.Value, bool) {
	var keys []string
	for _, context := range contexts {
		if context != "" {
			keys = append(keys, context+"/"+name)
		}
	}
	keys = append(keys, name)
	for _, key := range keys {
		ps.asked[key] = true
	}
	for _, key := range keys {
		if value, ok := ps.spec.Parameters[key]; ok {
			return value, true
		}
	}
	for i, layer := range slices.Backward(ps.spec.Environment) {
		if value, ok := layer[name]; ok {
			return value, true
		}
		if matches := ps.folded[i][fold(name)]; len(matches) > 0 && fold(name) != "" {
			value := layer[matches[0]]
			if slices.ContainsFunc(matches, func(key string) bool { return layer[key] != value }) {
				ps.clashes[name] = matches
			}
			return value, true
		}
	}
	return component.Value{}, false
}

func (ps *parameters) names() []string {
	return slices.Concat(sortedKeys(ps.spec.Parameters), sortedKeys(ps.definitions))
}

// problems reports on the deployment's parameters, once all references are resolved.
func (ps *parameters) problems() (problems component.Problems) {
	for _, name := range sortedKeys(ps.clashes) {
		problems = append(problems, component.Problem{
			Severity: component.Error, Code: component.Invalid,
			Message: fmt.Sprintf("the keys %s of one parametersFrom entry all match the parameter %q; keep one", quoted(ps.clashes[name]), name),
		})
	}
	used := func() []string {
		return slices.DeleteFunc(sortedKeys(ps.asked), func(key string) bool { return strings.Contains(key, "/") })
	}
	for _, name := range sortedKeys(ps.spec.Parameters) {
		if !ps.asked[name] {
			problems = append(problems, component.Problem{
				Severity: component.Warning, Code: component.Invalid,
				Message: fmt.Sprintf("nothing in the flow uses the parameter %q%s", name, cmp.Or(ps.hints.Hint(name, used), "; remove it")),
			})
		}
	}
	return problems
}
