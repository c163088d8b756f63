package coordination

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/services/cache"
)

const inAttribute = "Put Cache Value In Attribute"

// FetchDistributedMapCache reads from a map cache.
var FetchDistributedMapCache = &component.Definition{
	Type: "org.apache.nifi.processors.standard.FetchDistributedMapCache",
	Summary: "Replaces each FlowFile's content with a value from a map cache, or puts the value in an attribute. " +
		"Several keys, with commas between them, give an attribute each.",
	Properties: []component.Property{
		keyProperty("Cache Entry Identifier", "${hash.value}"),
		cache.Property(),
		{Name: inAttribute, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "The attribute that gets the value. With several keys, each is added to this name after a dot."},
		{Name: "Max Length To Put In Attribute", Default: "256", Validate: component.PositiveInteger, Description: "The most characters to put in an attribute."},
		{Name: "Character Set", Default: "UTF-8", Validate: component.CharacterSet, Description: "The character set of a value that goes in an attribute."},
	},
	Check: func(c *component.Config) {
		if c.Known("Cache Entry Identifier") && strings.Contains(c.Text("Cache Entry Identifier"), ",") && !c.Has(inAttribute) {
			c.Invalid("Cache Entry Identifier", "names several keys; set %s", inAttribute)
		}
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles whose keys all have values."},
		{Name: "not-found", Description: "The others."},
		{Name: "failure", Description: "FlowFiles that give no key."},
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &fetch{
			cache: cache.Chosen(c), key: keyIn(c, "Cache Entry Identifier"), attribute: textIn(c, inAttribute), toContent: !c.Has(inAttribute),
			maxLength: c.Int("Max Length To Put In Attribute"), charset: component.Parsed(c, "Character Set", java.Charset),
		}, nil
	},
}

type fetch struct {
	cache     cache.Map
	key       keyOf
	attribute func(*component.FlowFile) (string, error)
	toContent bool
	maxLength int
	charset   encoding.Encoding
}

func (p *fetch) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	key, keyErr := p.key(f)
	attribute, err := p.attribute(f)
	if err = errors.Join(keyErr, err); err != nil {
		return penalized(err)
	}
	for part := range strings.SplitSeq(key, ",") {
		if part != "" && java.IsBlank(part) {
			return penalized(fmt.Errorf("one of the keys in %.80q is blank", key))
		}
	}
	keys := component.SplitList(key)
	if len(keys) <= 1 {
		keys = []string{key} // as it was stored, spaces and all
	}
	values, err := p.cache.Get(ctx, keys...)
	if err != nil {
		return err
	}
	relationship := "success"
	for i, value := range values {
		switch {
		case value == "":
			relationship = "not-found"
		case p.toContent && len(keys) > 1:
			return penalized(errors.New("the Cache Entry Identifier names several keys, which needs " + inAttribute))
		case p.toContent:
			f.Content = component.ContentOf([]byte(value))
		case len(keys) == 1:
			f.Set(attribute, p.text(value))
		default:
			f.Set(attribute+"."+keys[i], p.text(value))
		}
	}
	s.Transfer(f, relationship)
	return nil
}

func (p *fetch) text(value string) string {
	text, _ := p.charset.NewDecoder().String(value) // What it cannot decode, it replaces.
	length := 0
	for end := range text {
		if length++; length > p.maxLength {
			return strings.Clone(text[:end])
		}
	}
	return text
}
