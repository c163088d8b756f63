package cache

import (
	"context"

	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/lookup"
)

// LookupService looks text up in a map cache.
var LookupService = &component.Definition{
	Type:    "org.apache.nifi.lookup.DistributedMapCacheLookupService",
	Summary: "Looks the coordinate key up in a map cache, and gives its value as text.",
	Properties: []component.Property{
		Property("distributed-map-cache-service"),
		{Name: "Character Encoding", Aliases: []string{"character-encoding"}, Required: true, Default: "UTF-8", Validate: component.CharacterSet,
			Description: "The character set of the values."},
	},
	Provides: lookup.ProvidesStrings(),
	NewService: func(c *component.Config) (any, error) {
		return mapLookup{Chosen(c), component.Parsed(c, "Character Encoding", java.Charset)}, nil
	},
}

type mapLookup struct {
	cache   Map
	charset encoding.Encoding
}

func (mapLookup) Keys() []string { return []string{lookup.Key} }

func (l mapLookup) Lookup(ctx context.Context, at lookup.Coordinates, _ *component.FlowFile) (record.Value, error) {
	key := at.Get(lookup.Key)
	if key.IsNull() {
		return record.Value{}, nil
	}
	values, err := l.cache.Get(ctx, key.Text())
	if err != nil || values[0] == "" {
		return record.Value{}, err
	}
	text, err := l.charset.NewDecoder().String(values[0])
	return record.StringValue(text), err
}
