package flow

import (
	"maps"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/suggest"
)

// layerProperties merges Source's properties with the manifest's layers, each
// of which may be written for another version of NiFi, and migrates the result.
//
// Migration runs once, on the merged keys, because a hook may need several of
// them together. What a later layer says must still win, whichever of the two
// uses an old key: so an old key removes the earlier values that it would
// become, and a current key is put back after the hook has run.
func (c *compiler) layerProperties(u *unit) component.Properties {
	d := u.definition
	u.origins = map[string]origin{}
	for _, key := range currentLast(d, u.saved.Properties) {
		o := c.written(u, key, u.saved.Properties[key], true)
		o.value.Sensitive = o.value.Sensitive || u.saved.Descriptors[key].Sensitive
		u.origins[currentKey(d, key)] = o
	}
	for _, layer := range u.spec.Layers {
		c.applyLayer(u, layer)
	}

	merged := component.Properties{}
	for key, o := range u.origins {
		if !o.unset {
			merged[key] = o.value
		}
	}
	final := d.Migrated(u.class, merged)
	for key, o := range u.origins {
		switch {
		case d.Migrate == nil || o.inSource || d.Property(key) == nil:
		case o.unset:
			delete(final, key)
		default:
			if alone, kept := d.Migrated(u.class, component.Properties{key: o.value})[key]; kept {
				final[key] = alone
			}
		}
	}
	u.traceMigration(final)
	u.checkKeys(final)
	return final
}

func currentKey(d *component.Definition, key string) string {
	if p := d.Property(key); p != nil {
		return p.Name
	}
	return key
}

// currentLast orders keys so that a property's current key wins over its aliases.
func currentLast[V any](d *component.Definition, values map[string]V) []string {
	var aliases, current []string
	for _, key := range sortedKeys(values) {
		if currentKey(d, key) != key {
			aliases = append(aliases, key)
		} else {
			current = append(current, key)
		}
	}
	return append(aliases, current...)
}

func (c *compiler) written(u *unit, key, raw string, inSource bool) origin {
	p := u.definition.Property(key)
	// An old key has no descriptor, and is taken to allow expressions.
	if p == nil && u.becomes(key, component.Value{Text: raw}) == nil {
		p = u.definition.Dynamic
	}
	if p != nil && p.Expressions == component.NoExpressions {
		return c.substitute(u, raw, false, inSource)
	}
	o := c.substitute(u, c.variablesOf(u).hide(raw), true, inSource)
	o.raw = raw
	return o
}

func (c *compiler) applyLayer(u *unit, layer Layer) {
	d := u.definition
	changes := map[string]origin{}
	for _, key := range layer.Unset {
		_, set := u.origins[key]
		if _, described := u.saved.Descriptors[key]; !set && !described && d.Property(key) == nil && !slices.Contains(u.saved.Stripped, key) {
			u.warn(key, "is not set, so unsetting it changes nothing%s", suggest.Hint(key, slices.Concat(propertyNames(d), sortedKeys(u.origins))))
		}
		changes[currentKey(d, key)] = origin{unset: true}
	}
	for _, key := range currentLast(d, layer.Properties) {
		changes[currentKey(d, key)] = c.written(u, key, layer.Properties[key], false)
	}
	for _, key := range currentLast(d, layer.Resolved) {
		changes[currentKey(d, key)] = origin{value: layer.Resolved[key]}
	}
	for key, o := range changes {
		if !o.unset {
			for _, replaced := range u.becomes(key, o.value) {
				delete(u.origins, replaced)
			}
		}
	}
	maps.Copy(u.origins, changes)
}

// becomes returns the keys that the definition's hook makes of an old key.
func (u *unit) becomes(key string, value component.Value) (keys []string) {
	d := u.definition
	if d.Migrate == nil || d.Property(key) != nil {
		return nil
	}
	with := d.Migrated(u.class, component.Properties{key: value})
	if _, kept := with[key]; kept {
		return nil
	}
	without := d.Migrated(u.class, nil)
	for made, value := range with {
		if before, ok := without[made]; !ok || before != value {
			keys = append(keys, made)
		}
	}
	return keys
}

// traceMigration follows the values that the hook moved into other keys, so
// that they stay sensitive or unknown there, and are reported there.
func (u *unit) traceMigration(final component.Properties) {
	d := u.definition
	written := maps.Clone(u.origins)
	for _, key := range sortedKeys(written) {
		o := written[key]
		if _, kept := final[key]; kept || o.unset {
			continue
		}
		delete(u.origins, key)
		moved := false
		for made, value := range final {
			if direct, ok := written[made]; ok && direct.value == value || o.value.Text == "" || !strings.Contains(value.Text, o.value.Text) {
				continue
			}
			value.Sensitive, value.Unknown = value.Sensitive || o.value.Sensitive, value.Unknown || o.value.Unknown
			target := origin{raw: value.Text, inSource: o.inSource, value: value, uses: slices.Concat(u.origins[made].uses, o.uses)}
			if value.Text == o.value.Text {
				target.raw = o.raw
			}
			final[made], u.origins[made], moved = value, target, true
		}
		if moved || !o.value.Unknown || slices.Contains(d.Ignored, key) {
			continue
		}
		// The hook decided something by a value that it did not have.
		made := u.becomes(key, o.value)
		if len(made) == 0 || slices.ContainsFunc(made, func(key string) bool { _, ok := written[key]; return !ok }) {
			u.reportParameters(key, o, true, true)
		}
	}
}

// checkKeys deals with the keys that the definition does not declare. Those
// that it leaves are dynamic, or mistakes that Configure reports.
func (u *unit) checkKeys(final component.Properties) {
	d := u.definition
	for _, key := range sortedKeys(final) {
		o, written := u.origins[key]
		if !written || d.Property(key) != nil {
			continue
		}
		declared := u.saved.Declared(key)
		if p := d.Property(u.saved.Descriptors[key].DisplayName); p != nil && declared {
			if _, set := u.origins[p.Name]; !set || !o.inSource {
				final[p.Name], u.origins[p.Name] = final[key], o
			}
			delete(final, key)
			delete(u.origins, key)
			continue
		}
		switch {
		case !o.inSource && !declared && d.Dynamic != nil:
			if hint := suggest.Near(key, propertyNames(d)); hint != "" && len(key) >= 8 {
				u.warn(key, "is taken as a dynamic property (%s)%s", d.Dynamic.Name, hint)
			}
		case declared || o.inSource && d.Dynamic == nil && suggest.Near(key, propertyNames(d)) == "":
			if final[key].Text != "" {
				u.unsupported(key, "is not a setting that Millrace's %s has; if the flow can do without it, list it under %s", d.Name(), u.path("unset"))
			}
			delete(final, key)
			delete(u.origins, key)
		}
	}
}

func propertyNames(d *component.Definition) (names []string) {
	for _, p := range d.Properties {
		names = append(append(names, p.Name), p.Aliases...)
	}
	return names
}
