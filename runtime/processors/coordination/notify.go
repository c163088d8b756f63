package coordination

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/services/cache"
)

// Notify raises the signals that Wait waits for.
var Notify = &component.Definition{
	Type:        "org.apache.nifi.processors.standard.Notify",
	Summary:     "Adds to a counter of a signal in a map cache, for Wait to see. A FlowFile that a crash replays is counted once.",
	SyncedInput: true,
	Serial:      true,
	Properties: []component.Property{
		keyProperty("Release Signal Identifier", "", "release-signal-id"),
		{Name: "Signal Counter Name", Aliases: []string{"signal-counter-name"}, Required: true, Default: "default", Expressions: component.FlowFileAttributes,
			Description: "The counter to add to."},
		{Name: "Signal Counter Delta", Aliases: []string{"signal-counter-delta"}, Required: true, Default: "1", Expressions: component.FlowFileAttributes,
			Validate: component.Integer, Description: "The number to add. Zero sets the counter back to zero."},
		cache.Property("distributed-cache-service"),
		{Name: "Attribute Cache Regular Expression", Aliases: []string{"attribute-cache-regex", "Attribute Cache Regex"}, Validate: component.RegularExpression,
			Description: "A regular expression for the names of the attributes to pass on to the waiting FlowFiles."},
	},
	// Signals are always sent in batches.
	Ignored: []string{"Signal Buffer Count", "signal-buffer-count"},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles that were counted."},
		{Name: "failure", Description: "FlowFiles that give no key or no number."},
	},
	Attributes: map[string]string{"notified": "Whether the FlowFile was counted."},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		return &notify{
			signalBox: signalBox{host: c.Host, cache: cache.Chosen(c)}, key: keyIn(c, "Release Signal Identifier"),
			counter: textIn(c, "Signal Counter Name"), delta: component.PerFlowFile(c, "Signal Counter Delta", component.ParseInt),
			shared: component.Parsed(c, "Attribute Cache Regular Expression", component.ParseRegex),
		}, nil
	},
}

type notify struct {
	signalBox
	key     keyOf
	counter func(*component.FlowFile) (string, error)
	delta   func(*component.FlowFile) (int, error)
	shared  *java.Regex
}

type notice struct {
	file         *component.FlowFile
	key, counter string
	delta        int
	attributes   map[string]string
}

func (p *notify) Trigger(ctx context.Context, s component.Session) error {
	fail := func(f *component.FlowFile, err error) {
		s.Fail(f, &component.Failure{Err: err, Attributes: map[string]string{"notified": "false"}})
	}
	var notices []notice
	var byKey groups[notice]
	for _, f := range s.Get(batch) {
		if n, err := p.read(f); err != nil {
			fail(f, err)
		} else {
			notices = append(notices, n)
			byKey.add(n.key, n)
		}
	}
	faults, err := p.update(ctx, s, byKey.keys, func(key string, v *visit) {
		for _, n := range byKey.items[key] {
			if _, _, counted := v.replayed(n.file); !counted {
				v.add(n)
				v.record(n.file, nil, nil)
			}
		}
	})
	if err != nil {
		return err
	}
	for _, n := range notices {
		if err := faults[n.key]; err != nil {
			fail(n.file, err)
			continue
		}
		n.file.Set("notified", "true")
		s.Transfer(n.file, "success")
	}
	return nil
}

func (p *notify) read(f *component.FlowFile) (notice, error) {
	key, keyErr := p.key(f)
	counter, counterErr := p.counter(f)
	delta, err := p.delta(f)
	n := notice{f, key, cmp.Or(counter, "default"), delta, map[string]string{}}
	if p.shared != nil {
		for name, value := range f.Attributes.All() {
			if matched, err := p.shared.Matches(name); err != nil {
				return n, err
			} else if matched {
				n.attributes[name] = value
			}
		}
	}
	return n, errors.Join(keyErr, counterErr, err)
}

func (s *signal) add(n notice) {
	if !s.exists() {
		s.Counts = map[string]int64{}
	}
	if s.Counts[n.counter] += int64(n.delta); n.delta == 0 {
		s.Counts[n.counter] = 0
	}
	if s.Attributes == nil {
		s.Attributes = map[string]string{}
	}
	maps.Copy(s.Attributes, n.attributes)
}
