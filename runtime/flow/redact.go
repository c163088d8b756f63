package flow

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/nifi"
)

// sensitive reports whether a property is sensitive to NiFi or to Millrace.
// Where neither knows the property, its name decides.
func (e *exporter) sensitive(saved *nifi.Component, key string) bool {
	descriptor, described := saved.Descriptors[key]
	d, class := e.registry.Find(saved.Type)
	if d == nil || descriptor.Sensitive {
		return descriptor.Sensitive || !described && slices.ContainsFunc([]string{"password", "passphrase", "secret", "secretkey", "apikey", "token"},
			func(word string) bool { return strings.HasSuffix(fold(key), word) })
	}
	for current, value := range d.Migrated(class, component.Properties{key: {Text: saved.Properties[key]}}) {
		if p := d.Describe(current); p != nil && p.Sensitive && value.Text == saved.Properties[key] {
			return true
		}
	}
	p := d.Property(cmp.Or(descriptor.DisplayName, key))
	return p != nil && p.Sensitive
}

// isSecret reports whether the text of a sensitive property is the secret
// itself, and not a pointer to a parameter, a variable or an attribute.
func isSecret(text string) bool {
	return text != "" && len(expression.ParameterReferences(text, true)) == 0 && !loneName().MatchString(text)
}

var loneName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\$\{[\w. -]+\}$`) })

func (e *exporter) findSecretParameters(saved *nifi.Component) {
	for key, text := range saved.Properties {
		if !strings.Contains(text, "#{") || !e.sensitive(saved, key) {
			continue
		}
		for _, r := range expression.ParameterReferences(text, true) {
			e.secret[r.Name] = true
			for _, p := range e.parameters.definitions[r.Name] {
				if other, whole := wholeReference(*cmp.Or(p.Value, new(""))); whole {
					e.secret[other] = true
				}
			}
		}
	}
}

// redact takes every sensitive value out of the file's model, also from the
// groups that are not exported.
func (e *exporter) redact() {
	e.Redacted = e.file.Encrypted
	eachSaved(e.file.Root, func(saved *nifi.Component) {
		maps.DeleteFunc(saved.Properties, func(key, text string) bool {
			hit := e.sensitive(saved, key) && isSecret(text)
			e.Redacted = e.Redacted || hit
			return hit
		})
	})
	for _, context := range e.file.Contexts {
		for i := range context.Parameters {
			if p := &context.Parameters[i]; (p.Sensitive || e.secret[p.Name]) && p.Value != nil && isSecret(*p.Value) {
				p.Value, p.Provided, e.Redacted = nil, !p.Sensitive, true
			}
		}
	}
}

func eachSaved(g *nifi.Group, visit func(*nifi.Component)) {
	for i := range g.Processors {
		visit(&g.Processors[i].Component)
	}
	for i := range g.Services {
		visit(&g.Services[i])
	}
	for i := range g.Groups {
		eachSaved(&g.Groups[i], visit)
	}
}
