package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"millrace.dev/millrace/runtime/component"
)

// A Divider is a [ReaderFactory] whose content can be cut between records, so
// that the parts can be read at the same time.
//
// Nothing rests on dividing: after any error, the content is read again as a
// whole, and that is the result. So these errors need not name a place.
type Divider interface {
	// Divide returns the schema of f, or nil if that is to be inferred, and its parts.
	Divide(ctx context.Context, f *component.FlowFile) (*Schema, Parts, error)
}

// ErrWhole is the error for work that has to see the content as a whole.
var ErrWhole = errors.New("the records cannot be handled in parts")

// Parts returns the next part each time, and then io.EOF.
type Parts func() (Part, error)

// A Part is a run of records, in memory. Where it ends may be only a guess, which
// it proves by ending cleanly: both ways of going over it fail if it does not.
type Part interface {
	// Survey notes the records in shape.
	Survey(shape *Shape) error
	// Open returns a reader of the records, with the zero [ReadOptions].
	Open(schema *Schema) (Reader, error)
	// Confirmed reports that a reader has reached the end, and that a survey
	// would not widen the schema that it read by. It may be false when in doubt.
	Confirmed() bool
}

const (
	// divideAbove is the size of content from which there are enough parts to pay.
	divideAbove = 512 << 10
	// maxWorkers bounds memory. Beyond it, the disk or cutting the parts is slowest.
	maxWorkers = 8
)

// SurveyInParts returns the shape of f's records, or nil if the caller has to go
// over the content as a whole.
func SurveyInParts(ctx context.Context, divider Divider, f *component.FlowFile) *Shape {
	if f.Content.Size() < divideAbove {
		return nil
	}
	_, parts, err := divider.Divide(ctx, f)
	if err != nil {
		return nil
	}
	whole := &Shape{}
	err = parts.each(ctx, func(part Part) (join func() error) {
		var shape Shape
		err := part.Survey(&shape)
		return func() error {
			whole.Merge(&shape)
			return err
		}
	})
	if err != nil {
		return nil
	}
	return whole
}

// each runs work on several parts at a time. What work returns is run for one
// part at a time, in order, until the first error.
func (parts Parts) each(ctx context.Context, work func(Part) (join func() error)) error {
	var mu sync.Mutex
	last := make(chan struct{})
	close(last)
	// take returns a part whose turn comes when before is closed, and ends with done.
	take := func() (part Part, before, done chan struct{}, err error) {
		mu.Lock()
		defer mu.Unlock()
		before, last = last, make(chan struct{})
		part, err = parts()
		return part, before, last, err
	}
	group, ctx := errgroup.WithContext(ctx)
	// One more than the cores keeps them all busy while a worker waits its turn.
	for range min(runtime.GOMAXPROCS(0)+1, maxWorkers) {
		group.Go(func() (err error) {
			defer guard(&err)
			for ctx.Err() == nil {
				part, before, done, err := take()
				if err == io.EOF { //nolint:errorlint // Only a bare EOF is the end.
					return nil
				} else if err != nil {
					return err
				}
				join := work(part)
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

// guard turns a panic into an error, since the engine guards only its own goroutines.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the handling of records has a bug: %v", cause)
	}
}
