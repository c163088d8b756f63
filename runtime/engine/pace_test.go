package engine_test

import (
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// flood runs a source that never dries up into a taker that needs each for every 100 FlowFiles.
// It returns the longest that the queue between them became in a second.
func flood(r *rig, each time.Duration) (longest int64) {
	r.add("source", processor(func(_ ctx, s session) error {
		for range 100 {
			s.Transfer(component.NewFlowFile(), "success")
		}
		return nil
	}))
	r.add("taker", processor(func(_ ctx, s session) error {
		for _, f := range s.Get(100) {
			s.Remove(f)
		}
		time.Sleep(each)
		return nil
	}))
	r.connect("q", "source", "success", "taker").MaxCount = 5000
	r.start()
	for range 100 {
		r.pass(10 * time.Millisecond)
		longest = max(longest, r.store.Queue("q").Len())
	}
	return longest
}

func TestAQuickTakerKeepsItsQueueShort(t *testing.T) {
	simulate(t, func(r *rig) {
		if longest := flood(r, 20*time.Millisecond); longest < 1000 || longest > 1200 {
			r.Errorf("the queue reached %d", longest)
		}
	})
}

func TestTheQueueOfASlowTakerFillsToItsThreshold(t *testing.T) {
	simulate(t, func(r *rig) {
		if longest := flood(r, time.Second); longest != 5000 {
			r.Errorf("the queue reached %d", longest)
		}
	})
}
