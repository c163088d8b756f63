package engine_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/processors/merge"
)

// binning holds what comes in, and ends what it merges.
func binning(properties map[string]string) func(*rig, int) {
	return func(r *rig, _ int) {
		r.add("source", processor(func(_ ctx, s session) error {
			f := newFile("x")
			f.Set("fragment.identifier", f.ID.String())
			f.Set("fragment.index", "1")
			f.Set("fragment.count", "2")
			s.Transfer(f, "success")
			return nil
		}))
		r.plan.Nodes[0].Schedule.Period = time.Second
		r.addType("merge", merge.MergeContent, properties)
		r.connect("in", "source", "success", "merge")
	}
}

var bigBins = map[string]string{"Minimum Number of Entries": "1000"}

func (r *rig) wantBacklogs(want ...engine.Backlog) {
	r.Helper()
	if got := r.engine.Backlogs(); !slices.Equal(got, want) {
		r.Fatalf("got %+v, want %+v\n%s", got, want, r.logged())
	}
}

// buffering is a source with one FlowFile left in its memory.
type buffering struct{ processor }

func (buffering) Finish(_ ctx, s session) error {
	time.Sleep(time.Second)
	s.Transfer(newFile("last"), "success")
	return nil
}

func TestADrainWaitsForWhatASourceHasInMemory(t *testing.T) {
	simulate(t, func(r *rig) {
		r.add("source", buffering{func(_ ctx, s session) error {
			s.Transfer(newFile("x"), "success")
			return nil
		}})
		r.connect("out", "source", "success", "end").MaxCount = 2
		r.start()
		r.engine.Drain(time.Second)
		if r.pass(1500 * time.Millisecond); r.engine.Drained() {
			r.Error("it is done before its source")
		}
		r.pass(time.Second)
		r.wantLen("out", 3)
	})
}

func TestADrainStopsTheSourcesAndClosesTheBins(t *testing.T) {
	simulate(t, func(r *rig) {
		binning(bigBins)(r, 0)
		r.start()
		r.engine.Drain(2500 * time.Millisecond)
		r.pass(2 * time.Second)
		r.wantBacklogs(engine.Backlog{ID: "in", Name: "in", FlowFiles: 3})
		if r.engine.Ready() || r.engine.Drained() || r.engine.Seal(r.Context()) {
			r.Fatal("it is ready, or done, while its sources are on notice")
		}
		r.pass(time.Minute)
		if r.wantBacklogs(); !r.engine.Drained() || !r.engine.Seal(r.Context()) {
			r.Fatal("it is not done")
		}
		if err := r.engine.Receive(context.Background(), engine.Transfer{Connection: "in", Draining: true, HandOff: true}, nil); !errors.Is(err, engine.ErrLeaving) {
			r.Errorf("once sealed, a transfer gets %v", err)
		}
	})
}

func TestADrainDoesNotFailAnIncompleteSet(t *testing.T) {
	simulate(t, func(r *rig) {
		binning(map[string]string{"Merge Strategy": "Defragment"})(r, 0)
		r.start()
		r.engine.Drain(0)
		r.pass(5 * time.Minute)
		if r.wantBacklogs(engine.Backlog{ID: "in", Name: "in", FlowFiles: 1}); r.engine.Seal(r.Context()) {
			r.Error("it was sealed")
		}
	})
}

func TestADrainWaitsOnlyForWhatItConcerns(t *testing.T) {
	simulate(t, func(r *rig) {
		r.between(transformer(func(ctx, session, *flowFile) error { return component.Retry(errors.New("down")) }))
		r.add("q", forward)
		r.connect("aside", "elsewhere", "", "q")
		r.connect("after", "p", "success", "q")
		r.start("stuck")
		r.engine.Drain(0)
		r.pass(time.Second)
		if e := r.engine; e.Drained() || e.Drained("after") || !e.Drained("aside") {
			r.Errorf("all: %t, downstream: %t, aside: %t", e.Drained(), e.Drained("after"), e.Drained("aside"))
		}
	})
}

func TestAHandOffMovesEverything(t *testing.T) {
	simulateCrew(t, 2, binning(bigBins), func(c *crew) {
		stays, leaves := c.rigs[0], c.rigs[1]
		stays.plan.Nodes[0].Disabled, stays.plan.Connections[0].MaxCount = true, 1
		c.start(1)
		leaves.put("removed", numbers(3000, 3000)...)
		leaves.pass(4500 * time.Millisecond)
		c.workers.Store(1)
		leaves.engine.Drain(0)
		leaves.engine.HandOff()
		if leaves.pass(time.Minute); leaves.engine.Drained() || leaves.engine.Seal(leaves.Context()) {
			c.Fatal("it is done, with nobody to take its FlowFiles")
		}
		c.start(0)
		if leaves.pass(time.Minute); !leaves.engine.Drained() || !leaves.engine.Seal(leaves.Context()) {
			c.Fatalf("it still has %v", leaves.engine.Backlogs())
		}
		stays.wantBacklogs(engine.Backlog{ID: "in", Name: "in", FlowFiles: 5}, engine.Backlog{ID: "removed", Name: "removed", FlowFiles: 3000, Removed: true})
	})
}

func TestDropDiscardsEverything(t *testing.T) {
	simulate(t, func(r *rig) {
		binning(bigBins)(r, 0)
		r.start("queued")
		r.put("removed", "old")
		r.engine.Drain(0)
		r.engine.Drop()
		r.pass(time.Second)
		r.wantBacklogs()
	})
}
