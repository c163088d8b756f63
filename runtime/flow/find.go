package flow

import (
	"errors"
	"strings"
)

// Find returns the node or service that a user's key names: by its id, by its
// path, or by the end of its path. The error reads on from the key.
func (p *Plan) Find(key string) (*Component, error) {
	var all []*Component
	for i := range p.Nodes {
		all = append(all, &p.Nodes[i].Component)
	}
	for i := range p.Services {
		all = append(all, &p.Services[i].Component)
	}
	d := directory[foundComponent]{}
	for _, c := range all {
		if c.ID == key || c.Name == key {
			return c, nil
		}
		item := foundComponent{c}
		d.add(item, c.Name)
		for rest, more := c.Name, true; more; _, rest, more = strings.Cut(rest, "/") {
			d.add(item, rest)
			// A name that repeats has been given the start of its id.
			if at := strings.LastIndex(rest, " ("); at > 0 && strings.HasPrefix(c.ID, strings.TrimSuffix(rest[at+2:], ")")) {
				d.add(item, rest[:at])
			}
		}
	}
	item, whyNot := d.find(key, new(hints))
	if whyNot != "" {
		return nil, errors.New(whyNot)
	}
	return item.Component, nil
}

type foundComponent struct{ *Component }

func (c foundComponent) identify() *identity { return &identity{id: c.ID, name: c.Name} }
