package engine

import (
	"context"
	"errors"
	"io"

	"millrace.dev/millrace/runtime/component"
)

// A Cluster is the flow's other workers, as the engine needs them. Without one,
// the engine is the only worker: always the primary, with every queue and all
// state its own.
type Cluster interface {
	component.Peers
	// Place returns this worker's number, from 0, and how many workers share the
	// load. That is 0 until it is known, and does not count those that are leaving.
	Place() (self, workers int)
	// Campaign calls lead for each of this worker's terms as the primary, until
	// ctx ends. lead begins nothing once stop ends, and interrupts its work once
	// abort does. No other worker leads before it has returned.
	Campaign(ctx context.Context, lead func(stop, abort context.Context))
	// UpdateState passes the cluster's state, by owner, to edit, and stores any
	// change unless the state has changed meanwhile; then it calls edit again.
	// With asPrimary, it fails if another worker has become the primary.
	UpdateState(ctx context.Context, asPrimary bool, edit func(state map[string]string)) error
	// Send passes what write writes to another worker's [Engine.Receive], and
	// returns nil only if that did.
	Send(ctx context.Context, worker int, t Transfer, write func(io.Writer) error) error
}

// A Transfer describes a batch of FlowFiles on its way between workers.
type Transfer struct {
	Connection string
	// Draining says that the sender's sources have stopped, so little more will come.
	Draining bool
	// HandOff says that the sender is leaving. The FlowFiles are taken even if
	// their connection is full, or is no longer in the flow.
	HandOff bool
}

// The refusals of [Engine.Receive], besides [component.ErrBackPressure].
var (
	ErrNoConnection = errors.New("the worker's revision has no such connection")
	ErrLeaving      = errors.New("the worker is stopping")
)

// place is [Cluster.Place], also without a cluster.
func (e *Engine) place() (self, workers int) {
	if e.Cluster == nil {
		return 0, 1
	}
	return e.Cluster.Place()
}
