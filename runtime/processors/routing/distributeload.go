package routing

import (
	"context"
	"strconv"

	"millrace.dev/millrace/runtime/component"
)

// maxWays bounds the relationships that a typing slip could ask for.
const maxWays = 10_000

// DistributeLoad shares FlowFiles among numbered relationships.
var DistributeLoad = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.DistributeLoad",
	Summary: "Shares FlowFiles among relationships that are numbered from 1.",
	Properties: []component.Property{
		{
			Name: "Number of Relationships", Required: true, Default: "1", Validate: component.Between(1, maxWays),
			Description: "How many relationships there are.",
		},
		{
			Name: "Distribution Strategy", Required: true, Default: "round robin",
			Choices: []component.Choice{
				{Value: "round robin", Description: "Each in turn, waiting for one that is full."},
				{Value: "next available", Description: "Each in turn, passing over one that is full."},
				{Value: "overflow", Description: "The first that is not full."},
				{Value: "load distribution service", Unsupported: "give each relationship a weight instead"},
			},
			Description: "How the next relationship is chosen.",
		},
	},
	Ignored: []string{"Hostnames", "Load Distribution Service ID"},
	Dynamic: &component.Property{
		Name: "A relationship's number", Validate: component.PositiveInteger,
		Description: "How many FlowFiles that relationship gets in each turn, instead of 1.",
	},
	Check: func(c *component.Config) {
		for _, name := range c.Dynamic() {
			if n := c.Int("Number of Relationships"); n > 0 && component.Between(1, int64(n))(name) != nil {
				c.Invalid(name, "is not the number of a relationship, which go from 1 to %d", n)
			}
		}
	},
	Routes: func(c *component.Config) (routes []component.Relationship) {
		for i := range min(c.Int("Number of Relationships"), maxWays) {
			routes = append(routes, component.Relationship{Name: strconv.Itoa(i + 1), Description: "Its share of the FlowFiles."})
		}
		return routes
	},
	Attributes: map[string]string{"distribute.load.relationship": "The relationship that the FlowFile took."},
	Serial:     true, AnyDestination: true,
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		d := &distributor{strategy: c.Text("Distribution Strategy"), ways: c.Relationships(), weights: map[string]int{}}
		for _, name := range c.Dynamic() {
			d.weights[name] = c.Int(name)
		}
		return d, nil
	},
}

type distributor struct {
	strategy string
	ways     []component.Relationship
	weights  map[string]int
	// at is whose turn it is, and given how many it has had in that turn.
	at, given int
}

func (d *distributor) Trigger(_ context.Context, s component.Session) error {
	// A queue's depth shows only after a commit, so a batch may overfill one by this much.
	const batch = 50
	for range batch {
		way, ok := d.next(s)
		if !ok {
			break
		}
		files := s.Get(1)
		if len(files) == 0 {
			break
		}
		files[0].Set("distribute.load.relationship", way)
		s.Transfer(files[0], way)
		if d.given++; d.given >= d.weights[way] {
			d.pass()
		}
	}
	return nil
}

func (d *distributor) next(s component.Session) (way string, ok bool) {
	if d.strategy == "overflow" {
		d.at = 0
	}
	for range d.ways {
		if way = d.ways[d.at].Name; s.Available(way) {
			return way, true
		}
		if d.strategy == "round robin" {
			break
		}
		d.pass()
	}
	return "", false
}

func (d *distributor) pass() { d.at, d.given = (d.at+1)%len(d.ways), 0 }
