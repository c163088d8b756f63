package provenance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
)

const maxConditions = 63

// A filter applies a query to every event, in order.
type filter struct {
	Query
	since      int64
	ids        map[tag]uuid.UUID
	parents    map[uuid.UUID]bool
	conditions []condition
	// met has a bit for each condition that a living FlowFile meets, if it meets any.
	met map[tag]uint64
}

// A condition is an attribute, and the parts of its pattern between the stars.
type condition struct {
	key   string
	parts []string
}

func newFilter(q Query) (*filter, error) {
	if len(q.Attributes) > maxConditions {
		return nil, fmt.Errorf("a search may name %d attributes at most", maxConditions)
	}
	f := &filter{Query: q, since: q.Since.UnixMilli(), ids: map[tag]uuid.UUID{}, parents: map[uuid.UUID]bool{}, met: map[tag]uint64{}}
	for _, id := range q.IDs {
		f.ids[tagOf(id)] = id
	}
	for _, id := range q.Parents {
		f.parents[id] = true
	}
	for key, pattern := range q.Attributes {
		f.conditions = append(f.conditions, condition{key, strings.Split(pattern, "*")})
	}
	return f, nil
}

// clues returns tags of which every record that matters holds one, or none.
func (f *filter) clues() (tags []tag) {
	ids := f.IDs
	if len(ids) == 0 {
		ids = f.Parents
	}
	for _, id := range ids {
		tags = append(tags, tagOf(id))
	}
	return tags
}

func (f *filter) matches(c *cursor) bool {
	id, wanted := f.ids[c.tag]
	return (len(f.ids) == 0 || wanted && (c.flags&hasBase == 0 || id == c.id)) &&
		(len(f.conditions) == 0 || f.follow(c)) &&
		c.time >= f.since && (f.Component == "" || f.Component == c.component) &&
		(len(f.parents) == 0 || c.hasParents() && slices.ContainsFunc(c.parents, func(id uuid.UUID) bool { return f.parents[id] }))
}

// follow reports whether the event leaves its FlowFile meeting every condition.
func (f *filter) follow(c *cursor) bool {
	before := f.met[c.tag]
	met := before
	for i, condition := range f.conditions {
		bit, meets := uint64(1)<<i, before&(1<<i) != 0
		if c.flags&hasBase != 0 {
			value, set := c.base.Patch(c.undo, nil).Get(condition.key)
			meets = set && condition.accepts(value)
		}
		for _, change := range c.changes {
			if change.Key == condition.key {
				meets = !change.Removed && condition.accepts(change.Value)
			}
		}
		if condition.key == "uuid" && c.flags&hasBase != 0 {
			meets = condition.accepts(c.id.String())
		}
		if met &^= bit; meets {
			met |= bit
		}
	}
	if met == 0 || c.flags&ended != 0 {
		delete(f.met, c.tag)
	} else if met != before {
		f.met[c.tag] = met
	}
	return met == 1<<len(f.conditions)-1
}

func (c condition) accepts(value string) bool {
	last := len(c.parts) - 1
	rest, ok := strings.CutPrefix(value, c.parts[0])
	if last == 0 {
		return ok && rest == ""
	}
	for i := 1; i < last && ok; i++ {
		_, rest, ok = strings.Cut(rest, c.parts[i])
	}
	return ok && strings.HasSuffix(rest, c.parts[last])
}
