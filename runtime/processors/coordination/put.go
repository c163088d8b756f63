package coordination

import (
	"context"
	"errors"
	"fmt"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/intent"
	"millrace.dev/millrace/runtime/services/cache"
)

// PutDistributedMapCache stores content in a map cache.
var PutDistributedMapCache = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.PutDistributedMapCache",
	Summary: "Stores each FlowFile's content in a map cache.",
	Properties: []component.Property{
		cache.Property(),
		keyProperty("Cache Entry Identifier", ""),
		{Name: "Cache Update Strategy", Aliases: []string{"Cache update strategy"}, Required: true, Default: "replace", Choices: keepOrReplace(),
			Description: "What to do if the key has a value."},
		{Name: "Max Cache Size", Aliases: []string{"Max cache entry size"}, Default: "1 MB", Validate: component.DataSize, Description: "The largest content to store."},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles that were stored."},
		{Name: "failure", Description: "FlowFiles that are empty or too large, have no key, or whose key keeps its value."},
	},
	Attributes: map[string]string{"cached": "Whether the content was stored."},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		return &put{
			cache: cache.Chosen(c), inlet: c.Inlet, key: keyIn(c, "Cache Entry Identifier"),
			replace: c.Text("Cache Update Strategy") == "replace", maxSize: c.Size("Max Cache Size"),
		}, nil
	},
}

// batchBytes is the content after which a batch takes no more.
const batchBytes = 4 << 20

type put struct {
	cache   cache.Map
	inlet   component.Inlet
	key     keyOf
	replace bool
	maxSize int64
}

func (p *put) Trigger(ctx context.Context, s component.Session) error {
	var files []*component.FlowFile
	var changes []cache.Change
	size := 0
	for _, f := range s.Get(batch) {
		if size > batchBytes {
			s.Requeue(f)
		} else if change, err := p.change(f); err != nil {
			s.Fail(f, err)
		} else {
			files, changes, size = append(files, f), append(changes, change), size+len(change.New)
		}
	}
	if !p.replace {
		if err := p.prepareToKeep(ctx, s, files, changes); err != nil {
			return err
		}
	}
	outcomes, err := p.cache.Replace(ctx, changes...)
	if err != nil {
		return err
	}
	for i, f := range files {
		intent.Clear(s, f)
		switch outcomes[i] {
		case cache.Made:
			f.Set("cached", "true")
			s.Transfer(f, "success")
		case cache.Conflict:
			f.Set("cached", "false")
			s.Transfer(f, "failure")
		case cache.TooLarge:
			s.Fail(f, cache.ErrTooLarge)
		}
	}
	return nil
}

func (p *put) change(f *component.FlowFile) (cache.Change, error) {
	key, err := p.key(f)
	switch size := f.Content.Size(); {
	case err != nil:
		return cache.Change{}, penalized(err)
	case size == 0:
		return cache.Change{}, errors.New("the FlowFile is empty, so there is nothing to store")
	case size > p.maxSize:
		return cache.Change{}, fmt.Errorf("the content is %d bytes, and Max Cache Size is %d", size, p.maxSize)
	}
	data, err := f.Content.Bytes()
	return cache.Change{Key: key, New: string(data), Always: p.replace}, err
}

// prepareToKeep notes the FlowFiles that are about to be stored, and lets a
// replay of one of those replace its own value.
func (p *put) prepareToKeep(ctx context.Context, s component.Session, files []*component.FlowFile, changes []cache.Change) error {
	keys := make([]string, len(changes))
	for i, change := range changes {
		keys[i] = change.Key
	}
	values, err := p.cache.Get(ctx, keys...)
	if err != nil {
		return err
	}
	var firsts []*component.FlowFile
	taken := map[string]bool{}
	for i, f := range files {
		if values[i] == changes[i].New && intent.Recorded(s, f) {
			changes[i].Old = values[i]
		} else if values[i] == "" && !taken[keys[i]] {
			firsts, taken[keys[i]] = append(firsts, f), true
		}
	}
	return intent.Record(ctx, p.inlet, firsts)
}
