package json

import (
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"millrace.dev/millrace/runtime/jsonpath"
)

// A sieve passes JSON that fits a schema, straight from its text. The library needs a tree of maps, which
// takes several times as long to build, so it is asked only about the parts whose schemas have keywords
// that the sieve lacks, and about whole documents that do not pass.
type sieve struct {
	*jsonschema.Schema
	// simple says that the schema has no keywords but the sieve's own.
	simple     bool
	types      []string
	properties map[string]*sieve
	others     *sieve
	items      *sieve
	also       []*sieve
}

// sieveFields are the fields of a schema that the sieve applies, or that assert nothing.
const sieveFields = `DraftVersion Location ID Anchor Title Description Default Comment ReadOnly WriteOnly Examples Deprecated
	Bool Ref AllOf Types Required Properties AdditionalProperties Items Items2020 MinLength MaxLength Pattern`

// newSieve returns nil for no schema. The schema must have no dynamic reference, whose meaning depends on the way to it.
func newSieve(schema *jsonschema.Schema, made map[*jsonschema.Schema]*sieve) *sieve {
	if s := made[schema]; s != nil || schema == nil {
		return s
	}
	s := &sieve{Schema: schema, properties: map[string]*sieve{}}
	made[schema] = s
	for field, value := range reflect.ValueOf(schema).Elem().Fields() {
		if field.IsExported() && !value.IsZero() && !slices.Contains(strings.Fields(sieveFields), field.Name) {
			return s
		}
	}
	items, single := schema.Items.(*jsonschema.Schema)
	if s.simple = single || schema.Items == nil; !single {
		items = schema.Items2020
	}
	others, _ := schema.AdditionalProperties.(*jsonschema.Schema)
	s.items, s.others = newSieve(items, made), newSieve(others, made)
	if schema.Types != nil {
		s.types = schema.Types.ToStrings()
	}
	for key, property := range schema.Properties {
		s.properties[key] = newSieve(property, made)
	}
	for _, part := range append([]*jsonschema.Schema{schema.Ref}, schema.AllOf...) {
		if part != nil {
			s.also = append(s.also, newSieve(part, made))
		}
	}
	return s
}

// passes reports whether the next value surely fits, and if so has moved past it.
// hops counts the references that have been followed for this one value.
func (s *sieve) passes(c *jsonpath.Cursor, hops int) bool {
	const maxHops = 8
	switch {
	case s == nil:
		c.Take()
		return true
	case !s.simple:
		return s.Validate(c.Decode()) == nil
	case s.Bool != nil && !*s.Bool, hops > maxHops:
		return false
	}
	for _, part := range s.also {
		if again := *c; !part.passes(&again, hops+1) {
			return false
		}
	}
	switch c.Kind() {
	case jsonpath.Object:
		return s.allows("object") && s.passesMembers(c)
	case jsonpath.Array:
		for range c.Children {
			if !s.items.passes(c, 0) {
				return false
			}
		}
		return s.allows("array")
	case jsonpath.String:
		return s.allows("string") && s.passesText(c.Take().Text())
	case jsonpath.Number:
		return !strings.ContainsAny(c.Take().Raw(), ".eE") && s.allows("integer") || s.allows("number")
	case jsonpath.Boolean:
		c.Take()
		return s.allows("boolean")
	default:
		c.Take()
		return s.allows("null")
	}
}

func (s *sieve) allows(kind string) bool { return s.types == nil || slices.Contains(s.types, kind) }

func (s *sieve) passesMembers(c *jsonpath.Cursor) bool {
	missing := append(make([]string, 0, 16), s.Required...)
	for key := range c.Children {
		if i := slices.Index(missing, key); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		}
		member, named := s.properties[key]
		if !named {
			member = s.others
		}
		if !named && s.AdditionalProperties == false || !member.passes(c, 0) {
			return false
		}
	}
	return len(missing) == 0
}

func (s *sieve) passesText(text string) bool {
	return (s.MinLength == nil || utf8.RuneCountInString(text) >= *s.MinLength) &&
		(s.MaxLength == nil || utf8.RuneCountInString(text) <= *s.MaxLength) &&
		(s.Pattern == nil || s.Pattern.MatchString(text))
}
