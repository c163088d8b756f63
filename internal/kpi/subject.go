package kpi

import (
	"fmt"
	"slices"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/metrics"
)

// A subject is what a KPI is about, as the ids that each kind of metric covers.
type subject struct {
	name                      string
	queues, components, disks []string
	in, out                   []point
}

// A point is some places at which traffic is counted.
type point struct {
	traffic metrics.Traffic
	ids     []string
}

func subjectOf(spec v1alpha1.KPI, plan *flow.Plan) (subject, error) {
	switch {
	case spec.Connection != "":
		part, err := flow.FindPart(plan.ConnectionParts(), "connection", spec.Connection)
		ids := []string{part.ID}
		return subject{
			name: fmt.Sprintf("connection %q", part.Name), queues: ids,
			in: []point{{metrics.ConnectionIn, ids}}, out: []point{{metrics.ConnectionOut, ids}},
		}, err
	case spec.Processor != "":
		part, err := flow.FindPart(plan.NodeParts(), "processor", spec.Processor)
		s := holding(plan, func(n flow.Node) bool { return n.ID == part.ID })
		s.name = fmt.Sprintf("processor %q", part.Name)
		s.in, s.out = nil, []point{{metrics.ComponentOut, s.components}}
		if len(s.queues) > 0 {
			s.in = []point{{metrics.ComponentIn, s.components}}
		}
		return s, err
	case spec.Group != "":
		return group(plan, spec.Group)
	}
	s, whole := holding(plan, func(flow.Node) bool { return true }), []string{""}
	for _, service := range plan.Services {
		s.components = append(s.components, service.ID)
	}
	s.name, s.disks, s.in, s.out = "the flow", whole, []point{{metrics.FlowIn, whole}}, []point{{metrics.FlowOut, whole}}
	return s, nil
}

func group(plan *flow.Plan, key string) (subject, error) {
	var parts []flow.Part
	for _, g := range plan.Groups {
		parts = append(parts, flow.Part{ID: g.ID, Name: g.Name})
	}
	part, err := flow.FindPart(parts, "group", key)
	if err != nil {
		return subject{}, err
	}
	inside := map[string]bool{part.ID: true}
	for _, g := range plan.Groups {
		inside[g.ID] = inside[g.ID] || inside[g.Parent]
	}
	s := holding(plan, func(n flow.Node) bool { return inside[n.Group] })
	s.name = fmt.Sprintf("group %q", part.Name)
	return s, nil
}

// holding returns the subject that is some nodes and the queues that they take from.
// Traffic comes in over its edge and from its sources, and goes out over its edge and at its last processors.
func holding(plan *flow.Plan, holds func(flow.Node) bool) (s subject) {
	inside, fed, feeds := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, n := range plan.Nodes {
		if inside[n.ID] = holds(n); inside[n.ID] {
			s.components = append(s.components, n.ID)
		}
	}
	var entrances, exits []string
	for _, c := range plan.Connections {
		if inside[c.To] {
			s.queues = append(s.queues, c.ID)
		}
		if c.From != c.To {
			feeds[c.From], fed[c.To] = true, true
		}
		if inside[c.To] && !inside[c.From] {
			entrances = append(entrances, c.ID)
		} else if inside[c.From] && !inside[c.To] {
			exits = append(exits, c.ID)
		}
	}
	without := func(set map[string]bool) []string {
		return slices.DeleteFunc(slices.Clone(s.components), func(id string) bool { return set[id] })
	}
	s.in = []point{{metrics.ConnectionOut, entrances}, {metrics.ComponentOut, without(fed)}}
	s.out = []point{{metrics.ConnectionIn, exits}, {metrics.ComponentIn, without(feeds)}}
	return s
}
