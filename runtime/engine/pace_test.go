package engine_test

import (
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// flood runs a source that never dries up into a taker that needs each for every batch.
// It returns the longest that the queue between them became in a second.
func flood(r *rig, batch int, each, period time.Duration) (longest int64) {
	r.add("source", processor(func(_ ctx, s session) error {
		for range 100 {
			s.Transfer(component.NewFlowFile(), "success")
		}
		return nil
	}))
	taker, _ := r.add("taker", processor(func(_ ctx, s session) error {
		for _, f := range s.Get(batch) {
			s.Remove(f)
		}
		time.Sleep(each)
		return nil
	}))
	taker.Schedule.Period = period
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
		if longest := flood(r, 100, 20*time.Millisecond, 0); longest < 1000 || longest > 1200 {
			r.Errorf("the queue reached %d", longest)
		}
	})
}

func TestTheQueueOfAnyOtherTakerFillsToItsThreshold(t *testing.T) {
	for name, taker := range map[string]struct {
		batch        int
		each, period time.Duration
	}{
		"slow":               {100, time.Second, 0},
		"with large batches": {5000, 200 * time.Millisecond, 0},
		"on a schedule":      {1000, 0, 200 * time.Millisecond},
	} {
		simulate(t, func(r *rig) {
			if longest := flood(r, taker.batch, taker.each, taker.period); longest != 5000 {
				r.Errorf("%s: the queue reached %d", name, longest)
			}
		})
	}
}
