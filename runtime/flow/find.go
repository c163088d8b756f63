package flow

import (
	"errors"
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/suggest"
)

// A Part is something in a plan that a user can name.
type Part struct{ ID, Name string }

// NodeParts returns the plan's nodes.
func (p *Plan) NodeParts() (parts []Part) {
	for _, n := range p.Nodes {
		parts = append(parts, Part{n.ID, n.Name})
	}
	return parts
}

// ComponentParts returns the plan's nodes, and then its services.
func (p *Plan) ComponentParts() []Part {
	parts := p.NodeParts()
	for _, s := range p.Services {
		parts = append(parts, Part{s.ID, s.Name})
	}
	return parts
}

// ConnectionParts returns the plan's connections.
func (p *Plan) ConnectionParts() (parts []Part) {
	for _, c := range p.Connections {
		parts = append(parts, Part{c.ID, c.Name})
	}
	return parts
}

// Find returns the node or service that key names, as in [FindPart]. The error reads on from the key.
func (p *Plan) Find(key string) (*Component, error) {
	switch at, err := locate(p.ComponentParts(), key); {
	case err != nil:
		return nil, err
	case at < len(p.Nodes):
		return &p.Nodes[at].Component, nil
	default:
		return &p.Services[at-len(p.Nodes)].Component, nil
	}
}

// FindPart returns the one part that key names: by id, by any end of its path, or
// by its whole path after a slash. what is their kind, for the error.
func FindPart(parts []Part, what, key string) (Part, error) {
	at, err := locate(parts, key)
	if err != nil {
		return Part{}, fmt.Errorf("the %s %q %w", what, key, err)
	}
	return parts[at], nil
}

type placed struct {
	Part
	at int
}

func (p placed) identify() *identity { return &identity{id: p.ID, name: p.Name} }

func locate(parts []Part, key string) (int, error) {
	d := directory[placed]{}
	for at, part := range parts {
		if part.ID == key {
			return at, nil
		}
		item := placed{part, at}
		d.add(item, "/"+part.Name)
		for rest, more := part.Name, true; more; _, rest, more = strings.Cut(rest, "/") {
			d.add(item, rest)
			// A name that repeats has been given the start of its id.
			if end := strings.LastIndex(rest, " ("); end > 0 && strings.HasPrefix(part.ID, strings.TrimSuffix(rest[end+2:], ")")) {
				d.add(item, rest[:end])
			}
		}
	}
	item, whyNot := d.find(key, new(suggest.Budget))
	if whyNot != "" {
		return 0, errors.New(whyNot)
	}
	return item.at, nil
}
