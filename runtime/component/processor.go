package component

import (
	"context"
	"errors"
)

// A Transformer handles one FlowFile at a time. Like every component it is
// shared by concurrent tasks, unless its definition is [Definition.Serial].
type Transformer interface {
	// Transform settles f and transfers whatever it makes from it. Returning
	// an error is the same as [Session.Fail]. The pointer f is reused once the
	// call returns.
	Transform(ctx context.Context, s Session, f *FlowFile) error
}

// TransformFunc makes a Transformer of a function.
type TransformFunc func(ctx context.Context, s Session, f *FlowFile) error

// Transform calls t.
func (t TransformFunc) Transform(ctx context.Context, s Session, f *FlowFile) error {
	return t(ctx, s, f)
}

// A Processor takes as many FlowFiles as suits it, or none.
type Processor interface {
	// Trigger does one bounded piece of work. A processor with incoming
	// connections is triggered when a FlowFile is waiting, and any other on its
	// schedule. An error rolls the session back and rests the processor. ctx
	// ends when a stopping worker can wait no longer.
	Trigger(ctx context.Context, s Session) error
}

// A Holder is a Processor that uses [Session.Hold]. It is [Definition.Serial].
type Holder interface {
	Processor
	// Flush settles what is held as if its time had run out, because no more
	// input is coming.
	Flush(ctx context.Context, s Session) error
	// Reset forgets every held FlowFile: a rollback has requeued them all.
	Reset()
}

// A Finisher is a source that receives data between triggers, and cannot have it
// again. It is [Definition.Serial].
type Finisher interface {
	Processor
	// Finish follows the last trigger, whatever the back pressure. It stops
	// receiving, and transfers what is still in memory.
	Finish(ctx context.Context, s Session) error
}

// A Listener is a source to which data is pushed. It binds its port in Start,
// so that a worker is ready only once it can accept data.
type Listener interface {
	// Listen serves until ctx ends, and returns once the requests in progress
	// are answered.
	Listen(ctx context.Context, in Inlet) error
}

// An Inlet runs sessions for code that the engine does not trigger. It is safe
// for concurrent use, and concurrent calls share their syncs.
type Inlet interface {
	// Accept runs fill in a new session, and returns nil only once that is
	// committed and on disk, which is when the sender may be acknowledged. With
	// no room downstream it returns [ErrBackPressure] without calling fill.
	Accept(ctx context.Context, fill func(Session) error) error
}

// ErrBackPressure means that the flow has no room for more data just now.
var ErrBackPressure = errors.New("the flow has no room for more data")

// A Starter is a processor or service that opens something before its first
// use. Services start before what refers to them. An error marked by [Retry]
// holds back only the components that depend on this one; any other stops the
// worker. ctx covers the call alone.
type Starter interface {
	Start(ctx context.Context) error
}

// A Stopper is a processor or service that closes something after its last
// use. Components stop in the reverse of the order in which they started.
type Stopper interface {
	Stop(ctx context.Context) error
}
