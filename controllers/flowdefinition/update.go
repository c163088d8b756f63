package flowdefinition

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/engine"
)

// strandedPoll is how often a warning about a removed connection is brought up to date.
const strandedPoll = time.Minute

// replace deletes a worker, once its queues are as the update strategy wants them.
func (p *pass) replace(ctx context.Context, pod *corev1.Pod) error {
	order, err := p.orderForUpdate(ctx, pod)
	if err != nil {
		return err
	}
	if order != nil {
		if answers, err := p.drain(ctx, []*corev1.Pod{pod}, *order); answers == nil {
			return err
		}
	}
	return p.remove(ctx, pod)
}

// orderForUpdate returns nil if the worker can go as it is.
func (p *pass) orderForUpdate(ctx context.Context, pod *corev1.Pod) (*cluster.Order, error) {
	strategy := p.def.Spec.UpdateStrategy
	switch {
	case revisionOf(pod) == p.target.Name, orderOf(pod) == cluster.HandOff:
		return nil, nil // its order has been overtaken
	case !ready(pod) && orderOf(pod) == "":
		return nil, nil // a broken worker must not hold up its fix
	case p.target != p.wanted:
		// A rollback is not the update that the strategy was chosen for.
	case strategy == v1alpha1.UpdateDrop:
		return &cluster.Order{Action: cluster.Drop}, nil
	case strategy == v1alpha1.UpdateDrain:
		return &cluster.Order{Action: cluster.Drain}, nil
	}
	old, err := p.load(ctx, revisionOf(pod))
	if old == nil {
		return nil, err
	}
	removed := slices.DeleteFunc(old.Connections, func(id string) bool {
		_, kept := slices.BinarySearch(p.target.Connections, id)
		return kept
	})
	if len(removed) == 0 {
		return nil, nil
	}
	return &cluster.Order{Action: cluster.Drain, Connections: removed}, nil
}

// reportStranded warns of the FlowFiles in connections that the flow no longer has.
func (p *pass) reportStranded(ctx context.Context, workers []*corev1.Pod) {
	for _, a := range p.ask(ctx, workers, nil) {
		if stranded := slices.DeleteFunc(a.Backlogs, func(b engine.Backlog) bool { return !b.Removed }); len(stranded) > 0 {
			p.warn("worker %s keeps %s, which the flow no longer has; put the connection back to process them, "+
				"or make an update with updateStrategy: Drop", a.pod.Name, describe(stranded))
			p.recheckIn(strandedPoll)
		}
	}
}
