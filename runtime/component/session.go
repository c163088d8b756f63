package component

import (
	"context"
	"io"
	"iter"
	"time"
)

// A Session is one transaction of one processor. It commits when the call that
// received it returns nil, and otherwise rolls back: the inputs return to their
// queues unchanged, and nothing else happens. It is not safe for concurrent use.
//
// Every FlowFile taken must be settled, by Transfer, Remove, Requeue, Fail or
// Hold. Leaving one unsettled is a bug, and rolls the session back.
//
// Delivery is at least once. A commit reaches the disk a little later, and a
// crash in between replays it. So a source acknowledges only in AfterSync, and
// a sink returns only once its destination has confirmed.
type Session interface {
	// Get takes up to limit FlowFiles from the incoming queues, without waiting.
	// A Transformer is given its input, and does not call it.
	Get(limit int) []*FlowFile
	// Transfer sends f, as it is now, to a relationship. To send one FlowFile
	// to two, clone it.
	Transfer(f *FlowFile, relationship string)
	// Remove ends an input's life.
	Remove(f *FlowFile)
	// Requeue returns an input to its queue, with its changes. If the session
	// then rolls back, it keeps its place, where other inputs are penalized.
	Requeue(f *FlowFile)
	// Fail logs err, discards all that was made from the input f, and sends f
	// as it arrived to the failure relationship. If there is none, or err is
	// marked by [Retry], f is penalized and stays in its queue. A [*Failure]
	// in err's chain adjusts the routing.
	Fail(f *FlowFile, err error)
	// Hold keeps an input beyond this session, for a later session of the same
	// [Holder] to settle. It stays in the store until then, so a crash loses nothing.
	// It is stored as it is now, so changing it and holding it again rewrites it.
	Hold(f *FlowFile)

	// NewWriter starts new content.
	NewWriter() Writer
	// Publish lets the new FlowFiles transferred so far go on while their input
	// is still being worked on, and waits for room downstream. Call it after
	// each piece of a split, once the input can no longer fail, to split any
	// size in bounded memory. It acts only when enough has gathered. What it
	// has let go is not undone by a rollback, and content that was written for
	// those FlowFiles must not be used again.
	Publish() error

	// State returns the component's state. Changes commit with the session.
	// From this call until it ends, the component's other sessions wait for theirs.
	State(Scope) State
	// AfterSync runs acknowledge once the session has committed and is on disk,
	// and before this task is triggered again.
	AfterSync(acknowledge func(context.Context) error)
	// AfterRollback runs undo if the session does not commit.
	AfterRollback(undo func())

	// Yield rests the processor for its yield period. A source that finds
	// nothing is rested without asking.
	Yield()
	// WakeAt triggers the processor at t even if no FlowFile arrives. The next
	// trigger cancels it.
	WakeAt(t time.Time)
	// Continue says that this run of a source is unfinished. If the session
	// commits, the next trigger comes as soon as there is room downstream,
	// without waiting for the schedule. A run until idle does not take a source
	// that says so for dry, even if it brought nothing.
	Continue()
	// Available reports whether no queue of a relationship is full.
	Available(relationship string) bool
	// Connected reports whether a relationship leads anywhere. What goes to one
	// that does not is dropped, and need not be made.
	Connected(relationship string) bool
}

// Write returns the content that write produces.
func Write(s Session, write func(io.Writer) error) (Content, error) {
	w := s.NewWriter()
	if err := write(w); err != nil {
		return Content{}, err
	}
	return w.Finish()
}

// Scope says which workers share a piece of state.
type Scope int

const (
	// Local state belongs to one worker, and is stored in the same record as
	// the session's FlowFiles.
	Local Scope = iota
	// Cluster state is shared by the flow's workers, and advances only after
	// the session's FlowFiles are on disk. Keep it small.
	Cluster
)

// State is a component's lasting key-value data, as one session sees it.
type State interface {
	Get(key string) (string, bool)
	All() iter.Seq2[string, string]
	Set(key, value string)
	Delete(key string)
}
