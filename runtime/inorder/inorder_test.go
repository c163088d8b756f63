package inorder_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/inorder"
)

func upTo(limit int) func() (int, error) {
	n := 0
	return func() (int, error) {
		if n++; n > limit {
			return 0, io.EOF
		}
		return n, nil
	}
}

func TestResultsAreJoinedInOrder(t *testing.T) {
	for _, limit := range []int{0, 1, 500} {
		joined := 0
		err := inorder.Run(t.Context(), upTo(limit), func(n int) func() error {
			for range n % 3 {
				runtime.Gosched()
			}
			return func() error {
				if joined++; joined != n {
					return fmt.Errorf("piece %d came in place %d", n, joined)
				}
				return nil
			}
		})
		if err != nil || joined != limit {
			t.Errorf("%d of %d were joined: %v", joined, limit, err)
		}
	}
}

func TestTheEarliestErrorEndsTheRun(t *testing.T) {
	err := inorder.Run(t.Context(), upTo(math.MaxInt), func(n int) func() error {
		return func() error {
			if n < 50 {
				return nil
			}
			return fmt.Errorf("piece %d", n)
		}
	})
	if err == nil || err.Error() != "piece 50" {
		t.Errorf("got %v", err)
	}
}

func TestAStopEndsTheRun(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	err := inorder.Run(ctx, upTo(math.MaxInt), func(int) func() error { return func() error { stop(); return nil } })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAPanicKeepsTheFlowFileQueued(t *testing.T) {
	if err := inorder.Run(t.Context(), upTo(9), func(int) func() error { panic("oops") }); !component.IsRetry(err) {
		t.Errorf("got %v", err)
	}
}

// A source that has failed is in no state to be asked again, and what came before it is joined first.
func TestAnErrorOfNextTakesItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		next := func() (int, error) {
			if calls++; calls > 1 {
				return 0, errors.New("later")
			}
			return calls, nil
		}
		err := inorder.Run(t.Context(), next, func(int) func() error {
			time.Sleep(time.Second)
			return func() error { return errors.New("earlier") }
		})
		if err == nil || err.Error() != "earlier" || calls != 2 {
			t.Errorf("got %v after %d calls", err, calls)
		}
	})
}
