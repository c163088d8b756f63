package component

import (
	"maps"
	"slices"
)

// Settings is what a flow says about one component, with parameters substituted.
type Settings struct {
	Properties Properties `json:"properties,omitempty"`
	// Annotation is NiFi's annotationData, which holds UpdateAttribute's rules.
	Annotation string `json:"annotation,omitempty"`
	// Parameters holds those that are referred to inside expressions.
	Parameters Properties `json:"parameters,omitempty"`
	// Variables holds the NiFi 1.x variables in scope.
	Variables map[string]string `json:"variables,omitempty"`
}

// Properties maps keys to values. An unset property is absent; "" is a value.
type Properties map[string]Value

// A Value is the text of a property or a parameter.
type Value struct {
	Text string `json:"text"`
	// Sensitive text is never shown or stored outside a Secret.
	Sensitive bool `json:"sensitive,omitempty"`
	// Withheld text may be sensitive, which only a worker can tell. Until then
	// it is stored and shown as if it were.
	Withheld bool `json:"withheld,omitempty"`
	// Unknown marks a value that the deployment has yet to supply. It counts as
	// set, and is not validated.
	Unknown bool `json:"unknown,omitempty"`
}

// Mask stands for a sensitive value wherever one would be shown.
const Mask = "********"

// String returns the text, or [Mask].
func (v Value) String() string {
	if v.Sensitive || v.Withheld {
		return Mask
	}
	return v.Text
}

// Set sets a property to plain text.
func (p Properties) Set(key, text string) { p[key] = Value{Text: text} }

// Take removes a property and returns what it was.
func (p Properties) Take(key string) (Value, bool) {
	value, ok := p[key]
	delete(p, key)
	return value, ok
}

// Rename moves a value to another key, unless that key is already set.
func (p Properties) Rename(from, to string) {
	if value, ok := p.Take(from); ok {
		if _, set := p[to]; !set {
			p[to] = value
		}
	}
}

// DropBlank unsets those of keys whose value is empty, as an unset parameter leaves it.
func (p Properties) DropBlank(keys ...string) {
	for _, key := range keys {
		if value := p[key]; value.Text == "" && !value.Unknown {
			delete(p, key)
		}
	}
}

// Renamed returns a copy of p in which every alias has its current key, so that
// layers written for different versions of NiFi can be merged.
func (d *Definition) Renamed(p Properties) Properties {
	renamed := make(Properties, len(p))
	maps.Copy(renamed, p)
	for _, key := range slices.Sorted(maps.Keys(p)) {
		if property := d.Property(key); property != nil && property.Name != key {
			renamed.Rename(key, property.Name)
		}
	}
	return renamed
}

// Migrated returns a copy of p, saved under the class name writtenAs by any
// version of NiFi, in today's terms.
func (d *Definition) Migrated(writtenAs string, p Properties) Properties {
	p = d.Renamed(p)
	if d.Migrate != nil {
		d.Migrate(writtenAs, p)
	}
	for _, key := range d.Ignored {
		delete(p, key)
	}
	return p
}
