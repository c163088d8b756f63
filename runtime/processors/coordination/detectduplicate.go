package coordination

import (
	"context"
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/cache"
)

// DetectDuplicate separates FlowFiles whose key has been seen before.
var DetectDuplicate = &component.Definition{
	Type:        "org.apache.nifi.processors.standard.DetectDuplicate",
	Summary:     "Separates the FlowFiles whose key is in a map cache from the first of each key. A FlowFile is never its own duplicate.",
	SyncedInput: true,
	Properties: []component.Property{
		keyProperty("Cache Entry Identifier", "${hash.value}"),
		{Name: "FlowFile Description", Expressions: component.FlowFileAttributes, Description: "What later duplicates are told of the first FlowFile."},
		{Name: "Age Off Duration", Validate: component.TimePeriod, Description: "How long a key is remembered. Without it, for as long as the cache keeps it."},
		cache.Property(),
		component.Flag("Cache The Entry Identifier", "true", "Whether to add new keys, or only to look."),
	},
	Relationships: []component.Relationship{
		{Name: "duplicate", Description: "FlowFiles whose key was in the cache."},
		{Name: "non-duplicate", Description: "The others."},
		{Name: "failure", Description: "FlowFiles that give no key."},
	},
	Attributes: map[string]string{"original.flowfile.description": "On a duplicate, the FlowFile Description of the first."},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		return &detectDuplicate{
			host: c.Host, cache: cache.Chosen(c), key: keyIn(c, "Cache Entry Identifier"), description: textIn(c, "FlowFile Description"),
			ages: c.Has("Age Off Duration"), age: c.Duration("Age Off Duration"), remember: c.Bool("Cache The Entry Identifier"),
		}, nil
	},
}

// A sighting is the first FlowFile of a key. It is stored as NiFi does, as eight
// bytes of time and the description, and then has ownerMark and its owner.
type sighting struct {
	at                 time.Time
	description, owner string
}

const ownerMark = "\x00millrace/1:"

func (s sighting) String() string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(s.at.UnixMilli()))) + s.description + ownerMark + s.owner
}

// parseSighting takes any value, since PutDistributedMapCache may have stored it.
func parseSighting(value string) sighting {
	const timeSize = 8
	if len(value) < timeSize || value[0] != 0 {
		return sighting{description: value}
	}
	s := sighting{at: time.UnixMilli(int64(binary.BigEndian.Uint64([]byte(value[:timeSize])))), description: value[timeSize:]}
	if at := strings.LastIndex(s.description, ownerMark); at >= 0 {
		s.description, s.owner = s.description[:at], s.description[at+len(ownerMark):]
	}
	return s
}

type detectDuplicate struct {
	host           *component.Host
	cache          cache.Map
	key            keyOf
	description    func(*component.FlowFile) (string, error)
	ages, remember bool
	age            time.Duration
}

type suspect struct {
	file *component.FlowFile
	key  string
	own  sighting
	// original is nil unless it is a duplicate.
	original *sighting
}

func (p *detectDuplicate) Trigger(ctx context.Context, s component.Session) error {
	var suspects []*suspect
	var byKey groups[*suspect]
	files, now := s.Get(batch), time.Now()
	for _, f := range files {
		key, keyErr := p.key(f)
		description, err := p.description(f)
		if err = errors.Join(keyErr, err); err != nil {
			s.Fail(f, penalized(err))
			continue
		}
		c := &suspect{file: f, key: key, own: sighting{now, description, p.host.FragmentID(f)}}
		suspects = append(suspects, c)
		byKey.add(key, c)
	}
	tooLarge, err := cache.Update(ctx, p.cache, byKey.keys, func(key, value string) string {
		for _, c := range byKey.items[key] {
			value = p.judge(c, value)
		}
		return value
	})
	if err != nil {
		return err
	}
	for _, c := range suspects {
		switch {
		case tooLarge[c.key]:
			s.Fail(c.file, penalized(cache.ErrTooLarge))
		case c.original == nil:
			s.Transfer(c.file, "non-duplicate")
		default:
			c.file.Set("original.flowfile.description", strings.ToValidUTF8(c.original.description, "\ufffd"))
			s.Transfer(c.file, "duplicate")
		}
	}
	return nil
}

// judge compares c with its key's value, and returns the value that the key is to have.
func (p *detectDuplicate) judge(c *suspect, value string) string {
	first := parseSighting(value)
	absent := value == "" || p.ages && !first.at.IsZero() && c.own.at.Sub(first.at) >= p.age
	switch c.original = nil; {
	case absent && p.remember:
		return c.own.String()
	case absent:
		return ""
	case first.owner != c.own.owner:
		c.original = &first
	}
	return value
}
