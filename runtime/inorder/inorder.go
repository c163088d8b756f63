// Package inorder spreads the pieces of one FlowFile over the cores, and puts
// their results together in order.
//
// Each worker takes a piece, works on it and joins its result, so that the data
// stays in one core's cache. Memory is bounded by the number of workers.
package inorder

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"millrace.dev/millrace/runtime/component"
)

// maxWorkers is about where taking and joining, which are serial, become the limit.
const maxWorkers = 8

// Run calls work on several pieces at a time, until next returns io.EOF. next is
// called for one piece at a time, and so is what work returns, in order. The earliest
// error of either ends the run.
func Run[T any](ctx context.Context, next func() (T, error), work func(T) (join func() error)) error {
	var mu sync.Mutex
	last := make(chan struct{})
	close(last)
	ended := false
	// take returns a piece whose turn comes when before is closed, and ends with done.
	take := func() (piece T, before, done chan struct{}, err error) {
		mu.Lock()
		defer mu.Unlock()
		if ended {
			return piece, nil, nil, io.EOF
		}
		before, last = last, make(chan struct{})
		piece, err = next()
		ended = err != nil
		return piece, before, last, err
	}
	group, ctx := errgroup.WithContext(ctx)
	// One more than the cores keeps them all busy while a worker waits its turn.
	for range min(runtime.GOMAXPROCS(0)+1, maxWorkers) {
		group.Go(func() (err error) {
			defer Guard(&err)
			for ctx.Err() == nil {
				piece, before, done, err := take()
				if err == io.EOF { //nolint:errorlint // Only a bare EOF is the end.
					return nil
				}
				join := func() error { return err }
				if err == nil {
					join = work(piece)
				}
				select {
				case <-ctx.Done():
				case <-before:
					if err := join(); err != nil {
						return err
					}
					close(done)
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// Guard is deferred to turn a panic into an error that keeps the FlowFile
// queued, as the engine does for its own goroutines.
func Guard(err *error) {
	if cause := recover(); cause != nil {
		*err = component.Retry(fmt.Errorf("the processor has a bug: %v", cause))
	}
}
