package flowdefinition

import (
	"context"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// upgrades is the line of flows that a new operator has given a new revision. The
// first few may roll. A restarted operator forms the line afresh.
type upgrades struct {
	mu    sync.Mutex
	width int
	line  []client.ObjectKey
	queue workqueue.TypedInterface[ctrl.Request]
}

// connect is a source of the controller, through which a flow is told that its turn has come.
func (u *upgrades) connect(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.queue = queue
	return nil
}

// join puts a flow in the line unless it is there, and reports whether it may roll.
func (u *upgrades) join(flow client.ObjectKey) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !slices.Contains(u.line, flow) {
		u.line = append(u.line, flow)
	}
	return slices.Index(u.line, flow) < u.width
}

func (u *upgrades) leave(flow client.ObjectKey) {
	u.mu.Lock()
	defer u.mu.Unlock()
	at := slices.Index(u.line, flow)
	if at < 0 {
		return
	}
	if u.line = slices.Delete(u.line, at, at+1); at < u.width && len(u.line) >= u.width {
		u.queue.Add(ctrl.Request{NamespacedName: u.line[u.width-1]})
	}
}

// awaitTurn keeps a healthy flow on the revision that another operator made, while
// others upgrade. A change to its spec does not wait, and nor does a flow that is down.
func (p *pass) awaitTurn(ctx context.Context) error {
	status := &p.def.Status
	if p.upgrades.width <= 0 || p.set == nil || p.target == nil || p.target != p.wanted ||
		status.ReadyReplicas == 0 || status.ObservedGeneration != p.def.Generation {
		return nil
	}
	name := revisionOf(&p.set.Spec.Template)
	if name == p.target.Name || name != status.LastGoodRevision {
		return nil
	}
	current, err := p.load(ctx, name)
	if current != nil && current.Operator != p.Workers.Operator() && !p.upgrades.join(client.ObjectKeyFromObject(p.def)) {
		p.target, p.queued = current, true
	}
	return err
}
