package component

import "context"

// Peers lets the copies of a component, one on each worker, share what the first
// worker keeps. That worker is the same for the life of the flow, and so is its
// volume. The calls go over the flow's own mutual TLS.
type Peers interface {
	// IsFirst reports whether this is the first worker.
	IsFirst() bool
	// Answer serves the requests made under a name, such as the component's ID.
	// answer is called concurrently.
	Answer(name string, answer func(ctx context.Context, request []byte) ([]byte, error))
	// AskFirst has the first worker answer a request of up to [MaxInMemory]
	// bytes. After an error, it may or may not have done so.
	AskFirst(ctx context.Context, name string, request []byte) ([]byte, error)
}
