package engine_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/store/crashfs"
)

// A crew is several rigs joined by a simulated cluster. The real one is tested in its own package.
type crew struct {
	*testing.T
	rigs    []*rig
	workers atomic.Int32
	// crowns holds, for each worker, a channel on which a term is granted until the context ends.
	crowns []chan context.Context
	// apiDown refuses the state, and unanswered fails a change of it after making it.
	apiDown, unanswered atomic.Bool

	mu     sync.Mutex
	state  map[string]string
	writes int
	// engines holds those that can be reached.
	engines map[int]*engine.Engine
}

// simulateCrew builds each worker's flow with build, and starts none.
func simulateCrew(t *testing.T, workers int, build func(r *rig, worker int), test func(*crew)) {
	synctest.Test(t, func(t *testing.T) {
		c := &crew{T: t, state: map[string]string{}, engines: map[int]*engine.Engine{}}
		c.workers.Store(int32(workers))
		for n := range workers {
			r := &rig{T: t, fs: crashfs.New(), stop: func() error { return nil }, cluster: hand{crew: c, self: n}}
			build(r, n)
			c.rigs, c.crowns = append(c.rigs, r), append(c.crowns, make(chan context.Context))
			defer func() { _ = r.stop() }()
		}
		test(c)
	})
}

func (c *crew) start(workers ...int) {
	for _, n := range workers {
		c.rigs[n].start()
		c.mu.Lock()
		c.engines[n] = c.rigs[n].engine
		c.mu.Unlock()
	}
}

// crown makes a worker the primary, until resign.
func (c *crew) crown(worker int) (resign func()) {
	term, end := context.WithCancel(context.Background())
	c.crowns[worker] <- term
	return func() {
		end()
		synctest.Wait()
	}
}

type hand struct {
	component.Peers
	*crew
	self int
}

func (h hand) Place() (int, int) { return h.self, int(h.workers.Load()) }

func (h hand) Campaign(c ctx, lead func(stop, abort ctx)) {
	for {
		select {
		case term := <-h.crowns[h.self]:
			stop, end := context.WithCancel(term)
			context.AfterFunc(c, end)
			lead(stop, context.Background())
		case <-c.Done():
			return
		}
	}
}

func (h hand) UpdateState(_ ctx, _ bool, edit func(map[string]string)) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.apiDown.Load() {
		return errors.New("no route to host")
	}
	state := maps.Clone(h.state)
	if edit(state); maps.Equal(state, h.state) {
		return nil
	}
	if h.state, h.writes = state, h.writes+1; h.unanswered.Load() {
		return errors.New("timeout")
	}
	return nil
}

func (h hand) Send(c ctx, worker int, t engine.Transfer, write func(io.Writer) error) error {
	h.mu.Lock()
	to := h.engines[worker]
	h.mu.Unlock()
	if to == nil {
		return errors.New("connection refused")
	}
	var body bytes.Buffer
	if err := write(&body); err != nil {
		return err
	}
	return to.Receive(c, t, &body)
}
